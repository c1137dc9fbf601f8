// What a reader sees of the script, for tests in any browser.

const ours = (selector) =>
  [...document.querySelectorAll("newsalign-comments")]
    .flatMap((host) => [...host.shadowRoot.querySelectorAll(selector)])
    .filter((each) => each.checkVisibility({ opacityProperty: true }));
const $ = (selector) => document.querySelector(selector) ?? ours(selector)[0];
const texts = (selector) => ours(selector).map((each) => each.textContent);
const sentences = () => ours(".count").map((count) => count.ariaLabel.replace(/.*?: /, ""));
const focused = () =>
  document.activeElement.id || document.activeElement.shadowRoot?.activeElement.ariaLabel;

function middle(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [Math.round(x + width / 2), Math.round(y + height / 2)];
}

/** The page's own text and controls that one of our buttons lies over, and any that is off the side. */
function faults(root = document.body) {
  const boxes = [...root.querySelectorAll("header, button, textarea, #cookies")].map((each) => [
    each,
    each,
  ]);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const range = new Range();
    range.selectNode(walker.currentNode);
    boxes.push([walker.currentNode, range]);
  }
  return ours(".count, .all").flatMap((button) => {
    const a = button.getBoundingClientRect();
    if (a.left < 0 || a.right > innerWidth) return `${button.ariaLabel} is off the side`;
    const isUnder = (b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return boxes
      .filter(([, each]) => [...each.getClientRects()].some(isUnder))
      .map(([node]) => node.textContent);
  });
}
