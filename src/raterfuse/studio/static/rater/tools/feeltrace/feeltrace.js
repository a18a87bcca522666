// FeelTrace: a dot that the rater keeps where the feeling is. Every move is recorded.

import { TOUCH } from "../../../common/device.js";
import { transport } from "../../task/transport.js";
import { PRESS_PLAY } from "../../words.js";
import { labelled } from "../plane.js";
import { Dot } from "./dot.js";
import { finger } from "./finger.js";
import { pointer, wheel } from "./mouse.js";
import { disc, strip } from "./pads.js";
import { stick } from "./stick.js";
import { Trace } from "./trace.js";

const NUDGES = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] };
const KEY_STEP = 0.05; // on a bounded pad

export function feeltrace(task) {
  const { step, player } = task;
  const { dimensions, bounded } = step.tool;
  const trace = new Trace(task);
  const dot = new Dot(task, trace);
  const pad = dimensions.length === 1 ? strip(bounded) : disc();
  const bar = transport(task, { history: trace, reached: () => trace.reached });

  (bounded ? pointer : wheel)(task, pad, dot);
  finger(task, pad, dot);
  const pollStick = stick(task, dot);
  task.onKey((event) => {
    const nudge = NUDGES[event.key];
    if (!nudge || event.target.matches("input") || (dimensions.length === 1 && !nudge[0])) return false;
    dot.moveBy(nudge.map((part) => part * (bounded ? KEY_STEP : 1)), "keys", event);
    return true;
  });

  function draw() {
    pollStick();
    bar.draw();
    pad.node.classList.toggle("held", dot.rating);
    pad.node.classList.toggle("retracing", dot.retracing);
    pad.draw(trace, dot.value, player.time);
  }

  function hint() {
    const take = bounded ? `${TOUCH ? "Touch" : "Click"} the dot` : "Move the dot";
    if (player.ended) return "That was the whole clip.";
    if (dot.retracing) return `${player.playing ? "This is your rating" : "Play keeps your rating"}. ${take} to rate anew.`;
    if (!player.playing) return `${bounded ? take : PRESS_PLAY} to ${trace.reached ? "go on" : "start"}.`;
    if (TOUCH) return bounded ? "Keep the dot where the feeling is." : "Slide up or down on the pad.";
    if (!bounded) return "Use the mouse wheel, or the up and down keys.";
    if (!dot.holder) return "The dot is resting. Point at it to move it.";
    return dot.holder === "mouse" ? "Click or press Space to pause." : "Press Space to pause.";
  }

  function state() {
    const complete = player.isEnd(trace.reached);
    if (complete && player.ended && trace.still) {
      return { done: true, label: "Yes, finish", hint: "The dot never moved. Did you mean that?" };
    }
    return { hint: hint(), done: complete || (task.practice && !trace.still) };
  }

  player.seek(trace.reached);
  return { draw, state, control: labelled(dimensions, pad.node), below: bar.node };
}
