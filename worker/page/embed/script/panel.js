// The panel that lists one sentence's comments, or the story's, or all.

const NARROWEST_PANEL = 260; // pixels
const COUNTS_WIDTH = 56; // pixels beside the text that the panel leaves for the counts
const MOST_FOLLOWED = 300; // comments read to keep one in sight, which bounds the requests of a poll
// An address ends before a closing stop, and before a bracket that it did not open.
const LINK = /(https?:\/\/(?:[^\s<>()"“”…，。；）]|\([^\s()]*\))+(?<![.,;:!?'\]]))/i;

class Panel {
  #heading = element("h2", { id: "heading" });
  #passage = element("blockquote", { dir: "auto" });
  #quote = element("button", { className: "reply" }, words.quote);
  #others = element("footer");
  #list = element("ol");
  #status = element("p", { className: "status", role: "status" });
  #more = element("button", { className: "more", onclick: () => this.#showMore() }, words.more);
  #body = element("div", { className: "body", tabIndex: 0 });
  #items = new Map(); // by all that is shown of a comment, so that an edited one is made again
  #fewest = 1; // comments to show, if there are as many
  #turn = 0;
  #read;
  // A popover lies above every layer of the page, and no transform of a parent moves it.
  element = element("div", { className: "panel", role: "dialog", popover: "manual", hidden: true });

  /** `onChoose` takes the key of another list, and `readPassage` gives a sentence's text by its id. */
  constructor({ onClose, onChoose, readPassage }) {
    this.readPassage = readPassage;
    this.#others.onclick = ({ target }) => target.value && onChoose(target.value);
    this.#quote.onclick = () => {
      const passage = this.#passage.textContent;
      onClose();
      quote([passage]);
    };
    const close = element("button", { className: "close", ariaLabel: words.close, onclick: onClose });
    this.#body.append(this.#passage, this.#quote, this.#list, this.#status, this.#more);
    this.element.append(element("header", {}, this.#heading, close), this.#body, this.#others);
    for (const each of [this.element, this.#body]) each.setAttribute("aria-labelledby", "heading");
  }

  /** `read` fetches the comments after a cursor. */
  open(read) {
    this.close();
    this.#read = read;
    this.element.hidden = false;
    this.element.togglePopover?.(true);
    setText(this.#status, words.loading);
    this.#body.focus({ preventScroll: true });
    this.refresh();
  }

  close() {
    this.#turn++;
    this.#fewest = 1;
    this.#read = undefined;
    this.#show([], false);
    this.element.hidden = true;
    this.element.togglePopover?.(false);
  }

  /** `others` has the names of the other lists, by their keys. */
  describe(heading, others, passage = "") {
    setText(this.#heading, heading);
    setText(this.#passage, passage);
    this.#quote.hidden = !passage || !commentBox();
    const buttons = [...others].map(([value, name]) => {
      const button = this.#others.querySelector(`[value=${value}]`) ?? element("button", { value });
      setText(button, name);
      return button;
    });
    setChildren(this.#others, buttons);
  }

  /** Stands beside the text if it fits, and otherwise in the half of the window that the opener is not in. */
  keepClearOf(text, opener) {
    const [left, right] = [text.left, document.documentElement.clientWidth - text.right].map(
      (room) => room - COUNTS_WIDTH,
    );
    const side = right >= NARROWEST_PANEL ? "right" : left >= NARROWEST_PANEL ? "left" : "";
    this.element.dataset.side = side;
    this.element.style.setProperty("--room", `${side === "left" ? left : right}px`);
    if (opener) this.element.classList.toggle("high", opener.top > innerHeight / 2);
  }

  async refresh() {
    if (!this.#read) return;
    const [turn, read] = [++this.#turn, this.#read];
    const [comments, reading] = [new Map(), this.#lastInSight()];
    const isShort = () =>
      comments.size < this.#fewest || (reading && !comments.has(reading) && comments.size < MOST_FOLLOWED);
    let cursor = "";
    try {
      do {
        const answer = await read(cursor);
        for (const comment of answer?.comments ?? []) comments.set(comment.id, comment);
        cursor = answer?.next;
      } while (cursor && isShort());
      if (turn === this.#turn) this.#show([...comments.values()], Boolean(cursor));
    } catch {
      if (turn === this.#turn) setText(this.#status, words.failed);
    }
  }

  /** Its id, unless the list is at its top, where new comments come into sight instead. */
  #lastInSight() {
    if (!this.#body.scrollTop) return;
    const { bottom } = this.#body.getBoundingClientRect();
    const [key] = [...this.#items].findLast(([, item]) => item.getBoundingClientRect().top < bottom) ?? [];
    return key && JSON.parse(key).id;
  }

  #showMore() {
    this.#fewest = this.#items.size + 1;
    setText(this.#status, words.loading);
    this.#body.focus({ preventScroll: true }); // the button may be about to go
    this.refresh();
  }

  #show(comments, hasMore) {
    const items = comments.map((comment) => {
      const key = JSON.stringify(comment);
      return [
        key,
        this.#items.get(key) ??
          commentItem(comment, this.#passage.textContent ? "" : this.readPassage(comment.sentence)),
      ];
    });
    this.#items = new Map(items);
    setChildren(this.#list, [...this.#items.values()]);
    setText(this.#status, "");
    this.#more.hidden = !hasMore;
  }
}

function link(href, text = href) {
  return element("a", { href, title: href, rel: "nofollow ugc noopener" }, text);
}

/** A link shows its whole address, so that it cannot pass for another. */
function commentText(text) {
  return text.split(/(^>.*)/m).flatMap((part, n) => {
    const pieces = part.split(LINK).map((piece, m) => (m % 2 ? link(piece) : piece));
    return n % 2 ? element("span", { className: "quoted" }, ...pieces) : pieces;
  });
}

/** `passage` is the sentence that it is pinned to, where the list does not already say so. */
function commentItem({ text, created_at, parent_excerpt, extra }, passage) {
  const isLink = (value) => value.match(/^https?:\/\//i);
  const values = Object.values(extra);
  const names = values.filter((value) => value && !isLink(value));
  const format = { dateStyle: "medium", timeStyle: "short" };
  const time = created_at && new Date(created_at).toLocaleString(undefined, format);
  return element(
    "li",
    {},
    element(
      "p",
      { className: "byline" },
      ...names.map((name) => element("bdi", {}, name)),
      time && element("time", { dateTime: created_at }, time),
      ...values.filter(isLink).map((href) => link(href, words.link)),
    ),
    passage && !text.startsWith(">") && element("blockquote", { dir: "auto" }, passage),
    parent_excerpt &&
      element(
        "p",
        { className: "parent" },
        words.replyTo,
        element("q", { dir: "auto" }, parent_excerpt),
      ),
    element("p", { className: "words", dir: "auto" }, ...commentText(text)),
  );
}
