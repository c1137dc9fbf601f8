// Drawing a comment, with any correction that is on its way.
"use strict";

newsalign.comments = (() => {
  const LONG = 420; // bytes, beyond which a comment is folded
  const EXPECTED_MS = 10_000; // after which the list shows only what has been published
  const { $, data, element } = newsalign;
  const { opening, paragraphs } = newsalign.text;
  const { words } = data;

  const passage = (id) => $("text").querySelector(`[data-key="${Number(id)}"]`);

  const members = (button) => JSON.parse(button.dataset.members ?? "[]");

  // The button for a choice. A group is known by any of its comments, since which is first changes.
  function chooser(choice) {
    const [kind] = choice.split("=");
    const buttons = [...document.querySelectorAll(":is(#overview, #headline, #kinds) [data-choice]")];
    const isGroup = (button) => button.dataset.choice.startsWith(`${kind}=`) && members(button).includes(choice.slice(kind.length + 1));
    return buttons.find((button) => button.dataset.choice === choice) ?? buttons.find(isGroup);
  }

  const colour = (node) => node?.className.match(/\bt\d\b/)?.[0] ?? "on-story";
  const pinnedTo = (comment) => (comment?.scope === "passage" && passage(comment.sentences?.[0]?.id)) || null;
  const placedBy = ({ via, moved, set_aside }) => (via === "editor" || set_aside ? "editor" : via === "reviewer" ? via : moved && "examples");
  const isAbusive = (comment) => Boolean(comment.kinds?.includes("abusive"));

  // The fields of a correction that an editor has given it.
  function corrected(comment) {
    const authors = { scope: placedBy(comment), kinds: comment.kinds_by, point: comment.point_by };
    return Object.keys(authors).filter((field) => authors[field] === "editor");
  }

  // Kafka only accepts a correction, and its record follows. The list shows it meanwhile.
  const expected = new Map();

  // A null `scope` undoes a correction, and only the record will tell where that leaves the comment.
  function showCorrection({ comment_id: id, scope, sentence }, isPublished) {
    const fields = scope ? { via: "editor", scope, ...(scope === "passage" && { sentences: [{ id: sentence }] }) } : { via: null, set_aside: false };
    const reload = () => document.dispatchEvent(new Event("newsalign:updated"));
    if (!isPublished && scope !== undefined) {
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

  function keptField([name, value]) {
    if (!/^https?:\/\/\S+$/i.test(value)) return element("bdi", { title: name }, value);
    return element("a", { class: "link", href: value, title: value, rel: "nofollow noreferrer ugc" }, `${name} ↗`);
  }

  const button = (name, label, more) => element("button", { class: `link ${name}`, ...more }, label);

  function body(comment, { unfolded, revealed, highlights }) {
    if (isAbusive(comment) && !revealed) return [button("reveal", words.reveal, { "aria-expanded": false })];
    const { text } = comment;
    const long = new TextEncoder().encode(text).length > LONG || text.split("\n").length > 7;
    const folded = long && !unfolded;
    const from = folded ? opening(text, highlights) : 0;
    return [
      element("div", { class: `words${folded ? " folded" : ""}${from ? " abridged" : ""}`, lang: $("text").lang }, ...paragraphs(text, highlights, from)),
      long && button("unfold", folded ? words.read_more : words.read_less, { "aria-expanded": !folded }),
      isAbusive(comment) && button("reveal", words.conceal, { "aria-expanded": true }),
    ];
  }

  // Who has placed it, and who has given its kinds and its point.
  function notes(comment) {
    const { via, set_aside, kinds_by, point, point_by } = comment;
    const note = (...parts) => element("span", { class: "corrected" }, ...parts);
    return [
      placedBy(comment) && note(set_aside && via !== "editor" ? words.set_aside : words.placed[placedBy(comment)]),
      kinds_by && note(words.kinds_by[kinds_by]),
      point_by && note(words.point_by[point_by], point ? element("q", { dir: "auto" }, point) : words.no_point),
    ];
  }

  function card(comment, state) {
    const { comment_id: id, created_at, parent_id, parent_excerpt, scope, extra, kinds = [], resolved } = comment;
    const lang = $("text").lang;
    const sentence = pinnedTo(comment);
    const topic = sentence && chooser(`topic=${sentence.dataset.topic}`).querySelector(".label");
    const address = (id) => `#${new URLSearchParams({ comment: id })}`;
    const tag = (name) => element("span", { class: `tag ${name}` }, words.tags[name]);
    const parent = parent_excerpt ? [element("span", {}, `${words.reply} `), element("q", { lang, dir: "auto" }, parent_excerpt)] : [words.unquoted_reply];
    return element(
      "li",
      { "data-key": id, class: `${sentence ? colour(sentence) : `on-${scope ?? "none"}`}${state.chosen ? " chosen" : ""}` },
      extra && element("p", { class: "extra" }, ...Object.entries(extra).map(keptField)),
      parent_id && element("a", { class: "parent", href: address(parent_id) }, ...parent),
      ...body(comment, state),
      element(
        "footer",
        {},
        element("a", { class: "address", href: address(id), title: words.address }, created_at ? element("time", { datetime: created_at }) : words.link),
        topic ? element("bdi", { class: "key", lang }, topic.textContent) : element("span", { class: "key" }, words.scopes[scope] ?? words.scopes.none),
        ...kinds.map((kind) => tag(kind === "error" && resolved ? "resolved" : kind)),
        ...notes(comment),
        element(
          "span",
          { class: "buttons" },
          corrected(comment).length && button("editing undo", words.editor.undo),
          (resolved || kinds.includes("error")) && button("editing resolve", resolved ? words.editor.reopen : words.editor.resolve),
          button("editing relabel", words.editor.label_it),
          button("editing move", words.editor.move_it),
          sentence && button("locate", words.locate, { "aria-pressed": state.chosen }),
        ),
      ),
    );
  }

  return { card, chooser, colour, corrected, isAbusive, members, passage, pinnedTo, showCorrection, withCorrections };
})();
