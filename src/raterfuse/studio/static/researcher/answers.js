// One clip's comparisons: a row for each answer, with its three excerpts on the clip's timeline.

import { el, svg } from "../common/dom.js";
import { clock } from "../common/format.js";
import { cells, table } from "./tables.js";

const EXCERPTS = { reference: "the reference", nearer: "judged nearer to it", farther: "judged farther from it" };
const FITS = new Map([[true, "yes"], [false, "no"], [null, "–"]]);

export function answersTable({ answers, count, duration_s: duration }) {
  const timeline = (answer) => svg("svg", { class: "excerpts", viewBox: `0 0 ${duration} 1`, preserveAspectRatio: "none", role: "img" },
    svg("title", {}, Object.keys(EXCERPTS).map((role) => `${role} at ${clock(answer[`${role}_s`])}`).join(", ")),
    Object.keys(EXCERPTS).map((role) =>
      svg("rect", { class: role, x: answer[`${role}_s`], width: Math.max(answer.excerpt_s, duration / 200), height: 1 })));
  return [
    el("p", { class: "key small" }, Object.entries(EXCERPTS).map(([role, text]) => el("span", {}, el("i", { class: role }), text))),
    el("div", { class: "scroll" }, table(
      ["Rater", `Excerpts, from 0:00 to ${clock(duration)}`, "Fits the traces"],
      answers.map((answer) => el("tr", {}, cells(answer.rater, timeline(answer), FITS.get(answer.fits)))))),
    count > answers.length && el("p", { class: "muted small footnote" }, `These are ${answers.length} of ${count} answers. The export has all.`),
  ];
}
