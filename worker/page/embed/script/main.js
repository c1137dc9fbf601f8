// Following the page and the server: which article this is, what its counts are, and where they go.

const POLL_MS = 3000;
const IDLE_POLL_MS = 30_000; // for a page that the server does not know, or a server that is down
const TIMEOUT_MS = 10_000;
const SETTLE_MS = 250; // from a change in the page to the next search
const WATCH_MS = 500; // `pushState` and many shifts of layout fire no event

/** The answer of one of the script's routes, or null if the server has no such article. */
async function read(route, query) {
  const server = tag.dataset.newsalign?.replace(/\/?$/, "/") ?? tag.src;
  const url = new URL(`embed/${route}`, new URL(server, location.href));
  // With the origin in the address, a CDN that ignores `Vary` still keeps each site's answer apart.
  url.search = new URLSearchParams({ ...query, origin: location.origin });
  const response = await fetch(url, { credentials: "omit", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.json();
}

function headings() {
  return document.title + document.querySelector("h1")?.textContent;
}

function follow() {
  const overlay = new Overlay((query) => read("comments", query));
  let query, article, pollTimer;
  let former; // the query and the headings of the last article, which a new address may still show
  let missedAt = -Infinity; // when the server last did not know the address
  let polls = 0;
  let failures = 0;
  let isSearching = false;
  let isOutdated = false;

  function watch() {
    const current = articleQuery();
    if (JSON.stringify(current) === JSON.stringify(query)) return overlay.layOut();
    [query, missedAt] = [current, -Infinity];
    if (query.id || !former) former = { query, headings: headings() };
    poll();
  }

  /** Sites tidy their addresses and add to them, so an unknown one need not be another article. */
  async function readArticle() {
    const [own, kept] = [query, former.query];
    if (own === kept || performance.now() - missedAt > IDLE_POLL_MS) {
      const answer = await read("article", { ...own, fold: 1 });
      if (answer || own === kept) return answer;
      if (own === query) missedAt = performance.now();
    }
    const answer = await read("article", { ...kept, fold: 1 });
    return answer && { ...answer, isFormer: true };
  }

  async function poll() {
    clearTimeout(pollTimer);
    const turn = ++polls;
    if (document.hidden) return;
    const answer = await readArticle().catch((error) => error);
    if (turn !== polls) return;
    failures = answer instanceof Error ? failures + 1 : 0;
    if (!failures) accept(answer);
    else if (failures === 1)
      warnOfServer(answer); // a single lost answer takes nothing from a reader
    else accept(null);
    const isLive = article && (!article.isFormer || overlay.isShown);
    pollTimer = setTimeout(poll, isLive || failures === 1 ? POLL_MS : IDLE_POLL_MS);
    if (!failures) overlay.refreshPanel();
  }

  function accept(answer) {
    if (answer && !answer.isFormer) former = { query, headings: headings() };
    if (JSON.stringify(answer) === JSON.stringify(article)) return;
    if (answer?.id !== article?.id) overlay.clear();
    article = answer;
    search();
  }

  function show(places) {
    const isStillHere = article.sentences.length ? places.size : former.headings === headings();
    if (!article.isFormer || isStillHere) overlay.show(article, places);
    else overlay.clear();
  }

  /** One search runs at a time, and a page that never rests gets a pause after each. */
  async function search(delay = 0) {
    isOutdated = true;
    if (isSearching) return;
    isSearching = true;
    try {
      for (; isOutdated && article; delay = Math.max(delay, SETTLE_MS)) {
        await new Promise((resume) => setTimeout(resume, delay));
        isOutdated = false;
        const [sought, began] = [article, performance.now()];
        const places =
          sought && (await inSlices(findSentences(selected("within", "body"), sought.sentences)));
        if (sought && sought === article) show(places);
        delay = 10 * (performance.now() - began);
      }
    } finally {
      isSearching = false;
    }
  }

  new MutationObserver(() => search(SETTLE_MS)).observe(document.documentElement, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["class", "style", "hidden", "open", "data-theme"],
  });
  addEventListener("resize", () => search(SETTLE_MS));
  document.addEventListener("load", () => search(SETTLE_MS), true); // An image may have taken some room.
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => search());
  document.addEventListener("visibilitychange", poll);
  setInterval(() => document.hidden || watch(), WATCH_MS);
  watch();
}

function warnOfServer(error) {
  warn(
    `the server gave no usable answer (${error.message}). If it is running, check that ` +
      `--allow-origin names ${location.origin}, and that no proxy adds CORS headers of its own.`,
  );
}

// A tag manager may run the script twice.
const STARTED = Symbol.for("newsalign");
if (!window[STARTED] && tag && document.adoptedStyleSheets && AbortSignal.timeout) {
  window[STARTED] = true;
  if (!tag.async && !tag.dataset.newsalign) {
    warn(
      "give the script's tag `async` in place of `defer`, or your own scripts will wait whenever this server is slow.",
    );
  }
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", follow);
  else follow();
}
