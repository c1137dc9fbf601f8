// Drawing a comment, with any correction that is on its way. Users' text enters the page only as text nodes.
"use strict";

newsalign.comments = (() => {
  const LONG = 420; // bytes, beyond which a comment is folded
  const EXPECTED_MS = 10_000; // after which the list shows only what has been published
  const { $, data, element } = newsalign;
  const { words } = data;

  const passage = (id) => $("text").querySelector(`[data-key="${Number(id)}"]`);

  // The button for a choice. A question is known by any of its askers, since which is first changes.
  function chooser(choice) {
    const buttons = [...document.querySelectorAll("#overview button, #headline button")];
    const isAsked = ({ dataset }) => JSON.parse(dataset.askers ?? "[]").some((id) => choice === `question=${id}`);
    return buttons.find((button) => button.dataset.choice === choice) ?? buttons.find(isAsked);
  }

  const colour = (node) => node?.className.match(/\bt\d\b/)?.[0] ?? "on-story";
  const pinnedTo = (comment) => (comment?.scope === "passage" && passage(comment.sentences?.[0]?.id)) || null;
  const placedBy = ({ via, moved, set_aside }) => (via === "editor" || set_aside ? "editor" : moved && "examples");

  // Kafka only accepts a correction, and its record follows. The list shows it meanwhile.
  const expected = new Map();

  // A null `scope` undoes a correction, and only the record will tell where that leaves the comment.
  function showCorrection({ comment_id: id, scope, sentence }, isPublished) {
    const fields = scope ? { via: "editor", scope, ...(scope === "passage" && { sentences: [{ id: sentence }] }) } : { via: null, set_aside: false };
    const reload = () => document.dispatchEvent(new Event("newsalign:updated"));
    if (!isPublished) {
      expected.set(id, fields);
      setTimeout(() => expected.get(id) === fields && expected.delete(id) && reload(), EXPECTED_MS);
    }
    reload();
  }

  function withCorrections({ kind, target }, page) {
    const comments = page.comments.flatMap((published) => {
      if (!expected.has(published.comment_id)) return published;
      const comment = { ...published, ...expected.get(published.comment_id) };
      const { key: sentence, topic } = pinnedTo(comment)?.dataset ?? {};
      const lists = { scope: comment.scope ?? "none", sentence, topic, placed_by: placedBy(comment) };
      return kind in lists && target !== "all" && lists[kind] !== target ? [] : comment;
    });
    return { ...page, comments, total: page.total - page.comments.length + comments.length };
  }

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

  function keptField([name, value]) {
    if (!/^https?:\/\/\S+$/i.test(value)) return element("bdi", { title: name }, value);
    return element("a", { class: "link", href: value, title: value, rel: "nofollow noreferrer ugc" }, `${name} ↗`);
  }

  function card(comment, { chosen, unfolded, highlights }) {
    const { comment_id: id, text, created_at, parent_id, parent_excerpt, scope, via, extra } = comment;
    const lang = $("text").lang;
    const long = new TextEncoder().encode(text).length > LONG || text.split("\n").length > 7;
    const folded = long && !unfolded;
    const from = folded ? opening(text, highlights) : 0;
    const sentence = pinnedTo(comment);
    const topic = sentence && chooser(`topic=${sentence.dataset.topic}`).querySelector(".label");
    const address = (id) => `#${new URLSearchParams({ comment: id })}`;
    const button = (name, label, more) => element("button", { class: `link ${name}`, ...more }, label);
    return element(
      "li",
      { "data-key": id, class: `${sentence ? colour(sentence) : `on-${scope ?? "none"}`}${chosen ? " chosen" : ""}` },
      extra && element("p", { class: "extra" }, ...Object.entries(extra).map(keptField)),
      parent_excerpt &&
        element("a", { class: "parent", href: address(parent_id) }, element("span", {}, `${words.reply} `), element("q", { lang, dir: "auto" }, parent_excerpt)),
      element("div", { class: `words${folded ? " folded" : ""}${from ? " abridged" : ""}`, lang }, ...paragraphs(text, highlights, from)),
      long && button("unfold", folded ? words.read_more : words.read_less, { "aria-expanded": !folded }),
      element(
        "footer",
        {},
        element("a", { class: "address", href: address(id), title: words.address }, created_at ? element("time", { datetime: created_at }) : words.link),
        topic ? element("bdi", { class: "key", lang }, topic.textContent) : element("span", { class: "key" }, words.scopes[scope] ?? words.scopes.none),
        placedBy(comment) && element("span", { class: "corrected" }, via === "editor" ? words.corrected : comment.set_aside ? words.set_aside : words.moved),
        element(
          "span",
          { class: "buttons" },
          placedBy(comment) === "editor" && button("editing undo", words.editor.undo),
          button("editing move", words.editor.move_it),
          sentence && button("locate", words.locate, { "aria-pressed": chosen }),
        ),
      ),
    );
  }

  return { card, chooser, colour, paragraphs, passage, pinnedTo, showCorrection, withCorrections };
})();
