// The reader's place in the list of comments. It names comments, since a distance would shift
// whenever one came or went above them.
"use strict";

newsalign.place = (() => {
  const NOTED = 20; // comments from the first one in sight, so that some outlast a removal
  const pane = newsalign.$("pane");

  function cards() {
    const { top } = pane.getBoundingClientRect();
    return [...pane.querySelectorAll("li[data-key]")].map((node) => {
      const box = node.getBoundingClientRect();
      return { id: node.dataset.key, top: box.top - top, bottom: box.bottom - top };
    });
  }

  const note = () => ({ atTop: pane.scrollTop < 1, cards: cards().filter((card) => card.bottom > 0).slice(0, NOTED) });

  function restore(place) {
    const now = new Map(cards().map((card, index) => [card.id, { ...card, index }]));
    const left = place?.cards.filter((card) => now.has(card.id)) ?? [];
    // A comment that has parted from its neighbour may have been ranked anew, so it is a poor guide.
    const guide = left.find((card, at) => now.get(card.id).index + 1 === now.get(left[at + 1]?.id)?.index) ?? left[0];
    const top = guide && pane.scrollTop + now.get(guide.id).top;
    // At the top, new comments come into sight, unless they would push out the ones being read.
    const staysAtTop = !guide || (place.atTop && (!pane.clientHeight || top < pane.clientHeight * 0.75));
    const wanted = staysAtTop ? 0 : top - guide.top;
    // Needless scrolling would stop a swipe that is under way.
    if (Math.abs(wanted - pane.scrollTop) >= 1) pane.scrollTop = wanted;
  }

  return { note, restore };
})();
