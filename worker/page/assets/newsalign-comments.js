// Getting a page of comments, and drawing one. Users' text enters the page only as text nodes.
"use strict";

newsalign.comments = (() => {
  const PAGE = 20; // comments
  const GROWN = 100; // the most that a page grows to while it is open
  const LONG = 420; // bytes, beyond which a comment is folded
  const EXPECTED_MS = 10_000; // after which the list shows only what has been published
  const { $, data, element, fold, searcher } = newsalign;
  const { article_id, words, embedded } = data;

  const passage = (id) => $("text").querySelector(`[data-key="${Number(id)}"]`);
  const chooser = (choice) =>
    [...document.querySelectorAll("#overview button, #headline button")].find((button) => button.dataset.choice === choice);
  const colour = (node) => node?.className.match(/\bt\d\b/)?.[0] ?? "on-story";
  const pinnedTo = (comment) => (comment?.scope === "passage" && passage(comment.sentences?.[0]?.id)) || null;
  const placedBy = ({ via, moved }) => (via === "editor" ? "editor" : moved && "examples");

  function embeddedList(kind, target) {
    const all = embedded.comments;
    if (kind === "q") {
      const matches = searcher(target);
      return all.filter((comment) => matches((comment.folded ??= fold(comment.text))));
    }
    if (kind === "comment") {
      const time = (comment) => Date.parse(comment.created_at) || -Infinity;
      const replies = all.filter((each) => each.parent_id === target && each.comment_id !== target);
      return [...all.filter((each) => each.comment_id === target), ...replies.sort((a, b) => time(a) - time(b) || 0)];
    }
    return (embedded.lists[`${kind}=${target}`] ?? []).map((place) => all[place]);
  }

  function embeddedOrder(kind, list) {
    if (kind === "comment") return "replies";
    if (!["q", "scope", "placed_by"].includes(kind)) return "best";
    if (!list.length || list.at(-1).created_at) return "newest";
    return list[0].created_at ? "newest_then_id" : "id";
  }

  // The API's answer, from what a report holds. Nothing changes there, so a cursor is a position.
  function embeddedPage({ kind, target, cursor }) {
    const list = embeddedList(kind, target);
    const offset = Math.max(parseInt(cursor) || 0, 0);
    return {
      total: list.length,
      comments: list.slice(offset, offset + PAGE),
      order: embeddedOrder(kind, list),
      offset,
      next: offset + PAGE < list.length ? String(offset + PAGE) : null,
      previous: offset ? String(Math.max(Math.min(offset, list.length) - PAGE, 0) || "") : null,
    };
  }

  // To refresh the page that is `open`, keep both its ends. A new comment then lengthens it, and
  // pushes none that the reader has seen on to the next page.
  async function fetchPage(view, open) {
    if (embedded) return embeddedPage(view);
    const { kind, target, cursor } = view;
    const query = new URLSearchParams({ article_id, [kind]: target, cursor, limit: open ? GROWN : PAGE });
    if (kind === "sentence" || kind === "topic") query.set("scope", "passage");
    if (open?.next) query.set("until", open.next);
    const reply = await fetch(`api/comments?${query}`);
    if (reply.status === 400) return { total: 0, comments: [], offset: 0, next: null, previous: cursor ? "" : null };
    if (!reply.ok) throw new Error(reply.statusText);
    const page = await reply.json();
    if (!open) return page;
    if (!page.comments.length) return fetchPage(view);
    return { ...page, previous: page.offset ? (open.previous ?? "") : null };
  }

  // Kafka only accepts a correction, and its record follows. The list shows it meanwhile.
  const expected = new Map();

  // A null `scope` undoes a correction, and only the record will tell where that leaves the comment.
  function showCorrection({ comment_id: id, scope, sentence }, isPublished) {
    const fields = scope ? { via: "editor", scope, ...(scope === "passage" && { sentences: [{ id: sentence }] }) } : { via: null };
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
      return kind in lists && lists[kind] !== target ? [] : comment;
    });
    return { ...page, comments, total: page.total - page.comments.length + comments.length };
  }

  function paragraphs(text) {
    const lines = text.split("\n").filter(Boolean);
    return lines.map((line) =>
      line.startsWith("> ")
        ? element("blockquote", { dir: "auto" }, line.slice(2))
        : element("p", { dir: "auto" }, line),
    );
  }

  function keptField([name, value]) {
    if (!/^https?:\/\/\S+$/i.test(value)) return element("bdi", { title: name }, value);
    return element("a", { class: "link", href: value, title: value, rel: "nofollow noreferrer ugc" }, `${name} ↗`);
  }

  function card(comment, { chosen, unfolded }) {
    const { comment_id: id, text, created_at, parent_id, parent_excerpt, scope, via, extra } = comment;
    const lang = $("text").lang;
    const long = new TextEncoder().encode(text).length > LONG || text.split("\n").length > 7;
    const folded = long && !unfolded;
    const sentence = pinnedTo(comment);
    const topic = sentence && chooser(`topic=${sentence.dataset.topic}`).querySelector(".label");
    const address = (id) => `#${new URLSearchParams({ comment: id })}`;
    const button = (name, label, more) => element("button", { class: `link ${name}`, ...more }, label);
    return element(
      "li",
      { "data-key": id, class: `${sentence ? colour(sentence) : `on-${scope ?? "none"}`}${chosen ? " chosen" : ""}` },
      extra && element("p", { class: "extra" }, ...Object.entries(extra).map(keptField)),
      parent_excerpt &&
        element("a", { class: "parent", href: address(parent_id) }, `${words.reply} `, element("q", { lang, dir: "auto" }, parent_excerpt)),
      element("div", { class: folded ? "words folded" : "words", lang }, ...paragraphs(text)),
      long && button("unfold", folded ? words.read_more : words.read_less, { "aria-expanded": !folded }),
      element(
        "footer",
        {},
        element("a", { class: "address", href: address(id), title: words.address }, created_at ? element("time", { datetime: created_at }) : words.link),
        topic ? element("bdi", { class: "key", lang }, topic.textContent) : element("span", { class: "key" }, words.scopes[scope] ?? words.scopes.none),
        placedBy(comment) && element("span", { class: "corrected" }, via === "editor" ? words.corrected : words.moved),
        element(
          "span",
          { class: "buttons" },
          via === "editor" && button("editing undo", words.editor.undo),
          button("editing move", words.editor.move_it),
          sentence && button("locate", words.locate, { "aria-pressed": chosen }),
        ),
      ),
    );
  }

  return { card, chooser, colour, fetchPage, paragraphs, passage, pinnedTo, showCorrection, withCorrections };
})();
