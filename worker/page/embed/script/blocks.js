// Reading the page's visible text, block by block. Nothing here changes the page.

const FOOTNOTE = /^(?:(?:[[(]?(?:\d{1,3}|[a-z]\b|[*†‡]{1,3})[\])]?[,–\s-]*){1,5}|\[[\w ]{1,20}\])$/;
const NOT_ARTICLE = `script, style, noscript, svg, iframe, object, video, audio, canvas, select,
  textarea, rt, rp, nav, [contenteditable=true],
  #comments, .comments-area, .wp-block-comments, [data-newsalign-skip]`;
const ICON = "[aria-hidden=true], [role=img], i[class*=icon], [class*=material-]";
const SLICE_MS = 8;

/** Runs a generator to its end, and lets the page have its turn every few milliseconds. */
async function inSlices(steps) {
  for (let began = performance.now(); ;) {
    const { done, value } = steps.next();
    if (done) return value;
    if (performance.now() - began > SLICE_MS) {
      await new Promise((resume) => setTimeout(resume));
      began = performance.now();
    }
  }
}

/**
 * A caption or advertisement within a block is a block apart, and a table's row is one block.
 * A widget is a button or an icon in a line, whose text the posted article may have or lack.
 */
function* readBlocks(roots) {
  const blocks = [];
  const outermost = roots.filter((root, n) => !roots.slice(0, n).some((outer) => outer.contains(root)));
  const waiting = outermost.map((root) => [root]).reverse();
  while (waiting.length) {
    let [node, block, style, widget] = waiting.pop();
    if (node.nodeType === Node.TEXT_NODE) {
      if (style.visibility !== "visible") continue;
      if (!block.nodes.length) blocks.push(block);
      block.nodes.push({
        node,
        widget,
        start: block.text.length,
        end: block.text.length + node.length,
      });
      block.text += /^(pre|break)/.test(style.whiteSpace) ? node.data : node.data.replace(/\s/g, " ");
    } else if (node.nodeType === Node.ELEMENT_NODE && !node.matches(NOT_ARTICLE)) {
      style = getComputedStyle(node);
      if (style.display === "none" || (block && isFootnoteMark(node, block))) continue;
      if (block && node.matches("br, td, th, img")) block.text += "\n";
      else if (!block || !(widget || isInline(node, style))) {
        if (block) block.text += "\n";
        block = { element: node, text: "", nodes: [] };
      } else if (node.matches(`button, ${ICON}`)) widget ??= node;
      const isFolded = node.matches("details:not([open])");
      const children = isFolded ? node.querySelectorAll(":scope > summary") : node.childNodes;
      for (const child of [...children].reverse()) waiting.push([child, block, style, widget]);
      yield;
    }
  }
  return blocks;
}

function isInline(element, style) {
  const isDropCap = style.float !== "none" && element.textContent.trim().length <= 3;
  return isDropCap || /^(inline|contents|ruby|math)/.test(style.display);
}

/** As the server tells them. A number raised after a letter or a digit is a power, as in m². */
function isFootnoteMark(element, block) {
  if (!element.matches('sup, a[href^="#"]')) return false;
  const mark = element.textContent.trim();
  if (!FOOTNOTE.test(mark)) return false;
  const isLinked = element.closest("a") || element.querySelector("a");
  return isLinked || !/^[\p{L}\p{N}]+$/u.test((block.text.at(-1) ?? " ") + mark);
}

/** Whether a reader would leave a widget out in reading aloud. A lone capital is a drop cap. */
function isSilent(widget) {
  const text = widget.textContent.trim();
  return FOOTNOTE.test(text) || (widget.matches(ICON) && !/^\p{Lu}$/u.test(text));
}

/** Part of a block, with a range for each text node, so that what interrupts it is not painted. */
function passageOf(block, from, to) {
  const nodes = block.nodes.filter(({ start, end }) => start < to && end > from);
  const ranges = [];
  let [text, reached] = ["", from];
  for (const { node, widget, start, end } of nodes) {
    if (start > reached) text += " ";
    reached = end;
    // A sentence that is nothing but an icon's name still needs a range.
    if (widget && isSilent(widget) && nodes.some((each) => !each.widget)) continue;
    const range = new Range();
    // The page may have shortened the node meanwhile, in which case another search follows.
    range.setStart(node, Math.min(Math.max(from - start, 0), node.length));
    range.setEnd(node, Math.min(to - start, node.length));
    ranges.push(range);
    text += range;
  }
  const cell = nodes[0]?.node.parentElement?.closest("td, th");
  const isInCell = block.element.contains(cell ?? null) && cell.contains(nodes.at(-1).node);
  return { block: isInCell ? cell : block.element, ranges, text: text.replace(/\s+/g, " ").trim() };
}
