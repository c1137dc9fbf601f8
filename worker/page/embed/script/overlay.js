// All that the script shows. It lies in a shadow root after the page's body.

const [ALL, STORY] = ["all", "story"]; // These stand where a sentence's id would.
const ARTICLE = "article, main";

class Overlay {
  #layer = shadowed();
  #slot = shadowed(); // for the button, in the element that the site names
  #margin = new Margin((id) => this.#toggle(id));
  #panel = new Panel({
    onClose: () => this.#close(),
    onChoose: (id) => this.#open(id),
    readPassage: (id) => this.#margin.mark(id)?.text,
  });
  #quote = new QuoteButton(() =>
    this.isShown ? selected("within", document.querySelector(ARTICLE) ? ARTICLE : "body") : [],
  );
  #all = element("button", {
    className: "all",
    ariaHasPopup: "dialog",
    onclick: () => this.#toggle(ALL),
  });
  #article;
  #block; // one of the article's blocks, or else the element that seems to hold it
  #opened;
  #opener;

  /** `readComments` takes the query of a list of comments. */
  constructor(readComments) {
    this.readComments = readComments;
    this.#layer.frame.append(this.#margin.element, this.#quote.element, this.#panel.element);
    this.#slot.host.toggleAttribute("data-inline");
    addEventListener("keydown", (event) => event.key === "Escape" && this.#onEscape(event));
    addEventListener("click", (event) => this.#onPageClick(event), true);
    addEventListener("resize", () => this.layOut());
    // The counts move with the page by themselves, but not with a box that scrolls within it.
    addEventListener(
      "scroll",
      ({ target }) => (target === document ? this.isShown && this.#margin.giveWay() : this.layOut()),
      true,
    );
  }

  get isShown() {
    return !!this.#article;
  }

  show(article, places) {
    this.#article = article;
    const [place] = places.values();
    this.#block =
      place?.block ??
      selected("within", "article h1, main h1")[0] ??
      document.querySelector(ARTICLE) ??
      document.body;
    const holder = this.#block.closest(ARTICLE) ?? this.#block;
    const root = rootOf(this.#block);
    const [slot] = article.total ? selected("button") : [];
    attach(this.#layer, root === document.body ? document.documentElement : root, this.#block);
    attach(this.#slot, slot, slot);
    this.#undoZoom();
    setText(this.#all, words.comments(article.total ?? 0));
    if (slot) setChildren(this.#slot.frame, [this.#all]);
    this.#margin.show(
      article.sentences,
      places,
      holder,
      article.total && !slot ? this.#all : undefined,
    );
    this.#describe();
  }

  clear() {
    if (!this.isShown) return;
    this.#close();
    this.#article = undefined;
    this.#margin.show([], new Map());
    for (const { host } of [this.#layer, this.#slot]) host.remove();
  }

  layOut() {
    if (!this.isShown || !this.#block.isConnected) return;
    this.#undoZoom();
    this.#margin.layOut();
    this.#quote.layOut();
    if (this.#opened !== undefined) this.#panel.keepClearOf(this.#block.getBoundingClientRect());
  }

  refreshPanel() {
    return this.#panel.refresh();
  }

  /** With the page's zoom undone, our pixels are the window's. */
  #undoZoom() {
    this.#layer.frame.style.zoom = 1 / (this.#layer.host.currentCSSZoom ?? 1);
  }

  #toggle(id) {
    if (id === this.#opened) return this.#close();
    this.#opener = this.#margin.mark(id)?.button ?? this.#all;
    this.#panel.keepClearOf(this.#block.getBoundingClientRect(), this.#opener.getBoundingClientRect());
    this.#open(id);
  }

  #open(id) {
    this.#setOpened(id);
    const list = { [ALL]: { all: 1 }, [STORY]: {} }[id] ?? { sentence: id };
    const query = { id: this.#article.id, ...list };
    this.#panel.open((cursor) => this.readComments({ ...query, cursor }));
    this.#describe();
  }

  #close() {
    if (this.#opened === undefined) return;
    const hadFocus = this.#panel.element.matches(":focus-within");
    this.#panel.close();
    this.#setOpened(undefined);
    if (hadFocus) this.#opener.focus({ preventScroll: true });
  }

  #setOpened(id) {
    this.#opened = id;
    this.#margin.setOpened(id);
    this.#all.ariaExpanded = id === ALL || id === STORY;
  }

  #describe() {
    const { total = 0, story, sentences } = this.#article;
    const lists = new Map([[ALL, words.all(words.comments(total))]]);
    if (story || this.#opened === STORY) lists.set(STORY, words.onStory(words.comments(story)));
    const count = sentences.find((pin) => pin.id === this.#opened)?.comments ?? 0;
    const heading = lists.get(this.#opened) ?? words.onPassage(words.comments(count));
    lists.delete(this.#opened);
    if (story === total) lists.clear();
    this.#panel.describe(heading, lists, this.#margin.mark(this.#opened)?.text);
  }

  /** Escape would also close a dialog that holds the article. */
  #onEscape(event) {
    if (this.#opened !== undefined) event.preventDefault();
    this.#close();
  }

  /** A painted sentence is a larger target than its count, which matters on a phone. */
  #onPageClick(event) {
    if (
      !this.isShown ||
      !event.isTrusted ||
      event.target.closest?.(HOST) ||
      !getSelection().isCollapsed
    )
      return;
    const isTaken = event.target.closest?.("a, button, label, summary, input, select, textarea");
    const id = isTaken ? undefined : this.#margin.sentenceAt(event);
    if (id === undefined) this.#close();
    else this.#toggle(id);
  }
}

/** Puts one of our elements in a parent, or in none, in the colours that suit some text. */
function attach({ host, frame }, parent, text) {
  if (!parent) return host.remove();
  if (host.parentNode !== parent) parent.append(host);
  frame.classList.toggle("dark", hasLightText(text, frame));
}

/** Sites have dark themes of their own, so the reader's system setting would not tell. */
function hasLightText(block, probe) {
  const { color } = getComputedStyle(block);
  probe.style.outlineColor = `color-mix(in srgb, ${color}, ${color})`; // whatever its colour space
  const [red, green, blue] = getComputedStyle(probe).outlineColor.match(/[\d.]+/g) ?? [];
  return 0.3 * red + 0.6 * green + 0.1 * blue > 0.55;
}
