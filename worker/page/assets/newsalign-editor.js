// Signing in, saving corrections, and the controls that make one: Move, Rename and Undo.
"use strict";

newsalign.editor = (() => {
  const KEY = "newsalign token";
  const NOTICE_MS = 12_000;
  const { $, data, picker } = newsalign;
  const { chooser, corrected, find, pinnedTo, showCorrection } = newsalign.comments;
  const { article_id } = data;
  const words = data.words.editor;

  // The token is kept for this tab only.
  function keep(token) {
    if (token) sessionStorage.setItem(KEY, token);
    else sessionStorage.removeItem(KEY);
    document.body.classList.toggle("is-editor", Boolean(token));
    $("edit").textContent = token ? words.sign_out : words.sign_in;
  }

  const failure = (cause) => new Error(words.errors[cause], { cause });

  // Gets the path, or posts a `body` to it. Throws an error whose message the editor can read.
  async function request(path, body, token = sessionStorage.getItem(KEY)) {
    const reply = await fetch(path, {
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      signal: AbortSignal.timeout(30_000),
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    }).catch(() => null);
    if (!reply) throw failure("unreachable");
    if (reply.status === 401) {
      keep(null);
      throw failure("signed_out");
    }
    const answer = reply.ok && (await reply.json().catch(() => null));
    if (!answer) throw failure("busy");
    return answer;
  }

  // Takes one correction or a list. A list is saved even if some of its comments have been removed.
  async function post(given) {
    const corrections = [given].flat();
    const { results } = await request("api/corrections", corrections.map((fields) => ({ article_id, ...fields })));
    if (results.every(({ outcome }) => outcome === "rejected")) throw failure("topic" in given ? "topic" : "comment");
    if ("comment_id" in corrections[0]) showCorrection(corrections[0], results[0].outcome !== "accepted");
  }

  // One at a time, since the server may apply overlapping requests in either order.
  let saving = Promise.resolve();
  const save = (fields) => (saving = saving.catch(() => {}).then(() => post(fields)));

  const placeOf = (comment) => pinnedTo(comment)?.dataset.key ?? comment.scope ?? "none";

  // The correction that puts the comment in that place. With no place, it ends the comment's correction.
  function placing({ comment_id }, place = null) {
    return /^\d/.test(place) ? { comment_id, scope: "passage", sentence: Number(place) } : { comment_id, scope: place };
  }

  // The correction that hands these fields back to the reviewer or to newsalign.
  const undoing = ({ comment_id }, fields) => ({ comment_id, ...Object.fromEntries(fields.map((field) => [field, null])) });

  // The correction that brings these fields back to how they now are.
  function restoring(comment, fields) {
    const given = {
      scope: comment.via === "editor" && placing(comment, placeOf(comment)),
      kinds: comment.kinds_by === "editor" && { kinds: comment.kinds },
      point: comment.point_by === "editor" && { point: comment.point ?? "" },
    };
    return Object.assign(undoing(comment, fields), ...fields.map((field) => given[field]));
  }

  // `earlier` is the correction that Undo sends, if it is offered.
  let fading;
  function announce(message, earlier) {
    $("saved-message").textContent = message;
    $("saved-undo").hidden = !earlier;
    $("saved-undo").onclick = () => change(earlier, words.undone, null, earlier);
    clearTimeout(fading);
    const fade = () => ($("saved").matches(":hover, :focus-within") ? announce(message, earlier) : announce(""));
    if (message && ![words.saving, words.cancelling].includes(message)) fading = setTimeout(fade, NOTICE_MS);
  }

  // `retry` is what Undo sends if the change fails.
  function change(fields, done, earlier, retry, meanwhile = words.saving) {
    announce(meanwhile);
    save(fields).then(
      () => announce(done, earlier),
      (error) => announce(error.message, retry),
    );
  }

  function move(comment) {
    const current = placeOf(comment);
    const answer = (place) => {
      picker.dialog.close();
      change(placing(comment, place), place === current ? words.saved_in_place : words.saved_move, restoring(comment, ["scope"]));
    };
    picker.open({ reviewing: false });
    picker.ask(comment, answer, current);
  }

  // The dialog stays open, with the reason, unless `submit` succeeds. Only then is `done` called.
  // If the editor closes it while waiting, `withdraw` is called instead.
  function ask(dialog, { submit, done, withdraw }) {
    const [form, input, error, button] = ["form", "input:not([type=checkbox])", ".error", ".primary"].map((part) => dialog.querySelector(part));
    let pending = null;
    function wait(attempt) {
      pending = attempt;
      button.setAttribute("aria-disabled", Boolean(attempt));
      input.readOnly = Boolean(attempt);
    }
    error.textContent = "";
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (pending) return;
      error.textContent = "";
      wait(submit().then(() => null, (failed) => failed));
      const failed = await pending;
      if (!pending || !dialog.open) return;
      wait(null);
      if (failed) return void (error.textContent = failed.message);
      done();
      dialog.close();
    };
    dialog.onclose = () => {
      if (pending) withdraw?.();
      wait(null);
    };
    dialog.showModal();
  }

  // The chosen topic's name, and the correction that would bring it back.
  function chosenTopic() {
    const topic = Number($("topic-tools").dataset.topic);
    const button = chooser(`topic=${topic}`);
    const name = button.querySelector(".label").textContent;
    return { name, earlier: { topic, label: "renamed" in button.dataset ? name : null } };
  }

  $("edit").addEventListener("click", () => {
    announce("");
    if (sessionStorage.getItem(KEY)) return keep(null);
    const token = $("token").querySelector("input");
    ask($("token"), {
      submit: () =>
        request("api/corrections", [], token.value).catch((error) => {
          throw error.cause === "signed_out" ? new Error(words.wrong_token) : error;
        }),
      done() {
        keep(token.value);
        token.value = "";
      },
    });
  });
  $("comments").addEventListener("click", ({ target: button }) => {
    const comment = find(button.closest("li")?.dataset.key);
    if (comment && button.matches(".move")) move(comment);
    if (comment && button.matches(".undo")) {
      const fields = corrected(comment);
      change(undoing(comment, fields), words.undone, !comment.set_aside && restoring(comment, fields));
    }
  });
  $("name").addEventListener("click", () => {
    const { name, earlier } = chosenTopic();
    const label = $("rename").querySelector("input");
    label.value = name;
    ask($("rename"), {
      submit: () => save({ ...earlier, label: label.value }),
      done: () => announce(words.saved, earlier),
      // A request cannot be called back, so the earlier name is sent after it.
      withdraw: () => change(earlier, words.undone, null, earlier, words.cancelling),
    });
  });
  $("unname").addEventListener("click", () => {
    const { earlier } = chosenTopic();
    change({ ...earlier, label: null }, words.undone, earlier);
  });
  document.addEventListener("keydown", (event) => event.target.closest("dialog") || picker.pressShortcut(event, $("saved")));
  for (const button of document.querySelectorAll("[data-cancel]")) {
    button.addEventListener("click", () => button.closest("dialog").close());
  }
  keep(sessionStorage.getItem(KEY));

  return { announce, ask, change, placing, request, restoring, save };
})();
