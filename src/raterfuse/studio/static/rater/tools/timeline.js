// The Likert rating as a line of steps. Each change is a point, which can be moved or removed.

import { el, say, set, show, svg } from "../../common/dom.js";
import { clamp, fineClock } from "../../common/format.js";
import { Axis } from "../task/axis.js";
import { iconButton } from "../task/buttons.js";

const DRAG_PX = 3; // less than this is a click
const STEP_S = 0.1; // of the arrow keys, and the least that a moved point keeps from its neighbours
const KEY_MOVES = { ArrowLeft: [-STEP_S, 0], ArrowRight: [STEP_S, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function timeline(task, marks, editable) {
  const { step, player } = task;
  let selected = null; // one of `marks.all`, so any other change of the marks ends the selection
  let dragged = null; // where the selected point is while it is being dragged
  let drawn = null;

  const count = step.tool.levels.length;
  const levels = Array.from({ length: count }, (_, index) => index + 1);
  const down = (level) => (100 * (count - level + 0.5)) / count;
  const axis = new Axis(task, () => selected?.[0] ?? player.time);
  const line = svg("path", { class: "steps" });
  const playhead = svg("path", { class: "playhead" });
  const picture = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", onpointerdown: (event) => player.seek(under(event)[0]) },
    svg("path", { class: "axis", d: levels.map((level) => `M0 ${down(level)}H100`).join("") }), line, playhead);
  const points = el("div");
  const readout = el("output", { class: "readout" });
  const remove = iconButton("remove", "Remove this point", removeSelected);

  function atLevel(node, level) {
    node.style.top = `${down(level)}%`;
    return node;
  }

  const placed = (node, [time, level]) => atLevel(axis.place(node, time), level);
  const nameOf = ([time, level]) => `Level ${level} from ${fineClock(time)}`;
  const selection = () => (marks.all.includes(selected) ? selected : null);

  function under({ clientX, clientY }) {
    const { left, top, width, height } = picture.getBoundingClientRect();
    return [axis.timeAt((100 * (clientX - left)) / width), Math.round(count + 0.5 - ((clientY - top) / height) * count)];
  }

  /** A point stays between its neighbours, so that moving it never replaces another. */
  function allowed([time, level]) {
    const index = marks.all.indexOf(selected);
    const earliest = index ? marks.all[index - 1][0] + STEP_S : 0;
    const latest = Math.min(player.furthest(), (marks.all[index + 1]?.[0] ?? player.duration) - STEP_S);
    return [clamp(time, Math.min(earliest, selected[0]), Math.max(latest, selected[0])), clamp(level, 1, count)];
  }

  function moveSelected(to) {
    const [time, level] = allowed(to);
    if (time === selected[0] && level === selected[1]) return;
    marks.perform("shift", time, level, selected[0]);
    selected = marks.before(time);
  }

  function removeSelected() {
    if (selection()) marks.perform("erase", selected[0]);
  }

  function drag(start, mark) {
    const point = start.currentTarget;
    const grip = under(start)[0] - mark[0];
    selected = mark;
    point.setPointerCapture(start.pointerId);
    point.onpointermove = (event) => {
      if (selection() !== mark) return;
      if (!dragged && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < DRAG_PX) return;
      const [time, level] = under(event);
      dragged = allowed([clamp(time - grip, axis.timeAt(0), axis.timeAt(100)), level]);
      placed(point, dragged);
    };
    point.onpointerup = () => dragged && selection() === mark && moveSelected(dragged);
    point.onlostpointercapture = () => (dragged = drawn = point.onpointermove = point.onpointerup = null);
  }

  function pointOf(mark) {
    const point = el("button", {
      class: "point", "aria-label": nameOf(mark), hidden: !axis.shows(mark[0]),
      onfocus: () => (selected = mark), onpointerdown: (event) => event.button || drag(event, mark),
    });
    return placed(point, mark);
  }

  player.on("start", () => (selected = null));
  task.onKey((event) => {
    const move = KEY_MOVES[event.key];
    if (!selection() || event.target.matches("input")) return false;
    if (move) moveSelected([selected[0] + move[0], selected[1] + move[1]]);
    else if (event.key === "Delete") removeSelected();
    else return false;
    return true;
  });

  function drawPoints() {
    const now = `${marks.version} ${axis.view}`;
    if (drawn !== now) show(points, marks.all.map(pointOf));
    drawn = now;
    marks.all.forEach((mark, index) => points.children[index].classList.toggle("selected", mark === selected));
  }

  function draw(reached) {
    selected = selection();
    if (!selected) dragged = null;
    if (!dragged) axis.draw();
    if (!dragged) drawPoints();
    node.classList.toggle("idle", !editable());
    remove.disabled = !selected;
    const focus = dragged ?? selected;
    readout.hidden = !focus || !axis.shows(focus[0]);
    if (focus) {
      say(readout, nameOf(focus));
      placed(readout, focus).style.translate = `${-axis.across(focus[0])}% -140%`; // stays within the lane
    }
    const shown = marks.all.map((mark) => (mark === selected ? focus : mark));
    const corners = shown.map(([time, level]) => `H${axis.across(time)}V${down(level)}`).join("");
    set(line, { d: editable() ? `M${axis.across(0)} ${down(1)}${corners}H${axis.across(Math.max(reached, player.time))}` : "" });
    set(playhead, { d: `M${axis.across(player.time)} 0V100` });
  }

  const node = el("div", { class: "lane" },
    el("div", { class: "timeline" }, levels.map((level) => atLevel(el("span", { class: "tick" }, level), level)), picture, points, readout),
    axis.ticks);
  return { node, draw, buttons: [remove, axis.buttons] };
}
