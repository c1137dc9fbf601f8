// Shared by every page: wording, local times, the direction of text, and following the server on a live page.
"use strict";

const newsalign = (() => {
  const POLL_MS = 1000;
  const OVERDUE_MS = 4000; // after which a poll goes on waiting, but the page is no longer live
  const language = document.documentElement.lang;
  const locale = navigator.languages.find((tag) => tag.startsWith(language.slice(0, 2))) ?? language;
  const day = { day: "numeric", month: "short", year: "numeric" };
  const days = new Intl.DateTimeFormat(locale, { ...day, timeZone: "UTC" }); // as the chart cuts them
  const minutes = new Intl.DateTimeFormat(locale, { ...day, hour: "numeric", minute: "2-digit" });

  const number = new Intl.NumberFormat(language).format;
  const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

  const $ = (id) => document.getElementById(id);
  const fill = (text, ...values) => text.replace(/{}/g, () => values.shift());
  const counted = (count, forms) => fill(forms[Number(count !== 1)], number(count));

  function element(name, attributes, ...children) {
    const node = document.createElement(name);
    for (const pair of Object.entries(attributes)) node.setAttribute(...pair);
    node.append(...children.filter(Boolean));
    return node;
  }

  // These three search as search.py does, which explains the two tables.
  const ALIKE = ["'‘’‚‛ʻʼ′´`", '"“”„‟«»″', "-‐‑‒–—―−", "dđ", "lł", "oø", "iı", "σς", "اٱ", "يىی", "كک"];
  const MARKS = /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670\u0640\xad]/g;
  const PLAIN = new Map(ALIKE.flatMap(([plain, ...others]) => others.map((other) => [other, plain])));
  const VARIANTS = new RegExp(`[${[...PLAIN.keys()].join("")}]`, "g");
  const fold = (text) =>
    text.toLowerCase().replace(VARIANTS, (variant) => PLAIN.get(variant)).normalize("NFKD").replace(MARKS, "").toLowerCase();
  const searchWords = (search) => fold(search).match(/\S+/g) ?? [];
  function searcher(search) {
    const words = searchWords(search);
    return (folded) => words.every((word) => folded.includes(word));
  }

  // By most of its words. The browser would go by the first letter, even that of an @name.
  function direction(text) {
    const words = text.replace(/@\S+|https?:\/\/\S+/g, "").match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
    return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
  }

  function localize(root) {
    for (const time of root.querySelectorAll("time")) {
      time.textContent = ("day" in time.dataset ? days : minutes).format(new Date(time.dateTime));
    }
    for (const node of root.querySelectorAll("[dir=auto]:not(input)")) {
      if (RIGHT_TO_LEFT.test(node.textContent)) node.dir = direction(node.textContent);
    }
  }

  // Make `node` like `model`, keeping what elements it can, so that focus and scrolling stay put.
  function morph(node, model) {
    if (node.isEqualNode(model)) return;
    if (node.nodeType !== Node.ELEMENT_NODE) {
      node.nodeValue = model.nodeValue;
      return;
    }
    for (const name of node.getAttributeNames()) {
      if (!model.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of model.attributes) {
      if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    }
    morphChildren(node, [...model.childNodes]);
  }

  function morphChildren(parent, models) {
    const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
    const spare = new Map();
    for (const child of [...parent.childNodes].reverse()) {
      if (!spare.has(identity(child))) spare.set(identity(child), []);
      spare.get(identity(child)).push(child);
    }
    const wanted = models.map((model) => {
      const kept = spare.get(identity(model))?.pop();
      if (kept) morph(kept, model);
      return kept ?? model;
    });
    for (const unused of [...spare.values()].flat()) unused.remove();
    let next = parent.firstChild;
    for (const child of wanted) {
      if (child === next) next = next.nextSibling;
      else parent.insertBefore(child, next);
    }
  }

  function adopt(html) {
    const fresh = new DOMParser().parseFromString(html, "text/html");
    if (!fresh.body.dataset.view) throw new Error("A proxy has answered in the server's place.");
    // The article came or went, or the server has caught up.
    if (fresh.body.dataset.view !== document.body.dataset.view) return location.reload();
    localize(fresh);
    document.title = fresh.title;
    const focused = document.activeElement;
    for (const part of document.querySelectorAll("[data-updates]")) {
      morph(part, fresh.getElementById(part.id));
    }
    document.dispatchEvent(new Event("newsalign:updated"));
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  }

  // Polling with an ETag costs little, passes any proxy and holds no thread of the server.
  async function follow(seen) {
    function pause() {
      $("liveness").dataset.state = "paused";
      seen = null;
    }
    const overdue = setTimeout(pause, OVERDUE_MS);
    try {
      if (!document.hidden) {
        const reply = await fetch(location.pathname + location.search, {
          cache: "no-store",
          headers: { "X-Poll": "1", ...(seen && { "If-None-Match": seen }) },
          signal: AbortSignal.timeout(15_000),
        });
        if ([200, 400, 404].includes(reply.status)) {
          adopt(await reply.text());
          seen = reply.headers.get("ETag");
        } else if (reply.status !== 304) {
          throw new Error(reply.statusText);
        }
      }
    } catch {
      pause();
    }
    clearTimeout(overdue);
    setTimeout(follow, POLL_MS, seen);
  }

  localize(document);
  if ("live" in document.body.dataset) setTimeout(follow, POLL_MS, null);
  const data = JSON.parse($("data")?.textContent ?? "{}");
  return { $, counted, data, element, fill, fold, localize, morphChildren, number, searcher, searchWords };
})();
