// Likert keys: listen, rate with the number keys, then replay and revise on a timeline.

import { TOUCH } from "../../common/device.js";
import { el, say, set } from "../../common/dom.js";
import { Pass } from "../task/pass.js";
import { transport } from "../task/transport.js";
import { PRESS_PLAY } from "../words.js";
import { Marks } from "./marks.js";
import { timeline } from "./timeline.js";

export function likert(task) {
  const { step, player } = task;
  const { levels, listen_first: listenFirst } = step.tool;
  const marks = new Marks(task);
  const listening = new Pass(task, "heard", step.heard_s);
  const rating = new Pass(task, "at", step.reached_s);
  const editor = timeline(task, marks, () => rating.open);
  const listen = step.has_video ? "Watch" : "Listen";

  function choose(level, input) {
    if (!rating.open || !player.ready || player.ended) return;
    const time = player.timeOf(input);
    if (level !== levelAt(time)) marks.perform("mark", time, level);
  }

  const levelAt = (time) => marks.before(time)?.[1] ?? 1;
  const buttons = levels.map((label, index) =>
    el("button", {
      class: "level",
      onpointerdown: (event) => event.button || choose(index + 1, event),
      onclick: (event) => event.detail || choose(index + 1, event), // by Enter
    }, el("kbd", {}, index + 1), el("span", {}, label)));

  task.onKey((event) => {
    // By place, because some keyboards need Shift for their digits.
    const level = Number(/^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1]);
    if (!(level >= 1 && level <= levels.length)) return false;
    if (!event.repeat) choose(level, event);
    return true;
  });

  // On a phone, the buttons of a long scale have no room for their labels.
  const chosen = el("strong");
  const ends = el("div", { class: "ends" }, el("span", {}, levels[0]), chosen, el("span", {}, levels.at(-1)));
  const phases = [listenFirst && listen, "Rate", "Revise"].filter(Boolean).map((name) => el("li", {}, name));
  const reached = () => (rating.open ? rating : listening).reached;
  const bar = transport(task, { history: marks, reached, lane: editor.node, buttons: editor.buttons });

  function draw() {
    bar.draw();
    editor.draw(rating.reached);
    const phase = phases.length - (rating.complete ? 1 : rating.open ? 2 : 3);
    phases.forEach((item, index) => set(item, { "aria-current": index === phase && "step" }));
    say(chosen, rating.open ? levels[levelAt(player.time) - 1] : "");
    buttons.forEach((button, index) => {
      button.disabled = !rating.open;
      set(button, { "aria-pressed": rating.open && levelAt(player.time) === index + 1 });
    });
  }

  function beginRating() {
    listening.end();
    rating.begin();
  }

  function state() {
    const paused = player.playing ? "" : ` ${PRESS_PLAY}.`;
    if (listening.open) {
      const hint = listening.complete ? "Now rate the same clip." : `${listen} once, without rating.${paused}`;
      return { hint, done: listening.complete || task.practice, label: "Start rating", advance: beginRating };
    }
    if (rating.complete) return { done: true, hint: "Check your rating. You can drag, add and remove points." };
    return { done: task.practice && marks.all.length > 0, hint: `${TOUCH ? "Tap" : "Press"} a number whenever the level changes.${paused}` };
  }

  if (listenFirst && !step.reached_s && !marks.actions.length) listening.begin();
  else rating.begin();
  return {
    draw,
    state,
    control: [el("ol", { class: "phases" }, phases), el("div", { class: levels.length > 5 ? "levels many" : "levels" }, buttons), ends],
    below: bar.node,
  };
}
