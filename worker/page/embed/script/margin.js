// The counts beside the article, the button for all comments, and the highlights on sentences.

const HIGHLIGHTS = `
  ::highlight(newsalign) { background-color: rgb(255 196 0 / 0.16); }
  ::highlight(newsalign-active) { background-color: rgb(255 196 0 / 0.34); }`;
const PAINTED = 3; // only the most discussed sentences, or a busy article would be all colour
const REACH = 16; // pixels from a count within which a tap is meant for it

/** The best comes first. A tight count before its lines could be taken for the next column's. */
function countSizes(digits) {
  const tight = { name: digits > 2 ? "tight long" : "tight", width: 15, gap: 1 };
  return [
    { name: "roomy", width: Math.max(28, 14 + 8 * digits), gap: 14 },
    { ...tight, gap: 6, sides: 1 },
    { ...tight, sides: 1 },
    { name: "slim", width: 6, gap: 2, sides: 1 },
    tight,
  ];
}

class Margin {
  element = element("div", { className: "margin" });
  #highlights = styleSheet(HIGHLIGHTS);
  #marks = new Map(); // by sentence id: its button and its place in the page
  #painted = []; // ids
  #opened;
  #article;
  #allButton;
  #layout; // where the text was when the spots were chosen

  constructor(onChoose) {
    this.onChoose = onChoose;
    tabInReadingOrder(() => [...this.#marks.values()].filter((mark) => !mark.button.hidden));
  }

  /** `article` is an element. `allButton` is given unless the site has a place for it. */
  show(pins, places, article, allButton) {
    const marks = new Map();
    for (const { id, comments } of pins.filter((pin) => places.has(pin.id))) {
      const button = this.#marks.get(id)?.button ?? this.#button(id);
      const place = places.get(id);
      setText(button, comments > 99 ? "99+" : `${comments}`);
      button.ariaLabel = `${words.comments(comments)}: ${place.text}`;
      marks.set(id, { button, comments, ...place });
    }
    [this.#marks, this.#article, this.#allButton] = [marks, article, allButton];
    setChildren(
      this.element,
      [...[...marks.values()].map((mark) => mark.button), allButton].filter(Boolean),
    );
    this.#layout = undefined;
    if (article) this.layOut();
    const busiest = [...marks.keys()]
      .filter((id) => marks.get(id).comments > 1)
      .sort((a, b) => marks.get(b).comments - marks.get(a).comments);
    // A sentence with no room for its count can only be tapped.
    this.#painted = [
      ...busiest.slice(0, PAINTED),
      ...[...marks.keys()].filter((id) => marks.get(id).button.hidden),
    ];
    this.#paint("newsalign", this.#painted);
    this.setOpened(this.#opened);
  }

  mark(id) {
    return this.#marks.get(id);
  }

  setOpened(opened) {
    this.#opened = opened;
    for (const [id, { button }] of this.#marks) button.ariaExpanded = id === opened;
    this.#emphasise(opened);
  }

  /** The id of the painted sentence that was tapped, or of the count that was narrowly missed. */
  sentenceAt({ target, clientX, clientY }) {
    const point = new DOMRect(clientX, clientY, 0, 0);
    for (const [id, { block, ranges, button }] of this.#marks) {
      if (!block.contains(target) && !target.contains(block)) continue;
      const { x, y, width, height } = button.getBoundingClientRect();
      if (width && overlaps(point, new DOMRect(x - REACH, y, width + 2 * REACH, height), 2)) return id;
      if (this.#painted.includes(id) && lineBoxes(ranges).some((line) => overlaps(point, line, 0)))
        return id;
    }
  }

  /** Measures everything before it moves anything, so that the browser lays the page out once. */
  layOut() {
    const origin = this.element.getBoundingClientRect();
    const marks = [...this.#marks.values()];
    // Choosing spots takes several frames in a long article, so it waits until something has moved.
    const boxes = [this.#article, ...marks.map((mark) => mark.ranges[0])].map((each) =>
      each.getBoundingClientRect(),
    );
    const places = boxes.map(({ right, bottom }) =>
      [right - origin.x, bottom - origin.y].map(Math.round),
    );
    const layout = `${origin.width} ${document.body.scrollHeight} ${places}`;
    if (layout === this.#layout) return this.giveWay();
    this.#layout = layout;
    const root = rootOf(this.#article);
    const room = new Room(root, origin);
    const spots = marks.map((mark) => [
      mark.button,
      room.beside(mark, countSizes(mark.button.textContent.length)),
    ]);
    if (this.#allButton) spots.push([this.#allButton, this.#spotForAll(room)]);
    this.element.style.zIndex = stackingLevel(marks[0]?.block ?? this.#article, root);
    for (const [button, spot] of spots) {
      button.hidden = !spot;
      if (!spot) continue;
      const { x, y, width } = spot.box;
      const isCount = button !== this.#allButton;
      if (isCount) button.className = `count ${spot.name}`;
      Object.assign(button.style, {
        left: `${x - origin.x}px`,
        top: `${y - origin.y}px`,
        width: isCount ? `${width}px` : "",
      });
    }
    this.giveWay();
  }

  /** Takes out of sight whatever the site's own layers now pass over. */
  giveWay() {
    const block = this.#marks.values().next().value?.block ?? this.#article;
    const buttons = [...this.element.children];
    const covered = buttons.map(
      (button) => !button.hidden && isCovered(button.getBoundingClientRect(), block),
    );
    buttons.forEach((button, n) => button.toggleAttribute("data-covered", covered[n]));
  }

  #spotForAll(room) {
    const { width, height } = this.#allButton.getBoundingClientRect();
    const size = { width, height, gap: 14 };
    const block = this.#article.querySelector("h1");
    return (
      (block && room.beside({ block, ranges: [contentsOf(block)] }, [size])) ??
      room.below(this.#article, size)
    );
  }

  #button(id) {
    const emphasise = () => this.#emphasise(id);
    const relax = () => this.#emphasise(this.#opened);
    return element("button", {
      ariaHasPopup: "dialog",
      tabIndex: -1,
      onclick: () => this.onChoose(id),
      onpointerenter: emphasise,
      onfocus: emphasise,
      onpointerleave: relax,
      onblur: relax,
    });
  }

  #emphasise(id) {
    this.#paint("newsalign-active", [id]);
  }

  #paint(name, ids) {
    const ranges = ids.flatMap((id) => this.#marks.get(id)?.ranges ?? []);
    if (!ranges.length) return CSS.highlights?.delete(name);
    const sheets = document.adoptedStyleSheets;
    if (!sheets.includes(this.#highlights)) document.adoptedStyleSheets = [...sheets, this.#highlights];
    CSS.highlights?.set(name, new Highlight(...ranges));
  }
}

/** Nothing outside a modal dialog can be seen or reached while it is open. */
function rootOf(article) {
  return article.closest(":modal") ?? document.body;
}
