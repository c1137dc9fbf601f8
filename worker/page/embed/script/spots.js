// Finding room for a count or a button where it covers nothing. Boxes are in the window's pixels.

const COUNT_HEIGHT = 22;
const SPACING = 4; // between counts

function lineBoxes(ranges) {
  return ranges.flatMap((range) => [...range.getClientRects()]).filter((box) => box.width);
}

function contentsOf(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return range;
}

/** Boxes that share less than a pixel only touch. */
function overlaps(a, b, slack = -0.5) {
  return (
    a.left < b.right + slack &&
    b.left < a.right + slack &&
    a.top < b.bottom + slack &&
    b.top < a.bottom + slack
  );
}

/** The free space of the page as it is at one moment. */
class Room {
  #parts = new Map();
  #taken = [];

  /** `root` is the body or a modal dialog, and no spot passes the sides of `bounds`. */
  constructor(root, bounds) {
    this.root = root;
    this.bounds = bounds;
  }

  /** The first of some sizes that fits level with a passage's first line, at either end of it. */
  beside({ block, ranges }, sizes) {
    const [line] = lineBoxes(ranges);
    if (!line || isClipped(block, line)) return;
    const obstacles = this.#obstacles(this.root, block, line);
    const { direction, writingMode } = getComputedStyle(block);
    const isVertical = writingMode !== "horizontal-tb";
    // A list's bullets and a quotation's rule lie outside the block, before its lines.
    const frames = [
      [block, block.closest("ul, ol, blockquote") ?? block],
      Array(2).fill(block.closest("tr")),
    ];
    const edges = frames
      .filter(([each]) => each)
      .map(([end, start]) => [textBox(end, line), outline(start, line)]);
    for (const { name, width, height = COUNT_HEIGHT, gap, sides } of sizes) {
      for (const [end, start] of edges) {
        const [x, y] = [line.x + (line.width - width) / 2, line.y + (line.height - height) / 2];
        let corners = [
          [end.right + gap, y, "right"],
          [start.left - gap - width, y, "left"],
        ];
        if (direction === "rtl")
          corners = [
            [end.left - gap - width, y, "left"],
            [start.right + gap, y, "right"],
          ];
        if (isVertical)
          corners = [
            [x, end.bottom + gap, "right"],
            [x, start.top - gap - height, "right"],
          ];
        for (const [left, top, side] of corners.slice(0, sides)) {
          const box = new DOMRect(left, top, width, height);
          while (this.#taken.some((other) => overlaps(box, other, SPACING - 0.5))) {
            if (isVertical) box.x += writingMode.endsWith("rl") ? -2 : 2;
            else box.y += 2;
          }
          const isInside =
            this.bounds.left <= box.left &&
            box.right <= this.bounds.right &&
            this.bounds.top <= box.top;
          if (!isInside || obstacles.some((other) => overlaps(box, other, gap / 2 - 1))) continue;
          this.#taken.push(box);
          return { box, name: `${name} ${side}` };
        }
      }
    }
  }

  /** The first gap below an element that is large enough, which may be the end of the page. */
  below(element, { name, width, height, gap }) {
    const outer = element.getBoundingClientRect();
    const middle = new DOMRect(outer.x + outer.width / 2, outer.y + outer.height / 2, 2, 2);
    const obstacles = [...this.#obstacles(this.root, element, middle), ...this.#taken];
    const left = Math.max(textBox(element, middle).left, this.bounds.left + gap / 2);
    const box = new DOMRect(left, outer.bottom + gap, width, height);
    for (let other; (other = obstacles.find((each) => overlaps(box, each, gap / 2)));)
      box.y = other.bottom + gap;
    return { box, name };
  }

  /** The boxes of all that lies around a line. A backdrop, or a bar that the line scrolls under, is none. */
  #obstacles(parent, block, line) {
    if (!this.#parts.has(parent)) this.#parts.set(parent, [...parent.childNodes].flatMap(partsOf));
    return this.#parts.get(parent).flatMap(({ node, box, track }) => {
      if (node.contains(block)) return this.#obstacles(node, block, line);
      if (track) return overlaps(track, block.getBoundingClientRect()) ? [] : track;
      return box.width && box.height && !overlaps(box, line) ? box : this.#obstacles(node, block, line);
    });
  }
}

/** A node's visible boxes. One that stays in the window has a track, which it passes over as the page scrolls. */
function partsOf(node) {
  if (node.nodeType === Node.TEXT_NODE && node.data.trim())
    return lineBoxes([contentsOf(node)]).map((box) => ({ node, box }));
  if (node.nodeType !== Node.ELEMENT_NODE) return [];
  const { display, visibility, opacity, overflow, position } = getComputedStyle(node);
  const box = node.getBoundingClientRect();
  const isCollapsed = overflow !== "visible" && Math.min(box.width, box.height) <= 1;
  if (display === "none" || visibility !== "visible" || opacity === "0" || isCollapsed) return [];
  const span = { sticky: node.parentElement, fixed: document.body }[position]?.getBoundingClientRect();
  if (span && box.height) return { node, track: new DOMRect(box.x, span.y, box.width, span.height) };
  return (display === "contents" ? [box] : [...node.getClientRects()]).map((box) => ({ node, box }));
}

/** An element has a box in each column that it runs through, and this is the one with the line. */
function outline(element, line) {
  return (
    [...element.getClientRects()].find((box) => overlaps(box, line)) ??
    contentsOf(element).getBoundingClientRect()
  );
}

function textBox(element, line) {
  const { left, right, top, bottom } = outline(element, line);
  const style = getComputedStyle(element);
  const padding = (side) => parseFloat(style[`padding${side}`]) * (element.currentCSSZoom ?? 1);
  return { left: left + padding("Left"), right: right - padding("Right"), top, bottom };
}

/** Whether a line is scrolled out of its box, or cut off as by a "read more" fold. */
function isClipped(inner, line) {
  const middle = new DOMRect(line.x + line.width / 2, line.y + line.height / 2, 0, 0);
  for (let outer = inner; outer && outer !== document.body; outer = outer.parentElement) {
    const { overflow, display } = getComputedStyle(outer);
    if (
      overflow !== "visible" &&
      display !== "contents" &&
      !overlaps(middle, outer.getBoundingClientRect(), 0)
    )
      return true;
  }
  return false;
}

/** Whether a header, menu or banner floats over a box. No z-index can put us between it and every article. */
function isCovered(box, block) {
  if (box.bottom < 0 || box.top > innerHeight) return false;
  const corners = [box.left, box.right - 1].flatMap((x) => [
    [x, Math.max(box.top - 1, 0)],
    [x, Math.min(box.bottom, innerHeight - 1)],
  ]);
  return corners.some(([x, y]) => {
    let layer = document.elementsFromPoint(x, y).find((each) => each.localName !== HOST);
    for (; layer && !layer.contains(block); layer = layer.parentElement) {
      if (/fixed|sticky|absolute/.test(getComputedStyle(layer).position) && layer.textContent.trim())
        return true;
    }
    return false;
  });
}

/** The counts lie level with the article, so what has a higher z-index covers both. */
function stackingLevel(inner, root) {
  let level = "auto";
  for (let outer = inner; outer && outer !== root; outer = outer.parentElement) {
    const { zIndex } = getComputedStyle(outer);
    if (zIndex !== "auto") level = zIndex;
  }
  return level;
}
