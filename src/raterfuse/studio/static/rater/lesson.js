// The page before a step: a tool's tutorial, the calibration's warm-up, or news about the next clip.

import { el } from "../common/dom.js";
import { axes, howTo, notice, paragraphs, partName } from "./words.js";

export function lessonPage(step, onBegin) {
  const { eyebrow, title, body, label } = { practice: tutorial, calibration: warmUp, rating: news }[step.role](step);
  return el("section", { class: "card reading" },
    el("p", { class: "eyebrow" }, eyebrow),
    el("h1", { tabindex: -1 }, title),
    notice(step.notice),
    body,
    el("button", { class: "primary large", onclick: onBegin }, label));
}

function tutorial(step) {
  const body = [
    paragraphs(step.tool.instructions), axes(step.tool), el("h2", {}, "How it works"), howTo(step),
    el("p", { class: "muted" }, "Try it on a practice clip first. Practice does not count."),
  ];
  return { eyebrow: "Tutorial", title: partName(step.tool), body, label: "Try it" };
}

function warmUp(step) {
  const body = [
    el("p", {}, `In the next clip ${step.has_video ? "a bar" : "a tone"} rises and falls. ` +
      "Follow it just as you will rate the real clips. This shows us how quickly you respond."),
    el("h2", {}, "How it works"), howTo(step),
  ];
  return { eyebrow: "Warm-up", title: `Follow the ${step.tool.dimensions[0].name}`, body, label: "Begin" };
}

function news(step) {
  return { eyebrow: "Next clip", title: partName(step.tool), label: "Begin" };
}
