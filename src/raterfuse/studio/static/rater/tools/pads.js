// The two faces of FeelTrace. Each gives the value under the pointer, and draws the dot with its trail.

import { set, svg } from "../../common/dom.js";

const RADIUS = 90;
const TRAIL_S = 1.5;
const TRAIL_BEADS = 24;
const HISTORY_S = 10;
const NOW_X = 60;

const lastBefore = (path, time) => path.findLastIndex(([at]) => at <= time);

function frame(...children) {
  const node = svg("svg", { viewBox: "-100 -100 200 200", class: "pad", role: "img", "aria-label": "Your rating" }, children);
  const valueAt = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(node.getScreenCTM().inverse());
    return [-y / RADIUS, x / RADIUS];
  };
  return { node, valueAt };
}

/** Two dimensions: the circle. */
export function disc() {
  const dot = svg("circle", { class: "dot", r: 7 });
  const beads = Array.from({ length: TRAIL_BEADS }, (_, age) => {
    const life = 1 - age / TRAIL_BEADS;
    return svg("circle", { class: "trail", r: 1.5 + 4.5 * life, opacity: 0.35 * life });
  });
  const place = (node, [up, right]) => set(node, { cx: right * RADIUS, cy: -up * RADIUS });
  return {
    ...frame(svg("circle", { r: RADIUS, class: "field" }), svg("path", { class: "axis", d: `M${-RADIUS} 0H${RADIUS}M0 ${-RADIUS}V${RADIUS}` }), beads, dot),
    draw(path, value, time) {
      place(dot, value);
      beads.forEach((bead, age) => place(bead, path[lastBefore(path, time - (TRAIL_S * age) / TRAIL_BEADS)]?.slice(1) ?? value));
    },
  };
}

/** One dimension: the dot moves up and down, and its past scrolls away to the left. */
export function strip(bounded) {
  const dot = svg("circle", { class: "dot", r: 7, cx: NOW_X });
  const line = svg("path", { class: "history" });
  let reach = bounded ? 1 : 5; // the value at the top edge; it grows with an unbounded trace
  const y = (value) => (-value / reach) * RADIUS;
  return {
    ...frame(
      svg("rect", { class: "field", x: -RADIUS, y: -RADIUS, width: 2 * RADIUS, height: 2 * RADIUS, rx: 4 }),
      svg("path", { class: "axis", d: `M${-RADIUS} 0H${RADIUS}M${NOW_X} ${-RADIUS}V${RADIUS}` }), line, dot),
    draw(path, [value], time) {
      const recent = path.slice(Math.max(0, lastBefore(path, time - HISTORY_S)), lastBefore(path, time) + 1);
      if (!bounded) reach = recent.reduce((most, [, v]) => Math.max(most, 1.2 * Math.abs(v)), Math.max(reach, 1.2 * Math.abs(value)));
      const x = (at) => NOW_X - Math.min(1, (time - at) / HISTORY_S) * (NOW_X + RADIUS);
      const moves = recent.map(([at, v], index) => (index ? `H${x(at)}V${y(v)}` : `M${x(at)} ${y(v)}`));
      set(line, { d: moves.length ? `${moves.join("")}H${NOW_X}` : "" });
      set(dot, { cy: y(value) });
    },
  };
}
