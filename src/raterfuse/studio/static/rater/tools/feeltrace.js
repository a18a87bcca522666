// FeelTrace: a dot that the rater keeps where the feeling is. Every move is recorded.

import { clamp } from "../../common/format.js";
import { Pass } from "../pass.js";
import { transport } from "../transport.js";
import { disc, strip } from "./pads.js";
import { labelled } from "./plane.js";

const NUDGES = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] };
const KEY_STEP = 0.05;
const WHEEL_NOTCH = 100; // pixels; a touchpad sends fractions of it

export function feeltrace(task) {
  const { step, player, record } = task;
  const { dimensions, bounded } = step.tool;
  const flat = dimensions.length === 1;
  const pass = new Pass(task, "at", step.reached_s);
  const pad = flat ? strip(bounded) : disc();
  let path = step.path; // [time, first, second] in order of time
  let ahead = []; // during playback, the part of an earlier rating that is being played over
  let dot = path.at(-1)?.slice(1) ?? [0, 0];
  let moved = false;

  function moveTo([up, right], input) {
    if (flat) right = 0;
    const shrink = bounded ? Math.max(1, Math.hypot(up, right)) : 1;
    dot = [up / shrink, right / shrink];
    if (!player.playing) return;
    const time = player.timeOf(input);
    path.push([time, ...dot]);
    record("move", time, ...dot);
    moved = true;
  }

  player.on("start", (time) => {
    ahead = path.filter(([at]) => at >= time);
    path = [...path.filter(([at]) => at < time), [time, ...dot]];
    record("play", time, ...dot);
  });
  player.on("stop", (time) => (path = path.concat(ahead.filter(([at]) => at > time))));
  player.media.addEventListener("seeked", () => {
    if (!player.playing) dot = path.findLast(([at]) => at <= player.time)?.slice(1) ?? dot;
  });

  if (bounded) {
    // A quick hand overshoots the pad. So a pointer that has the dot is followed beyond it, until playback stops.
    let held = false;
    player.on("stop", () => (held = false));
    addEventListener("pointermove", (event) => {
      held = player.playing && (held || pad.node.contains(event.target));
      if (held) moveTo(pad.valueAt(event), event);
    }, { signal: task.signal });
    pad.node.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      if (player.playing) return event.pointerType === "mouse" && player.pause();
      if (player.isEnd(player.time)) return;
      moveTo(pad.valueAt(event), event);
      player.play();
      held = true;
    });
  } else {
    addEventListener("wheel", (event) => {
      if (!player.playing || event.ctrlKey) return;
      event.preventDefault();
      moveTo([dot[0] - clamp(event.deltaY / WHEEL_NOTCH, -1, 1), 0], event);
    }, { passive: false, signal: task.signal });
  }

  task.onKey((event) => {
    const nudge = NUDGES[event.key];
    if (!nudge || event.target.matches("input")) return false;
    moveTo(dot.map((value, axis) => value + nudge[axis] * (bounded ? KEY_STEP : 1)), event);
    return true;
  });

  const bar = transport(task, () => pass.reached);

  function draw() {
    bar.draw();
    pad.node.classList.toggle("held", player.playing);
    pad.draw(path, dot, player.time);
  }

  function hint() {
    if (player.isEnd(player.time)) return "That was the whole clip.";
    if (player.playing) return bounded ? "Click or press Space to pause." : "Use the mouse wheel, or the up and down keys.";
    const action = bounded ? "Click the green dot" : "Press Space or Play";
    if (pass.repeating) return `${action} to rate again from here. The new rating replaces the old one.`;
    return `${action} to ${pass.reached ? "go on" : "start"}.`;
  }

  pass.begin();
  return {
    draw,
    state: () => ({ hint: hint(), done: pass.complete || (task.practice && moved) }),
    control: labelled(dimensions, pad.node),
    below: bar.node,
  };
}
