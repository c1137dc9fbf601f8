// The script's tag, and the article that it or the page names.

const TRACKING = /^(utm_.*|.*clid|mc_[ce]id|_g[al]|replytocom)$/i;

// Loaders and modules leave `currentScript` null.
let tag =
  document.currentScript ??
  document.querySelector('script[data-newsalign], script[src*="/embed.js"][data-article]') ??
  document.querySelector('script[src*="newsalign"][src*="/embed.js"]') ??
  document.querySelector('script[src*="/embed.js"]');

/** A site that swaps its body, as Turbo does, brings a new tag with each page. */
function renewTag() {
  const source = (script) => script.dataset.newsalign ?? script.src.split("?")[0];
  tag = [...document.scripts].findLast((script) => source(script) === source(tag)) ?? tag;
}

const warned = new Set();

function warn(message) {
  if (!warned.has(message)) console.warn(`newsalign: ${message}`);
  warned.add(message);
}

/** The elements that the selector in one of the tag's attributes finds, or else `fallback` does. */
function selected(name, fallback = ":not(*)") {
  try {
    return [...document.querySelectorAll(tag.getAttribute(`data-${name}`) || fallback)];
  } catch {
    warn(`data-${name} is ignored, because it is not a CSS selector.`);
    return [...document.querySelectorAll(fallback)];
  }
}

/** The page's address, less what does not choose the article. */
function address() {
  const url = new URL(location.href);
  if (!/^#[/!]/.test(url.hash)) url.hash = "";
  url.search = new URLSearchParams([...url.searchParams].filter(([name]) => !TRACKING.test(name)));
  return url.href;
}

/** Reads a value that may be left over from the last article, at the address that set it only. */
function unlessStale(readValue) {
  let last, setAt;
  return () => {
    const value = readValue();
    if (value !== last) [last, setAt] = [value, address()];
    return setAt === address() ? value : undefined;
  };
}

const givenId = unlessStale(() => tag.dataset.article);
const canonical = unlessStale(() => document.querySelector("link[rel~=canonical]")?.href);

/** The query that asks for this page's article. */
function articleQuery() {
  renewTag();
  const [id, url] = [givenId(), canonical() ?? address()];
  return id ? { id } : { url };
}
