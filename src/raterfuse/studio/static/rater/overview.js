// The first page, the page for a break, and the last page.

import { el } from "../common/dom.js";
import { paragraphs, partName } from "./words.js";

export function overviewPage(study, onContinue, notice) {
  if (study.farewell !== null) {
    return el("section", { class: "card reading" },
      el("h1", { tabindex: -1 }, "Thank you!"),
      el("p", {}, "You have finished the study, and all your work is saved. You can close this tab."),
      paragraphs(study.farewell));
  }
  return el("section", { class: "card reading" },
    el("h1", { tabindex: -1 }, study.begun ? "Continue when you are ready" : study.title),
    notice && el("p", { class: "notice" }, notice),
    el("p", { class: "muted" }, "You are taking part as ", el("strong", {}, study.rater), "."),
    paragraphs(study.instructions),
    el("ol", { class: "parts" }, study.parts.map(part)),
    el("p", { class: "muted" },
      "Each part begins with a short tutorial. Your work is saved as you go, so you can stop at any time " +
      "and open the same link later, even on another day. Please keep your link to yourself."),
    el("button", { class: "primary large", onclick: onContinue }, study.begun ? "Continue" : "Start"));
}

function part({ tool, steps, done }) {
  return el("li", {},
    el("span", { class: "name" }, partName(tool)),
    el("progress", { max: steps, value: done, "aria-hidden": "true" }),
    el("span", { class: "count muted small" }, done === steps ? "Done" : `${done} of ${steps} steps`));
}
