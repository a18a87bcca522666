// The Likert rating as a line of steps. Each change is a point, which can be moved or removed.

import { el, set, show, svg } from "../../common/dom.js";
import { clamp, clock } from "../../common/format.js";

const DRAG_PX = 3; // less than this is a click
const KEY_STEP_S = 0.1;
const KEY_MOVES = { ArrowLeft: [-KEY_STEP_S, 0], ArrowRight: [KEY_STEP_S, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function timeline({ step, player, onKey }, marks, editable) {
  const count = step.tool.levels.length;
  const down = (level) => (100 * (count - level + 0.5)) / count;
  const across = (time) => (100 * time) / player.duration;
  const levels = Array.from({ length: count }, (_, index) => index + 1);
  const line = svg("path", { class: "steps" });
  const playhead = svg("path", { class: "playhead" });
  const points = el("div");
  const node = el("div", { class: "lane timeline" },
    levels.map((level) => placed(el("span", { class: "tick" }, level), 0, down(level))),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", onpointerdown: (event) => player.seek(under(event)[0]) },
      svg("path", { class: "axis", d: levels.map((level) => `M0 ${down(level)}H100`).join("") }), line, playhead),
    points);
  const remove = el("button", { onclick: removeSelected }, "Remove this point");
  let selected = null;
  let dragged = null; // where the selected point is while it is being dragged
  let drawn = -1;

  function under({ clientX, clientY }) {
    const { left, top, width, height } = node.getBoundingClientRect();
    return [((clientX - left) / width) * player.duration, Math.round(count + 0.5 - ((clientY - top) / height) * count)];
  }

  const allowed = ([time, level]) => [clamp(time, 0, Math.min(player.furthest(), player.duration - KEY_STEP_S)), clamp(level, 1, count)];

  function moveSelected(to) {
    const from = selected;
    selected = marks.add(...allowed(to));
    if (selected[0] !== from[0]) marks.erase(from); // second, so that a cut between the two loses nothing
  }

  function removeSelected() {
    marks.erase(selected);
    selected = null;
  }

  function drag(start, mark) {
    const point = start.currentTarget;
    selected = mark;
    point.setPointerCapture(start.pointerId);
    point.onpointermove = (event) => {
      if (!dragged && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < DRAG_PX) return;
      const [time, level] = under(event);
      dragged = allowed([mark[0] + time - under(start)[0], level]);
      placed(point, across(dragged[0]), down(dragged[1]));
    };
    point.onlostpointercapture = () => {
      if (dragged) moveSelected(dragged);
      dragged = point.onpointermove = null;
    };
  }

  function pointOf(mark) {
    const point = el("button", {
      class: "point", "aria-label": `Level ${mark[1]} from ${clock(mark[0])}`,
      onfocus: () => (selected = mark), onpointerdown: (event) => event.button || drag(event, mark),
    });
    return placed(point, across(mark[0]), down(mark[1]));
  }

  onKey((event) => {
    const move = KEY_MOVES[event.key];
    if (!selected || event.target.matches("input")) return false;
    if (move) moveSelected([selected[0] + move[0], selected[1] + move[1]]);
    else if (event.key === "Delete" || event.key === "Backspace") removeSelected();
    else return false;
    return true;
  });

  function draw(reached) {
    node.classList.toggle("idle", !editable());
    if (!marks.all.includes(selected)) selected = null;
    remove.hidden = !marks.all.length;
    remove.disabled = !selected;
    if (!player.ready || !editable()) return;
    if (drawn !== marks.version && !dragged) {
      drawn = marks.version;
      show(points, marks.all.map(pointOf));
    }
    if (!dragged) marks.all.forEach((mark, index) => points.children[index].classList.toggle("selected", mark === selected));
    const shown = marks.all.map((mark) => (mark === selected && dragged) || mark).sort(([a], [b]) => a - b);
    const corners = shown.map(([time, level]) => `H${across(time)}V${down(level)}`).join("");
    set(line, { d: `M0 ${down(1)}${corners}H${across(Math.max(reached, player.time))}` });
    set(playhead, { d: `M${across(player.time)} 0V100` });
  }

  return { node, remove, draw };
}

function placed(node, left, top) {
  Object.assign(node.style, { left: `${left}%`, top: `${top}%` });
  return node;
}
