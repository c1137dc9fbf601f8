// The comments of every article that have the words searched for on a live index.
"use strict";

(() => {
  const { $, data, element, highlights, localize } = newsalign;
  const { opening, paragraphs } = newsalign.text;
  const { words } = data;
  const q = $("finder").q.defaultValue;
  let cursor = "";

  function hit({ article_id, comment_id, title, text, kinds, created_at }) {
    const href = `article?${new URLSearchParams({ id: article_id })}#${new URLSearchParams({ comment: comment_id })}`;
    const spans = highlights.q(text, q);
    const from = opening(text, spans);
    return element(
      "li",
      {},
      element("a", { class: "link", href, dir: "auto" }, title),
      kinds.includes("abusive")
        ? element("p", { class: "withheld" }, words.withheld)
        : element("div", { class: `words folded${from ? " abridged" : ""}` }, ...paragraphs(text, spans, from)),
      created_at && element("time", { datetime: created_at }),
    );
  }

  async function load() {
    $("more-hits").hidden = true;
    $("hits-status").textContent = words.loading;
    const page = await fetch(`api/search?${new URLSearchParams({ q, cursor })}`, { signal: AbortSignal.timeout(60_000) })
      .then((reply) => (reply.ok ? reply.json() : null))
      .catch(() => null);
    const items = page?.comments.map(hit) ?? [];
    items.forEach(localize);
    $("hits").append(...items);
    if (cursor) items[0]?.firstChild.focus({ preventScroll: true });
    if (page) cursor = page.next;
    $("hits-status").textContent = !page ? words.hits.failed : $("hits").children.length ? "" : words.hits.none;
    $("more-hits").textContent = page ? words.hits.more : words.hits.retry;
    $("more-hits").hidden = cursor === null;
  }

  $("more-hits").addEventListener("click", load);
  load();
})();
