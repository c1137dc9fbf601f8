// An editor's word on what comments say: their kinds and points, and errors that are dealt with.
"use strict";

(() => {
  const { $, element } = newsalign;
  const { chooser, find, members } = newsalign.comments;
  const { announce, ask, change, request, restoring, save } = newsalign.editor;
  const words = newsalign.data.words.editor;
  const form = $("labels").querySelector("form");

  const record = (id) => request(`api/comment?${new URLSearchParams({ id })}`);
  const nameOf = (point) => [...point.dataset.name].slice(0, form.point.maxLength).join("");

  function resolve(ids, resolved) {
    const marking = (resolved) => ids.map((comment_id) => ({ comment_id, resolved }));
    change(marking(resolved), resolved ? words.saved_resolved : words.saved, marking(!resolved));
  }

  // A correction replaces all of a comment's kinds, so the others are read first.
  function flag(comment_id) {
    record(comment_id).then(
      (comment) => change({ comment_id, kinds: [...comment.kinds, "abusive"] }, words.saved_flag, restoring(comment, ["kinds"])),
      (error) => announce(error.message),
    );
  }

  // A point that newsalign found answers to its name only once one of its own comments has been given it.
  async function namesakes(name, comment) {
    const point = [...document.querySelectorAll(".points [data-quoted]")].find((each) => nameOf(each) === name);
    const quoted = point && (await record(point.dataset.quoted));
    return quoted && !quoted.point_by && quoted.comment_id !== comment.comment_id ? [quoted] : [];
  }

  // Only what the editor changes is sent, so the rest stays newsalign's or the reviewer's.
  function label(comment) {
    const own = chooser(`point=${comment.comment_id}`);
    const name = comment.point ?? (own ? nameOf(own) : "");
    const points = [...document.querySelectorAll(".points [data-choice]")].filter(nameOf);
    const option = (point) => element("option", { value: nameOf(point), label: point.querySelector(".label").textContent });
    $("point-names").replaceChildren(...points.map(option));
    for (const box of form.kinds) box.defaultChecked = comment.kinds.includes(box.value);
    form.point.defaultValue = name;
    form.reset();

    let earlier = [];
    async function submit() {
      const { comment_id } = comment;
      const [kinds, point] = [new FormData(form).getAll("kinds"), form.point.value.trim()];
      const changed = {
        ...([...form.kinds].some((box) => box.checked !== box.defaultChecked) && { kinds }),
        ...(point !== name && { point }),
      };
      if (!Object.keys(changed).length) return;
      const others = changed.point ? await namesakes(point, comment) : [];
      if (!$("labels").open) return;
      earlier = [restoring(comment, Object.keys(changed)), ...others.map((other) => restoring(other, ["point"]))];
      await save([{ comment_id, ...changed }, ...others.map(({ comment_id }) => ({ comment_id, point }))]);
    }
    ask($("labels"), {
      submit,
      done: () => earlier.length && announce(words.saved, earlier),
      withdraw: () => earlier.length && change(earlier, words.undone, null, earlier, words.cancelling),
    });
  }

  $("overview").addEventListener("click", ({ target: button }) => {
    const entry = button.closest("li")?.querySelector("[data-choice]");
    if (button.matches(".resolve")) resolve(members(entry), true);
    if (button.matches(".flag")) flag(entry.dataset.quoted);
  });
  $("comments").addEventListener("click", ({ target: button }) => {
    const comment = find(button.closest("li")?.dataset.key);
    if (comment && button.matches(".resolve")) resolve([comment.comment_id], !comment.resolved);
    if (comment && button.matches(".relabel")) label(comment);
  });
})();
