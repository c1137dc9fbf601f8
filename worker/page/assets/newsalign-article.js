// The article page: what is chosen, and the panel that lists its comments.
"use strict";

(() => {
  const { $, counted, data, element, fill, highlights, localize, morphChildren, number, paging, place } = newsalign;
  const { card, chooser, colour, passage, pinnedTo, withCorrections } = newsalign.comments;
  const { words } = data;
  const GROUPS = ["error", "point", "question"];
  const KINDS = ["scope", "sentence", "topic", ...GROUPS, "comment", "kind", "placed_by", "q"];
  const RETRY_MS = 2000;
  const narrow = matchMedia("(max-width: 820px)");

  // A view is a list and a page of it, as in {kind: "sentence", target: "4", cursor: ""}, which the
  // address's fragment holds. The history holds the rest: the page's end, the reader's place, the
  // `earlier` pages that Next has left, and the ids of the comments that they have `passed` on those.
  let view;
  let listed = null; // that page, once it has come
  let loading = null; // the view whose page is on its way
  let isOutdated = false; // whether anything has changed since that page was asked for
  let retry; // the timer that asks again after a failure
  let tabStop = null; // the one sentence that Tab stops at
  const unfolded = new Set(); // long comments that are shown whole
  const revealed = new Set(); // abusive comments that have been opened

  const choice = () => `${view.kind}=${view.target}`;
  const passages = () => [...$("text").querySelectorAll(".passage")];
  const findComment = (id) => listed?.comments.find((each) => each.comment_id === id);
  const isOpen = () => $("panel").classList.contains("open");
  const title = () => source()?.querySelector(".label") ?? source();
  const address = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;

  // The sentence or the button that the list belongs to. The server may know a group by a comment
  // that has left it, and its list then tells which group that is.
  function source() {
    if (view.kind === "sentence") return passage(view.target);
    const member = GROUPS.includes(view.kind) && listed?.comments[0];
    return chooser(choice()) ?? (member ? chooser(`${view.kind}=${member.comment_id}`) : null);
  }

  // Back, Forward and a reload all return to what this notes.
  function remember() {
    if (listed) view.place = place.note();
    history.replaceState(Object.assign(view, { scrollY, isOpen: isOpen() }), "");
  }

  // One request at a time, so that on a busy article a slow answer is not always overtaken.
  async function load() {
    isOutdated = loading === view;
    if (isOutdated) return;
    clearTimeout(retry);
    const wanted = (loading = view);
    if (listed) view.place = place.note();
    const page = await paging.fetchPage(view).catch(() => null);
    if (wanted !== view) return;
    loading = null;
    $("failure").textContent = page ? "" : words.failed;
    if (page) showPage(page);
    else retry = setTimeout(load, RETRY_MS);
    if (isOutdated) load();
  }

  function showPage(page) {
    const kept = listed ? place.note() : view.place;
    if (page.cursor !== view.cursor) history.replaceState(view, "", address({ [view.kind]: view.target, cursor: page.cursor }));
    Object.assign(view, { cursor: page.cursor, until: page.comments.length ? page.next : undefined });
    for (const each of page.comments) view.passed?.delete(each.comment_id);
    listed = withCorrections(view, page);
    drawChoice();
    drawList();
    place.restore(kept);
    remember();
  }

  // Whether the address names something that the article does not have.
  function isGone() {
    if (view.kind === "comment") return listed.offset === 0 && !findComment(view.target);
    return view.kind in words.gone && !source() && !listed.total;
  }

  function drawList() {
    const { total, comments = [], order, offset, next = null, previous = null } = listed ?? {};
    const reason = source()?.dataset.words ?? title()?.textContent ?? view.target;
    const cards = comments.map((comment) =>
      card(comment, {
        chosen: comment.comment_id === view.chosen,
        unfolded: unfolded.has(comment.comment_id),
        revealed: revealed.has(comment.comment_id),
        highlights: highlights[view.kind]?.(comment.text, reason) ?? [],
      }),
    );
    cards.forEach(localize);
    const gone = listed && isGone();
    if (!listed) cards.push(element("li", { class: "nothing loading" }, words.loading));
    else if (gone || !total) cards.unshift(element("li", { class: "nothing" }, gone ? words.gone[view.kind] : words.nothing));
    const focused = document.activeElement;
    morphChildren($("comments"), cards);
    if (focused !== document.activeElement) (focused.isConnected ? focused : $("pane")).focus({ preventScroll: true });

    const parts = listed && (total || !gone) ? [counted(total, words.comments), total > 1 && !gone && words.orders[order]] : [];
    const summary = parts.filter(Boolean).join(" · ");
    if ($("order").textContent !== summary) $("order").textContent = summary;
    $("pager").hidden = next === null && previous === null;
    const range = `${number(offset + 1)}–${number(offset + comments.length)}`;
    $("range").textContent = fill(words.range, range, number(total));
    $("previous").disabled = previous === null;
    $("next").disabled = next === null;
  }

  // Mark what is chosen, wherever it shows.
  function drawChoice() {
    const { kind, target } = view;
    const [chosen, label] = [source(), title()];
    const scope = { scope: target, sentence: "passage", topic: "passage" }[kind];
    for (const tab of $("tabs").children) tab.setAttribute("aria-current", tab.dataset.choice === `scope=${scope}`);
    for (const node of document.querySelectorAll("#overview [data-choice], #kinds button, .passage")) {
      node.setAttribute("aria-pressed", node === chosen);
    }

    const cited = chosen?.dataset.sentence && passage(chosen.dataset.sentence);
    $("subject").hidden = !chosen || kind === "comment" || kind === "kind";
    $("subject").className = `subject ${kind} ${colour(chosen)}`;
    $("subject").textContent = label?.textContent ?? "";
    $("subject").dir = label?.closest("[dir]").dir ?? "auto";
    $("clear").hidden = choice() === "scope=all";
    $("find").hidden = !(cited || (chosen && kind === "topic"));
    $("topic-tools").hidden = !(chosen && kind === "topic");
    $("topic-tools").dataset.topic = target;
    $("unname").hidden = !chosen?.hasAttribute("data-renamed");

    const lit = pinnedTo(findComment(view.chosen)) ?? cited;
    const stop = (tabStop !== null && passage(tabStop)) || passages()[0];
    for (const node of passages()) {
      node.tabIndex = node === stop ? 0 : -1;
      node.classList.toggle("lit", node === lit);
      node.classList.toggle("faded", lit ? node !== lit : kind === "topic" && Boolean(chosen) && node.dataset.topic !== target);
    }
    const series = (kind === "topic" || (kind === "scope" && ["story", "none"].includes(target) && location.hash)) && target;
    for (const block of document.querySelectorAll("rect[data-series]")) {
      block.classList.toggle("faded", Boolean(series) && block.dataset.series !== series);
    }
  }

  // Scroll to a sentence unless it shows already. On a phone the panel covers the lower part.
  function reveal(node) {
    if (!node) return;
    const { top, bottom } = node.getBoundingClientRect();
    const floor = narrow.matches ? $("panel").getBoundingClientRect().top : innerHeight;
    if (top < 0 || bottom > floor) scrollBy(0, top - Math.max((floor - (bottom - top)) / 2, 8));
  }

  // On a wide screen the panel begins under the overview, perhaps out of sight.
  function revealPanel() {
    const { top } = $("panel").getBoundingClientRect();
    if (!narrow.matches && top > innerHeight * 0.55) scrollBy(0, top - innerHeight * 0.45);
  }

  function openPanel(open) {
    $("panel").classList.toggle("open", open);
    $("toggle").setAttribute("aria-expanded", open);
  }

  function togglePanel(open) {
    openPanel(open);
    if (open && view.kind === "sentence") reveal(source());
    remember();
  }

  // A theme was the comments that share a phrase. The brief's `themes` now has points' names.
  function themeAddress(phrase) {
    const label = [...document.querySelectorAll(".points .label")].find((each) => each.textContent === phrase);
    return label ? ["point", label.closest("li").dataset.key] : ["q", phrase];
  }

  function readAddress() {
    const fragment = new URLSearchParams(location.hash.slice(1));
    // Addresses from earlier releases may have been shared.
    if (fragment.has("unmatched")) fragment.set("scope", "none");
    if (fragment.has("term")) fragment.set("q", fragment.get("term"));
    if (fragment.has("theme")) fragment.set(...themeAddress(fragment.get("theme")));
    const kind = KINDS.find((name) => fragment.get(name));
    const busy = $("tabs").querySelector("[data-any]")?.dataset.choice.split("=")[1] ?? "passage";
    const target = fragment.get(kind) ?? busy;
    return { kind: kind ?? "scope", target, cursor: fragment.get("cursor") ?? "", isOpen: Boolean(kind), chosen: kind === "comment" ? target : null };
  }

  async function show() {
    const isReturn = history.state?.scrollY !== undefined;
    const shown = (view = { ...readAddress(), ...history.state });
    listed = null;
    if (view.kind === "comment" && !isReturn) unfolded.add(view.target);
    if (view.kind === "sentence") tabStop = view.target;
    $("search").q.value = view.kind === "q" ? view.target : "";
    $("failure").textContent = "";
    drawChoice();
    drawList();
    if (isReturn) {
      openPanel(view.isOpen);
      scrollTo(scrollX, view.scrollY);
    } else {
      togglePanel(view.isOpen);
      if (view.isOpen) revealPanel();
    }
    await load();
    if (view === shown && !isReturn) reveal(pinnedTo(findComment(view.chosen)));
  }

  // `known` is what the view holds beyond its address.
  function go(fields, known = null) {
    remember();
    history[(location.hash || "#") === address(fields) ? "replaceState" : "pushState"](known, "", address(fields));
    return show();
  }

  function choose(wanted) {
    const [kind] = wanted.split("=");
    if (wanted !== choice() || kind === "scope" || kind === "placed_by") return go({ [kind]: wanted.slice(kind.length + 1) });
    if (narrow.matches && !isOpen()) return togglePanel(true);
    go({});
  }

  function turn({ cursor, until, place }, earlier) {
    $("pane").focus({ preventScroll: true });
    go({ [view.kind]: view.target, cursor }, { until, place, earlier, passed: new Set(earlier.flatMap((page) => page.ids)) });
  }

  function turnForward() {
    const left = { cursor: view.cursor, until: listed.next, place: place.note(), ids: listed.comments.map((each) => each.comment_id) };
    turn({ cursor: listed.next }, [...(view.earlier ?? []), left]);
  }

  // The page before ends where this one begins, however many comments have come since.
  function turnBack() {
    const at = view.earlier?.findIndex((page) => page.until === view.cursor) ?? -1;
    if (at < 0) turn({ cursor: listed.previous, until: view.cursor }, []);
    else turn(view.earlier[at], view.earlier.slice(0, at));
  }

  function chooseComment(id) {
    view.chosen = id === view.chosen ? null : id;
    drawList();
    drawChoice();
    reveal(pinnedTo(findComment(view.chosen)));
  }

  document.addEventListener("click", ({ target: clicked }) => {
    const selecting = !getSelection().isCollapsed && !clicked.closest("button");
    const wanted = clicked.closest("[data-choice]");
    if (wanted && !selecting) choose(wanted.dataset.choice);
  });

  $("comments").addEventListener("click", (event) => {
    const [item, control] = [event.target.closest("li"), event.target.closest("a, button")];
    if (!listed) return;
    if (control?.matches(".parent, .address") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      $("pane").focus({ preventScroll: true });
      go(Object.fromEntries(new URLSearchParams(control.hash.slice(1))));
    } else if (control?.matches(".unfold, .reveal")) {
      const opened = control.matches(".unfold") ? unfolded : revealed;
      if (!opened.delete(item.dataset.key)) opened.add(item.dataset.key);
      drawList();
    } else if (control ? control.matches(".locate") : item?.querySelector(".locate") && getSelection().isCollapsed) {
      chooseComment(item.dataset.key);
    }
  });

  $("text").addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const all = passages();
    const at = all.indexOf(event.target);
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: all.length - 1 };
    if (event.key === "Enter" || event.key === " ") {
      choose(event.target.dataset.choice);
    } else if (all[moves[event.key]]) {
      tabStop = all[moves[event.key]].dataset.key;
      drawChoice();
      passage(tabStop).focus();
    } else {
      return;
    }
    event.preventDefault();
  });

  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.target.closest("dialog")) return;
    if (view.chosen !== null && view.kind !== "comment") chooseComment(view.chosen);
    else go({});
  });

  $("search").addEventListener("submit", (event) => {
    event.preventDefault();
    go({ q: event.target.q.value.trim() });
  });
  $("previous").addEventListener("click", turnBack);
  $("next").addEventListener("click", turnForward);
  $("clear").addEventListener("click", () => {
    $("pane").focus({ preventScroll: true });
    go({ scope: "all" });
  });
  $("find").addEventListener("click", () => reveal($("text").querySelector(".passage:not(.faded)")));
  $("skip").addEventListener("click", () => {
    togglePanel(true);
    $("pane").focus();
  });
  $("toggle").addEventListener("click", () => togglePanel(!isOpen()));
  document.addEventListener("newsalign:updated", () => {
    drawChoice();
    load();
  });
  addEventListener("scrollend", remember, { capture: true });
  addEventListener("popstate", show);
  newsalign.comments.find = findComment;
  show();
})();
