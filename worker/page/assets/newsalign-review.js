// The review: one comment after another, those that will teach most first.
// The next comment comes from a queue, so an answer waits neither for the server nor for its record.
"use strict";

(() => {
  const AHEAD = 10; // comments that the queue holds
  const MOST = 100; // the API's longest page
  const { $, data, fill, number, picker } = newsalign;
  const { announce, placing, request, save } = newsalign.editor;
  const { article_id } = data;
  const words = data.words.editor;

  const steps = []; // each answer, as {comment, place}, and each skip, which has no place
  let queue = []; // its first comment is the one on show
  let refills = 0;

  const isOpen = () => picker.dialog.open && picker.dialog.classList.contains("reviewing");
  const report = (message) => (isOpen() ? picker.report : announce)(message);
  const without = (comments, ...others) => {
    const ids = new Set(others.map((other) => other.comment_id));
    return comments.filter((comment) => !ids.has(comment.comment_id));
  };

  function draw(message = words.loading) {
    if (!isOpen()) return;
    $("answered").textContent = fill(words.answered, number(steps.filter((step) => step.place).length));
    $("review-undo").disabled = !steps.length;
    $("review-skip").disabled = !queue.length;
    if (queue.length) picker.ask(queue[0], advance);
    else picker.tell(message);
  }

  // The server still offers what was skipped, and answers whose records have yet to come.
  async function fetchUnseen() {
    const limit = Math.min(AHEAD + steps.filter((step) => !step.place).length, MOST);
    for (let offset = 0; ; offset += limit) {
      const { comments } = await request(`api/review?${new URLSearchParams({ article_id, offset, limit })}`);
      const unseen = without(comments, ...steps.map((step) => step.comment));
      if (unseen.length || !comments.length) return unseen;
    }
  }

  // Each answer changes what would teach most. The comment on show stays, as the editor is reading it.
  async function refill() {
    const mine = ++refills;
    const fresh = await fetchUnseen().catch((error) => error);
    if (mine !== refills) return;
    const shown = queue.slice(0, 1);
    if (!(fresh instanceof Error)) queue = [...shown, ...without(fresh, ...shown)];
    if (!shown.length) draw(fresh.message ?? words.finished);
  }

  function offerAgain(comment) {
    queue = [comment, ...without(queue, comment)];
  }

  async function advance(place) {
    const step = { comment: queue.shift(), place };
    steps.push(step);
    picker.report("");
    draw();
    try {
      if (place) await save(placing(step.comment, place));
    } catch (error) {
      report(error.message);
      if (!steps.includes(step)) return; // it has been undone meanwhile
      steps.splice(steps.indexOf(step), 1);
      if (error.cause !== "comment") offerAgain(step.comment);
      draw();
    }
    refill();
  }

  async function undo() {
    const step = steps.pop();
    offerAgain(step.comment);
    picker.report("");
    draw();
    try {
      if (step.place) await save(placing(step.comment));
    } catch (error) {
      report(error.message);
      if (!queue.includes(step.comment)) return; // it has been answered again meanwhile
      queue = without(queue, step.comment);
      if (error.cause !== "comment") steps.push(step);
      draw();
      refill();
    }
  }

  $("headline").addEventListener("click", ({ target }) => {
    if (target.id !== "review") return;
    announce("");
    queue = [];
    picker.open({ reviewing: true });
    draw();
    refill();
  });
  $("review-skip").addEventListener("click", () => advance(null));
  $("review-undo").addEventListener("click", undo);
  document.addEventListener("newsalign:updated", () => isOpen() && !queue.length && refill());
})();
