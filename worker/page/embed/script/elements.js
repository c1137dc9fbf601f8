// Making the script's own elements, and the words on them.

const HOST = "newsalign-comments";
const WORDING = {
  en: {
    comments: (count) => (count === 1 ? "1 comment" : `${count.toLocaleString("en")} comments`),
    onPassage: (comments) => `${comments} on this passage`,
    onStory: (comments) => `${comments} on the story`,
    all: (comments) => `${comments} in all`,
    quote: "Comment on this",
    loading: "Loading…",
    replyTo: "In reply to ",
    link: "Link",
    more: "Show more",
    close: "Close",
    failed: "The comments could not be loaded. Trying again…",
  },
  zh: {
    comments: (count) => `${count} 条评论`,
    onPassage: (comments) => `关于这句话的 ${comments}`,
    onStory: (comments) => `关于全文的 ${comments}`,
    all: (comments) => `全部 ${comments}`,
    quote: "评论这句话",
    loading: "正在加载…",
    replyTo: "回复：",
    link: "链接",
    more: "显示更多",
    close: "关闭",
    failed: "评论加载失败，正在重试…",
  },
};
const pageLanguage = document.documentElement.lang.split("-")[0].toLowerCase();
const language = pageLanguage in WORDING ? pageLanguage : "en";
const words = WORDING[language];

/** Children that are strings become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** Text that is written again would lose the reader's selection. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Leaves in place the children that stay, so that they keep the focus and the selection. */
function setChildren(parent, children) {
  const staying = new Set(children);
  for (const child of [...parent.children]) if (!staying.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** A content security policy allows these, unlike a style element. */
function styleSheet(css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  return sheet;
}

/** An element that the page's styles cannot enter, and the frame in it that holds our own. */
function shadowed() {
  const [host, frame] = [element(HOST, { lang: language }), element("div", { className: "frame" })];
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [styleSheet(STYLES)];
  root.append(frame);
  return { host, frame };
}
