// "Comment on this": quoting a passage into the site's own comment box, which pins the comment.

const EDITABLE = "textarea, [contenteditable]:not([contenteditable=false])";
const LONGEST_SELECTION = 1000; // characters, beyond which a reader is copying, not pointing

/** The box that the tag names, if a reader could type in it now. */
function commentBox() {
  const [named] = selected("comment-box");
  const box = named?.matches(EDITABLE) ? named : named?.querySelector(EDITABLE);
  return box?.getClientRects().length && !box.disabled && !box.readOnly ? box : undefined;
}

/** Typing it keeps the reader's draft and undo, and the site's editor hears of it. */
function quote(passages) {
  const box = commentBox();
  box?.focus();
  if (document.activeElement !== box) return;
  const draft = box.value ?? box.textContent;
  if (box.setSelectionRange) box.setSelectionRange(draft.length, draft.length);
  else getSelection().collapse(box, box.childNodes.length);
  const lines = passages.map((passage) => `> ${passage}\n`).join("");
  document.execCommand("insertText", false, `${/[^\n]$/.test(draft) ? "\n\n" : ""}${lines}\n`);
  box.scrollIntoView({ block: "center" });
}

/** The whole sentences that a range touches, block by block. A few words might fit another too. */
function sentencesAround(range, roots) {
  // It cannot wait for slices, since a phone shows its keyboard only during the tap.
  const steps = readBlocks(roots);
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value.flatMap((block) => {
    const nodes = block.nodes.filter(({ node }) => range.intersectsNode(node));
    if (!nodes.length) return [];
    const [first, last] = [nodes[0], nodes.at(-1)];
    const from = first.start + (first.node === range.startContainer ? range.startOffset : 0);
    const to = last.node === range.endContainer ? last.start + range.endOffset : last.end;
    const chosen = block.text.slice(from, to);
    if (!chosen.trim()) return [];
    // A line's break, an image or a table's cell need not end a sentence.
    const sentences = new Intl.Segmenter(language, { granularity: "sentence" }).segment(
      block.text.replace(/\n/g, " "),
    );
    const opening = sentences.containing(to - chosen.trimStart().length);
    const closing = sentences.containing(from + chosen.trimEnd().length - 1);
    return passageOf(block, opening.index, closing.index + closing.segment.length).text;
  });
}

/** The button that appears under a selection in the article. */
class QuoteButton {
  element = element("button", { className: "quote", hidden: true }, words.quote);
  #range;

  /** `readRoots` gives the elements that hold the article, or none if there is no article. */
  constructor(readRoots) {
    this.readRoots = readRoots;
    // Pressing a button would otherwise clear the selection.
    this.element.onmousedown = (event) => event.preventDefault();
    this.element.onclick = () => quote(sentencesAround(this.#range, readRoots()));
    let timer;
    document.addEventListener("selectionchange", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.layOut(), SETTLE_MS);
    });
  }

  layOut() {
    const selection = getSelection();
    const range = selection.isCollapsed ? undefined : selection.getRangeAt(0);
    const start = range?.startContainer;
    const length = range?.toString().trim().length;
    const isInArticle = length && this.readRoots().some((root) => root.contains(start));
    const isOffered =
      isInArticle && length <= LONGEST_SELECTION && !start.parentElement.closest(NOT_ARTICLE);
    const line = isOffered && Intl.Segmenter && commentBox() && lineBoxes([range]).at(-1);
    this.element.hidden = !line;
    if (!line) return;
    this.#range = range.cloneRange();
    const origin = this.element.parentElement.getBoundingClientRect();
    const width = this.element.offsetWidth;
    const left = Math.max(Math.min(line.right - origin.left - width / 2, origin.width - width - 8), 8);
    Object.assign(this.element.style, { left: `${left}px`, top: `${line.bottom - origin.top}px` });
  }
}
