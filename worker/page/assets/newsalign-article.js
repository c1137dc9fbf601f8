// The article page: what is chosen, and the panel that lists its comments.
"use strict";

(() => {
  const { $, counted, data, element, fill, localize, morphChildren, number } = newsalign;
  const { card, chooser, colour, fetchPage, passage, pinnedTo, withCorrections } = newsalign.comments;
  const { words } = data;
  const KINDS = ["scope", "sentence", "topic", "theme", "question", "comment", "placed_by", "q"];
  const narrow = matchMedia("(max-width: 820px)");

  // A view is a list and a page of it, as in {kind: "sentence", target: "4", cursor: ""}.
  // The address's fragment holds it.
  let view;
  let listed = null; // that page, once it has come
  let chosenComment = null;
  let tabStop = null; // the one sentence that Tab stops at
  let request = 0;
  const unfolded = new Set();

  const choice = () => `${view.kind}=${view.target}`;
  const passages = () => [...$("text").querySelectorAll(".passage")];
  const findComment = (id) => listed?.comments.find((each) => each.comment_id === id);
  const isOpen = () => $("panel").classList.contains("open");

  async function load() {
    const mine = ++request;
    const answer = await fetchPage(view, listed).catch(() => null);
    if (mine !== request) return;
    if (!answer) setTimeout(() => mine === request && load(), 2000);
    else if (!answer.comments.length && answer.previous !== null) {
      view.cursor = answer.previous; // the last page has gone
      return load();
    }
    listed = answer && withCorrections(view, answer);
    drawList();
    drawChoice();
  }

  function drawList() {
    const { total, comments = [], order, offset, next = null, previous = null } = listed ?? {};
    const state = ({ comment_id: id }) => ({ chosen: id === chosenComment, unfolded: unfolded.has(id) });
    const cards = comments.map((comment) => card(comment, state(comment)));
    cards.forEach(localize);
    if (!total) cards.push(element("li", { class: "nothing" }, listed ? words.nothing : words.failed));
    const focused = document.activeElement;
    morphChildren($("comments"), cards);
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });

    const parts = listed ? [counted(total, words.comments), total > 1 && words.orders[order]] : [];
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
    const scope = { scope: target, sentence: "passage", topic: "passage" }[kind];
    for (const tab of $("tabs").children) tab.setAttribute("aria-current", tab.dataset.choice === `scope=${scope}`);
    for (const node of document.querySelectorAll("#overview button, .passage")) {
      node.setAttribute("aria-pressed", node.dataset.choice === choice());
    }

    const source = kind === "sentence" ? passage(target) : chooser(choice());
    const cited = source?.dataset.sentence && passage(source.dataset.sentence);
    const title = source?.querySelector(".label") ?? source;
    $("subject").hidden = !source;
    $("subject").className = `subject ${kind} ${colour(source)}`;
    $("subject").textContent = title?.textContent ?? "";
    $("subject").dir = title?.closest("[dir]").dir ?? "auto";
    $("clear").hidden = kind === "scope";
    $("find").hidden = !(cited || (source && kind === "topic"));
    $("topic-tools").hidden = !(source && kind === "topic");
    $("topic-tools").dataset.topic = target;
    $("unname").hidden = !source?.hasAttribute("data-renamed");

    const lit = pinnedTo(findComment(chosenComment)) ?? cited;
    const stop = (tabStop !== null && passage(tabStop)) || passages()[0];
    for (const node of passages()) {
      node.tabIndex = node === stop ? 0 : -1;
      node.classList.toggle("lit", node === lit);
      node.classList.toggle("faded", lit ? node !== lit : kind === "topic" && node.dataset.topic !== target);
    }
    const series = (kind === "topic" || (kind === "scope" && target !== "passage" && location.hash)) && target;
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
    if (open && view.kind === "sentence") reveal(passage(view.target));
  }

  function readAddress() {
    const fragment = new URLSearchParams(location.hash.slice(1));
    // Addresses from earlier releases may have been shared.
    if (fragment.has("unmatched")) fragment.set("scope", "none");
    if (fragment.has("term")) fragment.set("q", fragment.get("term"));
    const kind = KINDS.find((name) => fragment.get(name));
    const busy = $("tabs").querySelector("[data-any]")?.dataset.choice.split("=")[1] ?? "passage";
    view = { kind: kind ?? "scope", target: fragment.get(kind) ?? busy, cursor: fragment.get("cursor") ?? "" };
    return Boolean(kind);
  }

  async function show() {
    const chosen = readAddress();
    listed = null;
    chosenComment = view.kind === "comment" ? view.target : null;
    if (chosenComment) unfolded.add(chosenComment);
    if (view.kind === "sentence") tabStop = view.target;
    $("search").q.value = view.kind === "q" ? view.target : "";
    $("order").textContent = "";
    drawChoice();
    openPanel(chosen);
    if (chosen) revealPanel();
    await load();
    $("pane").scrollTop = history.state?.scrollTop ?? 0;
    reveal(pinnedTo(findComment(chosenComment)));
  }

  function go(fields) {
    const fragment = new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
    const same = location.hash.slice(1) === String(fragment);
    history.replaceState({ scrollTop: $("pane").scrollTop }, ""); // for Back
    history[same ? "replaceState" : "pushState"](null, "", `#${fragment}`);
    return show();
  }

  function choose(wanted) {
    const [kind] = wanted.split("=");
    if (wanted !== choice() || kind === "scope" || kind === "placed_by") return go({ [kind]: wanted.slice(kind.length + 1) });
    if (narrow.matches && !isOpen()) return openPanel(true);
    go({});
  }

  function turn(cursor) {
    $("pane").focus({ preventScroll: true });
    if (listed) go({ [view.kind]: view.target, cursor: listed[cursor] });
  }

  function chooseComment(id) {
    chosenComment = id === chosenComment ? null : id;
    drawList();
    drawChoice();
    reveal(pinnedTo(findComment(chosenComment)));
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
    } else if (control?.matches(".unfold")) {
      if (!unfolded.delete(item.dataset.key)) unfolded.add(item.dataset.key);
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
    if (chosenComment !== null && view.kind !== "comment") chooseComment(chosenComment);
    else go({});
  });

  $("search").addEventListener("submit", (event) => {
    event.preventDefault();
    go({ q: event.target.q.value.trim() });
  });
  $("previous").addEventListener("click", () => turn("previous"));
  $("next").addEventListener("click", () => turn("next"));
  $("clear").addEventListener("click", () => {
    $("pane").focus({ preventScroll: true });
    go({ scope: "passage" });
  });
  $("find").addEventListener("click", () => reveal($("text").querySelector(".passage:not(.faded)")));
  $("skip").addEventListener("click", () => {
    openPanel(true);
    $("pane").focus();
  });
  $("toggle").addEventListener("click", () => openPanel(!isOpen()));
  document.addEventListener("newsalign:updated", () => {
    drawChoice();
    load();
  });
  addEventListener("hashchange", show);
  newsalign.comments.find = findComment;
  show();
})();
