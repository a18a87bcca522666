// The two faces of FeelTrace. Each gives the value under a pointer, and draws the dot with its trail.

import { set, svg } from "../../../common/dom.js";

const RADIUS = 90;
const GRIP = 0.15; // a pointer this near has reached the dot
const TRAIL_S = 1.5;
const TRAIL_BEADS = 24;
const HISTORY_S = 10;
const HISTORY_STEP_S = 0.05;
const NOW_X = 60;

function frame(...children) {
  const node = svg("svg", { viewBox: "-100 -100 200 200", class: "pad", role: "img", "aria-label": "Your rating" }, children);
  const valueAt = ({ clientX, clientY }) => {
    const { left, top, width, height } = node.getBoundingClientRect();
    return [(100 - (200 * (clientY - top)) / height) / RADIUS, ((200 * (clientX - left)) / width - 100) / RADIUS];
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
    contains: (value) => Math.hypot(...value) <= 1,
    touches: (pointer, value) => Math.hypot(pointer[0] - value[0], pointer[1] - value[1]) < GRIP,
    draw(trace, value, time) {
      place(dot, value);
      beads.forEach((bead, age) => place(bead, trace.valueAt(Math.max(0, time - (TRAIL_S * age) / TRAIL_BEADS))));
    },
  };
}

/** One dimension: the dot moves up and down, and its past scrolls away to the left. */
export function strip(bounded) {
  const dot = svg("circle", { class: "dot", r: 7, cx: NOW_X });
  const line = svg("path", { class: "history" });
  let reach = bounded ? 1 : 5; // the value at the top edge; it grows with an unbounded trace
  const heightOf = ([value]) => value / reach;
  const y = (value) => -heightOf(value) * RADIUS;
  return {
    ...frame(
      svg("rect", { class: "field", x: -RADIUS, y: -RADIUS, width: 2 * RADIUS, height: 2 * RADIUS, rx: 4 }),
      svg("path", { class: "axis", d: `M${-RADIUS} 0H${RADIUS}M${NOW_X} ${-RADIUS}V${RADIUS}` }), line, dot),
    heightOf,
    contains: (value) => value.every((part) => Math.abs(part) <= 1),
    touches: (pointer, value) => Math.abs(pointer[0] - value[0]) < GRIP,
    draw(trace, value, time) {
      const recent = [];
      for (let tick = Math.ceil(Math.max(0, time - HISTORY_S) / HISTORY_STEP_S); tick * HISTORY_STEP_S < time; tick++) {
        recent.push([tick * HISTORY_STEP_S, trace.valueAt(tick * HISTORY_STEP_S)]);
      }
      recent.push([time, value]);
      if (!bounded) reach = Math.max(reach, ...recent.map(([, [up]]) => 1.2 * Math.abs(up)));
      const x = (at) => NOW_X - ((time - at) / HISTORY_S) * (NOW_X + RADIUS);
      set(line, { d: `M${recent.map(([at, past]) => `${x(at)} ${y(past)}`).join("L")}` });
      set(dot, { cy: y(value) });
    },
  };
}
