// A comment's text as paragraphs. Users' text enters the page only as text nodes.
"use strict";

newsalign.text = (() => {
  const { element } = newsalign;

  // The text between two places, with its highlights marked.
  function marked(text, from, to, highlights) {
    const parts = [];
    for (const [start, end] of highlights.filter(([start, end]) => start < to && end > from)) {
      const [before, within] = [text.slice(from, start), text.slice(Math.max(start, from), Math.min(end, to))];
      parts.push(before, within && element("mark", {}, within));
      from = end;
    }
    return [...parts, text.slice(from, to)];
  }

  function paragraphs(text, highlights = [], from = 0) {
    return [...text.matchAll(/[^\n]+/g)].flatMap(({ 0: line, index }) => {
      const isQuote = line.startsWith("> ");
      const [start, end] = [Math.max(index + (isQuote ? 2 : 0), from), index + line.length];
      return end <= from ? [] : element(isQuote ? "blockquote" : "p", { dir: "auto" }, ...marked(text, start, end, highlights));
    });
  }

  // A folded comment opens a few words before its longest highlight, which is the most telling.
  function opening(text, highlights) {
    const [start = 0] = highlights.reduce((best, span) => (best[1] - best[0] >= span[1] - span[0] ? best : span), []);
    const [lead] = text.slice(0, start).match(/^.{0,60}$|(?<!\S).{1,50}$|.{0,20}$/u);
    return start - lead.length;
  }

  return { opening, paragraphs };
})();
