// One clip's traces, a line for each rater.

import { el, svg } from "../common/dom.js";
import { clock } from "../common/format.js";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5b4b9a", "#444"];
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [760, 300, 44, 20, 12, 28];
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 14400];

export function chart({ clip, dimension, kind, rate_hz: rateHz, scale, raters, values }) {
  const duration = values[0].length / rateHz;
  const [low, high] = scale ?? extent(values);
  const x = (time) => LEFT + (time / duration) * (WIDTH - LEFT - RIGHT);
  const y = (value) => TOP + ((high - value) / (high - low)) * (HEIGHT - TOP - BOTTOM);
  const levelStep = kind === "feeltrace" && scale ? 0.5 : Math.ceil((high - low) / 8);

  const lines = values.map((trace, row) => {
    const moves = trace.map((value, sample) => {
      if (value === null) return "";
      const joined = (trace[sample - 1] ?? null) !== null;
      if (kind === "feeltrace") return `${joined ? "L" : "M"}${x((sample + 0.5) / rateHz)} ${y(value)}`;
      return `${joined ? "V" : `M${x(sample / rateHz)} `}${y(value)}H${x((sample + 1) / rateHz)}`;
    });
    return svg("path", { class: "trace", d: moves.join(""), stroke: colourOf(row) }, svg("title", {}, raters[row]));
  });
  const legend = raters.map((name, row) =>
    el("li", { onmouseenter: () => lines[row].classList.add("picked"), onmouseleave: () => lines[row].classList.remove("picked") },
      svg("svg", { viewBox: "0 0 16 4" }, svg("rect", { width: 16, height: 4, fill: colourOf(row) })), name));

  return [
    el("figcaption", {}, el("strong", {}, clip), `: ${kind === "affectrank" ? "running sum of changes in " : ""}${dimension}`),
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "chart", role: "img", "aria-label": `The traces of ${clip}` },
      multiples(low, high, levelStep).map((level) => [
        svg("path", { class: "grid", d: `M${LEFT} ${y(level)}H${WIDTH - RIGHT}` }),
        svg("text", { x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, level)]),
      multiples(0, duration, TIME_STEPS.find((step) => duration / step <= 10)).map((time) =>
        svg("text", { x: x(time), y: HEIGHT - 6, "text-anchor": "middle" }, clock(time))),
      lines),
    el("ul", { class: "legend small" }, legend),
  ];
}

const colourOf = (row) => COLOURS[row % COLOURS.length];

function extent(values) {
  return values.flat().reduce(([low, high], value) => [Math.min(low, Math.floor(value)), Math.max(high, Math.ceil(value))], [-1, 1]);
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}
