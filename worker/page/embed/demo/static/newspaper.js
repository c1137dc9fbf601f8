// The comment box. The counts and the panel are embed.js's work, and it knows nothing of this.

const form = document.querySelector("form");
const [box, button, output] = form.elements;

function verdict({ outcome, detail, scope }) {
  if (outcome) return `It was not posted: ${detail ?? outcome}.`;
  if (scope === "passage") return "It is pinned to the underlined sentence.";
  if (scope === "story") return "It is listed with the comments on the story as a whole.";
  return "It matched no part of the story, so it is listed only among all the comments.";
}

function pointAt({ scope, sentences }) {
  document.querySelector(".pinned")?.classList.remove("pinned");
  const sentence = scope === "passage" && document.getElementById(`s${sentences[0].id}`);
  if (!sentence) return;
  sentence.classList.add("pinned");
  sentence.scrollIntoView({ block: "center", behavior: "smooth" });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch("", { method: "POST", headers, body: JSON.stringify(box.value) });
    const { error, results } = await response.json();
    const result = results?.[0] ?? { outcome: error };
    if (!result.outcome) box.value = "";
    output.value = verdict(result);
    pointAt(result);
  } catch {
    output.value = verdict({ outcome: "the demo is no longer running" });
  }
  button.disabled = false;
});
