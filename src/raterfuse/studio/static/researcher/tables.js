// The open link, the table of progress, the flagged raters and the table of agreement.

import { el } from "../common/dom.js";
import { capital, plural } from "../common/format.js";

const COUNTS = ["Raters", "Answers"];

export function table(headings, rows) {
  return el("table", {}, el("thead", {}, el("tr", {}, headings.map((text) => el("th", {}, text)))), el("tbody", {}, rows));
}

export const cells = (...contents) => contents.map((content) => el("td", {}, content));

export function crowdCard({ name, link, places, taken, worker_id: parameter }, onReplace) {
  return [
    el("div", { class: "row" }, el("h2", {}, "Open link"), el("span", {}, linkButtons(link, () => onReplace(name, "the open link")))),
    el("p", {}, el("code", {}, link)),
    el("p", { class: "muted" }, `${taken} of ${plural(places, "place")} taken.`,
      parameter && [" Have the platform add ", el("code", {}, `?${parameter}=`), " and the worker's ID."]),
  ];
}

export function progressTable({ raters, tools }, onReplace) {
  if (!raters.length) return el("p", { class: "muted" }, "No raters to show.");
  const withIds = raters.some((rater) => rater.worker_id);
  const headings = ["Rater", ...(withIds ? ["Worker ID"] : []), "Status", ...tools.map(({ name }) => name), "Last active", "Personal link"];
  return table(headings, raters.map((rater) => el("tr", {}, cells(
    [el("strong", {}, rater.name), rater.flags.map((flag) => el("span", { class: "flag" }, flag))],
    ...(withIds ? [rater.worker_id] : []),
    el("span", { class: "status", "data-status": rater.status }, rater.status),
    ...tools.map(({ clips }, index) =>
      el("span", { class: "steps" }, el("progress", { max: clips, value: rater.done[index] }), `${rater.done[index]}/${clips}`)),
    ago(rater.idle_s),
    linkButtons(rater.link, () => onReplace(rater.name, `the link of ${rater.name}`))))));
}

export function flaggedList(flagged) {
  return flagged.map(({ flag, meaning, raters }) =>
    el("p", { class: "notice" }, el("strong", {}, `${capital(flag)}: ${raters.join(", ")}`), el("br"), capital(meaning)));
}

export function agreementTable({ columns, clips, selected }, onChoose) {
  const figure = (value, column) => (value === null ? "–" : value.toFixed(COUNTS.includes(columns[column]) ? 0 : 2));
  return table(["Clip", ...columns], clips.map(([clip, figures]) =>
    el("tr", { "aria-current": clip === selected && "true" },
      cells(el("button", { class: "plain", onclick: () => onChoose(clip) }, clip), ...figures.map(figure)))));
}

export async function copy(button, text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    return prompt("Copy this:", text); // browsers keep the clipboard from pages on plain HTTP
  }
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
}

function linkButtons(link, onReplace) {
  return el("span", { class: "buttons" },
    el("button", { class: "small", onclick: (event) => copy(event.target, link) }, "Copy link"),
    el("button", { class: "small", onclick: onReplace }, "Replace"));
}

function ago(seconds) {
  if (seconds === null) return "–";
  for (const [unit, length] of [["day", 86400], ["hour", 3600], ["minute", 60]]) {
    if (seconds >= length) return `${plural(Math.floor(seconds / length), unit)} ago`;
  }
  return "just now";
}
