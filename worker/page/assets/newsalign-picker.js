// The dialog that asks what a comment is about, for Move and for the review.
// A place is a sentence's id as a string, "story" or "none".
"use strict";

newsalign.picker = (() => {
  const NUMBERED = 9; // the sentences that a digit can choose
  const { $, counted, data, element, fold, localize, searcher } = newsalign;
  const { isAbusive, passage } = newsalign.comments;
  const { paragraphs } = newsalign.text;
  const { words } = data;
  const [dialog, search] = [$("picker"), $("sentence-search")];
  let question = null;

  const heading = (text) => element("h3", { class: "kicker" }, text);
  const answers = () => [...dialog.querySelectorAll(".answers button")];

  // Tab stops only at the numbered sentences and the first, as the arrows reach the rest.
  function sentences(nodes, numbered) {
    return nodes.map((node, index) => {
      const key = index < numbered && String(index + 1);
      const attributes = key ? { class: "offered", "aria-keyshortcuts": key } : { tabindex: index ? -1 : 0 };
      return element(
        "button",
        { value: node.dataset.key, ...attributes },
        key && element("kbd", { "aria-hidden": true }, key),
        element("span", { lang: $("text").lang, dir: "auto" }, node.textContent),
      );
    });
  }

  function drawPlaces() {
    const all = [...$("text").querySelectorAll(".passage")];
    let parts;
    if (search.value.trim()) {
      const matches = searcher(search.value);
      const found = all.filter((node) => matches(fold(node.textContent)));
      parts = [heading(found.length ? counted(found.length, words.editor.matches) : words.editor.no_matches), ...sentences(found, NUMBERED)];
    } else {
      const likeliest = question.comment.sentences.map(({ id }) => passage(id)).filter(Boolean);
      parts = likeliest.length ? [heading(words.editor.likeliest), ...sentences(likeliest, NUMBERED)] : [];
      const rest = all.filter((node) => !likeliest.includes(node));
      if (rest.length) parts.push(heading(likeliest.length ? words.editor.rest : words.article), ...sentences(rest, 0));
    }
    $("places").replaceChildren(...parts);
    $("places").scrollTop = 0;
    localize($("places"));
    for (const button of answers()) {
      const isCurrent = button.value === question.current;
      button.setAttribute("aria-current", isCurrent);
      button.querySelector("small")?.remove();
      if (isCurrent) button.lastChild.prepend(element("small", {}, words.editor.here));
    }
  }

  function present(...parts) {
    dialog.classList.toggle("asking", Boolean(question));
    $("asked").replaceChildren(...parts.filter(Boolean));
    localize($("asked"));
    $("asked").scrollTop = 0;
    $("asked").focus();
  }

  // `answer` is given the chosen place. The `current` one, if any, is marked.
  function ask(comment, answer, current) {
    question = { comment, answer, current };
    const said = (text) => element("div", { class: "words", lang: $("text").lang }, ...paragraphs(text));
    const parent = comment.parent_text ?? comment.parent_excerpt;
    const own = isAbusive(comment) ? element("details", {}, element("summary", {}, words.reveal), said(comment.text)) : said(comment.text);
    present(own, parent && element("div", { class: "parent" }, heading(words.reply), said(parent)));
    search.value = "";
    drawPlaces();
  }

  // Show a message in place of a question.
  function tell(message) {
    question = null;
    present(message);
  }

  const report = (message) => (dialog.querySelector(".error").textContent = message);

  function open({ reviewing }) {
    report("");
    dialog.classList.toggle("reviewing", reviewing);
    dialog.showModal();
  }

  // Press the button within `root` whose shortcut this is. Holding a key down presses it once.
  function pressShortcut(event, root) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
    const isWanted = (node) => node.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase();
    const control = [...root.querySelectorAll("[aria-keyshortcuts]")].find(isWanted);
    if (!control?.offsetParent) return;
    event.preventDefault();
    if (control.matches("input")) control.focus();
    else if (!event.repeat) control.click();
  }

  dialog.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isScrolling = event.target === $("asked") && $("asked").scrollHeight > $("asked").clientHeight;
    if (step && !isScrolling) {
      const stops = [search, ...answers()];
      stops[Math.max(stops.indexOf(event.target), 0) + step]?.focus();
    } else if (event.key === "Enter" && event.target === search) {
      $("places").querySelector("button")?.focus();
    } else if (event.key === "Escape" && question && (event.target === search || search.value)) {
      ask(question.comment, question.answer, question.current);
    } else {
      return pressShortcut(event, dialog);
    }
    event.preventDefault();
  });
  dialog.addEventListener("click", (event) => {
    const button = event.target.closest(".answers button");
    // The second half of a double click would answer for a comment that nobody has read.
    if (button && event.detail < 2) question.answer(button.value);
    if (event.target.closest("[data-choice]")) dialog.close();
  });
  search.addEventListener("input", drawPlaces);

  return { ask, dialog, open, pressShortcut, report, tell };
})();
