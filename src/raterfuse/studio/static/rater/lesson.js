// The page that explains a tool before its practice clip, or the calibration before its clip.

import { el } from "../common/dom.js";
import { axes, howTo, paragraphs, partName } from "./words.js";

export function lessonPage(step, onBegin) {
  const { tool } = step;
  const practice = step.role === "practice";
  return el("section", { class: "card reading" },
    el("p", { class: "eyebrow" }, practice ? "Tutorial" : "Warm-up"),
    el("h1", { tabindex: -1 }, practice ? partName(tool) : `Follow the ${tool.dimensions[0].name}`),
    practice
      ? [paragraphs(tool.instructions), axes(tool)]
      : el("p", {}, `In the next clip ${step.has_video ? "a bar" : "a tone"} rises and falls. ` +
          "Follow it just as you will rate the real clips. This shows us how quickly you respond."),
    el("h2", {}, "How it works"),
    howTo(step),
    practice && el("p", { class: "muted" }, "Try it on a practice clip first. Practice does not count."),
    el("button", { class: "primary large", onclick: onBegin }, practice ? "Try it" : "Begin"));
}
