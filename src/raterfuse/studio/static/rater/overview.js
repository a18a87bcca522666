// The first page, the page for a break, and the last page.

import { deviceProblem } from "../common/device.js";
import { el, say } from "../common/dom.js";
import { notice, paragraphs, partName } from "./words.js";

export function overviewPage(study, notices, onContinue) {
  const problem = deviceProblem(study.content_types);
  return el("section", { class: "card reading" },
    el("h1", { tabindex: -1 }, study.begun ? "Continue when you are ready" : study.title),
    [problem, ...notices].map(notice),
    el("p", { class: "muted" }, "You are taking part as ", el("strong", {}, study.rater), "."),
    paragraphs(study.instructions),
    el("ol", { class: "parts" }, study.parts.map((counts) => part(counts, study.at_most))),
    el("p", { class: "muted" },
      "Each part begins with a short tutorial. Your work is saved as you go, so you can stop and open the same link later. ",
      study.shared && "If you stay away for long, the rest may go to someone else. ",
      "Please keep your link to yourself."),
    el("button", { class: "primary large", onclick: onContinue, disabled: Boolean(problem) }, study.begun ? "Continue" : "Start"));
}

export function endingPage({ finished, text, code, return_url: returnUrl }, notices, allSaved) {
  const outcome = allSaved
    ? "You have finished the study, and all your work is saved."
    : "You have finished the study, but not everything that you did could be counted.";
  return el("section", { class: "card reading" },
    el("h1", { tabindex: -1 }, finished ? "Thank you!" : "This study has ended for you"),
    notices.map(notice),
    finished && el("p", {}, outcome, !code && !returnUrl && " You can close this tab."),
    paragraphs(text),
    code && completionCode(code),
    returnUrl && el("a", { class: "button primary large", href: returnUrl }, "Return to the platform"));
}

function part({ tool, steps, done }, atMost) {
  return el("li", {},
    el("span", { class: "name" }, partName(tool)),
    el("progress", { max: steps, value: done, "aria-hidden": "true" }),
    el("span", { class: "count muted small" }, done === steps ? "Done" : `${done} of ${atMost ? "up to " : ""}${steps} steps`));
}

function completionCode(code) {
  const shown = el("code", { id: "code" }, code);
  const copy = el("button", {
    // Browsers lend the clipboard only to HTTPS pages. Elsewhere the selection is there to be copied by hand.
    onclick: () => {
      getSelection().selectAllChildren(shown);
      navigator.clipboard?.writeText(code).then(() => say(copy, "Copied"), () => {});
    },
  }, "Copy");
  return [el("h2", {}, "Your completion code"), el("p", { class: "code" }, shown, copy)];
}
