// Putting each count into the order of Tab at its sentence, although it lies after the body.

/**
 * For the instant of a key press, each sentence has a stop that passes the focus to its count.
 * The stops are gone before the next paint, so that they cannot upset the page's framework.
 */
function tabInReadingOrder(readMarks) {
  const stops = [];
  const clear = () => stops.splice(0).forEach((stop) => stop.remove());
  addEventListener("keydown", (event) => {
    if (event.key !== "Tab" || event.defaultPrevented) return;
    clear();
    const [focused] = event.composedPath();
    for (const { button, ranges } of readMarks()) {
      if (ranges[0].collapsed) continue; // The page has just removed the sentence.
      const stop = element("newsalign-stop", { tabIndex: 0 });
      stop.style.setProperty("position", "absolute", "important");
      ranges[0].startContainer.before(stop);
      if (button === focused) stop.focus({ preventScroll: true });
      stop.onfocus = () => button.focus();
      stops.push(stop);
    }
    requestAnimationFrame(clear);
  });
}
