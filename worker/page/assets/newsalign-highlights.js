// Why a comment is in a list: the stretches of its text to highlight, each as [start, end].
"use strict";

newsalign.highlights = (() => {
  const { fold, searchWords } = newsalign;
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const split = (text, granularity) => [...new Intl.Segmenter(undefined, { granularity }).segment(text)];
  const spans = (text, pattern) => [...text.matchAll(new RegExp(pattern, "gu"))].map((found) => [found.index, found.index + found[0].length]);

  // Looks in the folded text, and gives places in the text as it was written.
  function foldedSpans(text, pattern) {
    let folded = "";
    const sources = [];
    for (const { 0: letter, index } of text.matchAll(/.\p{M}*/gsu)) {
      folded += fold(letter);
      while (sources.length < folded.length) sources.push([index, index + letter.length]);
    }
    return spans(folded, pattern).flatMap(([start, end]) => (end > start ? [[sources[start][0], sources[end - 1][1]]] : []));
  }

  const q = (text, search) => foldedSpans(text, searchWords(search).sort((a, b) => b.length - a.length).map(literal).join("|"));

  // A point's comments share its words' stems. The page has no stemmer, so it lets the last two
  // letters of a longer word vary.
  function point(text, keywords) {
    const stems = searchWords(keywords).map((word) => `${literal(word.replace(/(?<=\p{Ll}{4})\p{Ll}{1,2}$/u, ""))}\\p{Ll}*`);
    return foldedSpans(text, `(?<!\\p{Ll}(?=\\p{Ll}))(?:${stems.join("|")})`);
  }

  // Of the sentences that ask something, the one that shares most words with the question.
  function question(text, asked) {
    const words = (text) => split(fold(text), "word").flatMap((part) => (part.isWordLike ? part.segment : []));
    const wanted = words(asked);
    const sentences = split(text, "sentence").filter(({ segment }) => /[?？؟]|\p{sc=Greek};/u.test(segment));
    const shared = ({ segment }) => new Set(words(segment).filter((word) => wanted.includes(word))).size;
    const best = sentences.sort((a, b) => shared(b) - shared(a)).slice(0, 1);
    return best.map(({ index, segment }) => [index, index + segment.trimEnd().length]);
  }

  return { point, q, question };
})();
