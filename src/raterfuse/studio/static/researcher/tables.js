// The tables of progress and of agreement.

import { el } from "../common/dom.js";
import { plural } from "../common/format.js";

function table(headings, rows) {
  return el("table", {}, el("thead", {}, el("tr", {}, headings.map((text) => el("th", {}, text)))), el("tbody", {}, rows));
}

const cells = (...contents) => contents.flat().map((content) => el("td", {}, content));

export function progressTable({ raters, tools }) {
  return table(["Rater", ...tools.map(({ name }) => name), "Last active", "Personal link"], raters.map((rater) =>
    el("tr", {}, cells(
      el("strong", {}, rater.name),
      tools.map(({ steps }, index) =>
        el("span", { class: "steps" }, el("progress", { max: steps, value: rater.done[index] }), `${rater.done[index]}/${steps}`)),
      ago(rater.idle_s),
      el("button", { class: "small", onclick: (event) => copy(event.target, rater.link) }, "Copy link")))));
}

export function agreementTable({ clips, selected }, onChoose) {
  const figure = (value) => (value === null ? "–" : value.toFixed(2));
  return table(["Clip", "Raters", "Alpha", "Rho"], clips.map(({ clip, raters, alpha, spearman }) =>
    el("tr", { "aria-current": clip === selected && "true" }, cells(
      el("button", { class: "plain", onclick: () => onChoose(clip) }, clip), raters, figure(alpha), figure(spearman)))));
}

export async function copy(button, text) {
  if (!navigator.clipboard) return prompt("Copy this:", text); // browsers keep it from plain HTTP
  await navigator.clipboard.writeText(text);
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
}

function ago(seconds) {
  if (seconds === null) return "not started";
  for (const [unit, length] of [["day", 86400], ["hour", 3600], ["minute", 60]]) {
    if (seconds >= length) return `${plural(Math.floor(seconds / length), unit)} ago`;
  }
  return "just now";
}
