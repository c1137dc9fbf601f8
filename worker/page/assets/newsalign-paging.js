// Getting a page of comments, from the API or from what a report holds.
"use strict";

newsalign.paging = (() => {
  const PAGE = 20; // comments
  const MOST = 100; // the API's longest answer
  const TIMEOUT_MS = 15_000;
  const { data, fold, searcher } = newsalign;
  const { chooser } = newsalign.comments;
  const { article_id, embedded } = data;

  function embeddedList(kind, target) {
    const all = embedded.comments;
    if (kind === "scope" && target === "all") return all;
    if (kind === "q") {
      const matches = searcher(target);
      return all.filter((comment) => matches((comment.folded ??= fold(comment.text))));
    }
    if (kind === "comment") {
      const time = (comment) => Date.parse(comment.created_at) || -Infinity;
      const replies = all.filter((each) => each.parent_id === target && each.comment_id !== target);
      return [...all.filter((each) => each.comment_id === target), ...replies.sort((a, b) => time(a) - time(b) || 0)];
    }
    const choice = `${kind}=${target}`;
    return (embedded.lists[chooser(choice)?.dataset.choice ?? choice] ?? []).map((place) => all[place]);
  }

  function embeddedOrder(kind, list) {
    if (kind === "comment") return "replies";
    if (kind === "sentence" || kind === "topic") return "best";
    if (!list.length || list.at(-1).created_at) return "newest";
    return list[0].created_at ? "newest_then_id" : "id";
  }

  // The API's answer, from what a report holds. Nothing changes there, so a cursor is a position.
  function embeddedPage({ kind, target, cursor }) {
    const list = embeddedList(kind, target);
    const offset = Math.max(parseInt(cursor) || 0, 0);
    return {
      cursor,
      total: list.length,
      comments: list.slice(offset, offset + PAGE),
      order: embeddedOrder(kind, list),
      offset,
      next: offset + PAGE < list.length ? String(offset + PAGE) : null,
      previous: offset ? String(Math.max(Math.min(offset, list.length) - PAGE, 0) || "") : null,
    };
  }

  async function request({ kind, target, until }, cursor, limit) {
    const list = kind === "scope" && target === "all" ? { q: "" } : { [kind]: target };
    const query = new URLSearchParams({ article_id, ...list, cursor, limit, ...(until && { until }) });
    if (kind === "sentence" || kind === "topic") query.set("scope", "passage");
    const reply = await fetch(`api/comments?${query}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (reply.status === 400) return { cursor, total: 0, comments: [], offset: 0, next: null, previous: cursor ? "" : null };
    if (!reply.ok) throw new Error(reply.statusText);
    return { cursor, ...(await reply.json()) };
  }

  // Once a page has been shown it keeps both its ends: its `cursor`, and `until`, which is null at
  // the end of the list. A new comment then lengthens it, and pushes none on to the next page.
  // A very long page narrows to the answer that has the comments being read, and one on each side.
  async function fetchSpan(view) {
    const reading = new Set(view.place?.cards.map((card) => card.id));
    const isRead = (answer) => answer?.comments.some((comment) => reading.has(comment.comment_id));
    const isLast = ({ comments, next }) => !comments.length || next === null || next === view.until;
    let answers = [await request(view, view.cursor, PAGE)];
    while (view.until !== undefined && !isLast(answers.at(-1)) && !isRead(answers.at(-2))) {
      answers = [...answers.slice(-2), await request(view, answers.at(-1).next, MOST)];
    }
    // An edit between two requests may have moved a comment into both answers.
    const comments = new Map(answers.flatMap((answer) => answer.comments).map((each) => [each.comment_id, each]));
    const { next, total } = answers.at(-1);
    return { ...answers[0], comments: [...comments.values()], next, total };
  }

  // A comment that the reader has `passed` on an earlier page may since have been ranked lower. It is
  // left out, and counts as coming before this page, unless the list ends with nothing else.
  // A page whose comments have all gone gives way to the next one, or else to the one before.
  async function fetchPage(view) {
    const page = embedded ? embeddedPage(view) : await fetchSpan(view);
    const comments = page.comments.filter((each) => !view.passed?.has(each.comment_id));
    if (comments.length) return { ...page, comments, offset: page.offset + page.comments.length - comments.length };
    if (page.comments.length) return page.next ? fetchPage({ ...view, cursor: page.next, until: undefined }) : page;
    if (view.until) return fetchPage({ ...view, until: undefined });
    return page.previous === null ? page : fetchPage({ ...view, cursor: page.previous, until: undefined, passed: undefined });
  }

  return { fetchPage };
})();
