// The index. A server searches and sorts it. In a static report, this script does.
"use strict";

(() => {
  const { $, counted, data, localize, number, searcher } = newsalign;
  const { words, length } = data;
  const form = $("finder");
  // An arrow key changes the order too, so the new page gives the list its focus back.
  form.sort.addEventListener("change", () => location.assign(`${form.action}?${new URLSearchParams(new FormData(form))}#sort`));
  if (location.hash === "#sort") form.sort.focus({ preventScroll: true });
  // Back restores what was typed just before leaving, which is not what this page shows.
  addEventListener("pageshow", () => form.reset());

  const query = new URLSearchParams(location.search);
  if ("live" in document.body.dataset || !query.size) return;

  newsalign.showStories = ({ stories, sorts }) => {
    const sort = Object.hasOwn(sorts, query.get("sort")) ? query.get("sort") : "latest";
    const matches = searcher(query.get("q") ?? "");
    const found = sorts[sort].map((place) => stories[place]).filter((story) => matches(story.folded));
    const last = Math.max(Math.ceil(found.length / length), 1);
    const page = Math.min(Math.max(parseInt(query.get("page")) || 1, 1), last);
    const comments = found.reduce((sum, story) => sum + story.comments, 0);

    form.q.defaultValue = query.get("q") ?? "";
    for (const option of form.sort.options) option.defaultSelected = option.value === sort;
    $("totals").textContent = `${counted(found.length, words.articles)} · ${counted(comments, words.comments)}`;
    $("nothing").textContent = words.no_matches;
    $("nothing").hidden = found.length > 0;
    // The report's own template made this markup, and escaped the titles in it.
    $("stories").innerHTML = found.slice((page - 1) * length, page * length).map((story) => story.html).join("");
    localize($("stories"));

    const [previous, place, next] = $("pager").children;
    place.textContent = `${number(page)} / ${number(last)}`;
    for (const [link, to] of [[previous, page - 1], [next, page + 1]]) {
      query.set("page", to);
      if (to >= 1 && to <= last) link.href = `?${query}`;
      else link.removeAttribute("href");
    }
    $("pager").hidden = last === 1;
    $("index").classList.remove("waiting");
  };
  $("index").classList.add("waiting");
  document.head.append(newsalign.element("script", { src: "newsalign-stories.js" }));
})();
