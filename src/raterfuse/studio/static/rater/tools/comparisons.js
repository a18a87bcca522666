// Comparisons: which of two short excerpts is nearer to a third.

import { TOUCH } from "../../common/device.js";
import { el, say } from "../../common/dom.js";
import { History, undoControls } from "../task/history.js";

const NAMES = ["Reference", "A", "B"];
const BETWEEN_MS = 500;

export function comparisons(task) {
  const { step, player } = task;
  const { excerpt_s: excerptS, dimensions } = step.tool;
  const answers = new History(task);
  const undoing = undoControls(task, answers);
  const seen = new Set();
  let open = []; // the numbers of the unanswered questions
  let asked = null; // the version of `answers` that `open` goes with
  let current = null; // the excerpt that is playing, by its place in NAMES
  let queue = [];
  let timer;

  const startOf = (excerpt) => step.questions[open[0]][excerpt];

  /** After an answer, an undo or a redo, another question is up. */
  function catchUp() {
    if (asked === answers.version) return;
    asked = answers.version;
    const answered = new Set(answers.actions.map(([, , number]) => number));
    open = step.questions.map((_, number) => number).filter((number) => !answered.has(number));
    seen.clear();
    stop();
  }

  function play(...excerpts) {
    catchUp();
    stop();
    if (!open.length || !player.ready || !excerpts.length) return;
    player.seek(startOf(excerpts[0]));
    [current, ...queue] = excerpts;
    player.play();
  }

  function stop() {
    clearTimeout(timer);
    [current, queue] = [null, []];
    player.pause();
  }

  function stopAtItsEnd() {
    if (current === null) return player.playing && player.pause(); // started by a media key
    if (player.time < startOf(current) + excerptS && !player.ended) return player.playing || stop();
    seen.add(current);
    current = null;
    player.pause();
    timer = setTimeout(() => play(...queue), BETWEEN_MS);
  }

  function answer(option) {
    catchUp();
    if (seen.size === NAMES.length) answers.perform("answer", startOf(0), open[0], option);
  }

  player.on("progress", stopAtItsEnd);
  task.signal.addEventListener("abort", stop);
  task.onKey((event) => {
    const action = { " ": () => play(0, 1, 2), a: () => answer(0), b: () => answer(1) }[event.key.toLowerCase()];
    if (!event.repeat) action?.();
    return action;
  });

  const counter = el("p", { class: "eyebrow" });
  const all = el("button", { onclick: () => play(0, 1, 2) }, "Play all three");
  const excerpts = NAMES.map((name, excerpt) => el("button", { class: "excerpt", "aria-label": `Play ${name}`, onclick: () => play(excerpt) }, name));
  const choices = [0, 1].map((option) => el("button", { class: "primary", onclick: () => answer(option) }, `${NAMES[option + 1]} is nearer`));
  const cover = el("span", { class: "cover" });

  function draw() {
    catchUp();
    undoing.draw();
    stopAtItsEnd();
    const total = step.questions.length;
    say(counter, `Question ${Math.min(total, total - open.length + 1)} of ${total}`);
    // Between excerpts the picture is hidden: a still frame would favour the last one.
    say(cover, NAMES[current] ?? (step.has_video && !queue.length ? "The excerpts appear here." : ""));
    cover.classList.toggle("lifted", current !== null && !player.buffering);
    cover.classList.toggle("resting", current === null);
    excerpts.forEach((button, excerpt) => {
      button.classList.toggle("playing", current === excerpt);
      button.classList.toggle("seen", seen.has(excerpt));
    });
    for (const button of [all, ...excerpts]) button.disabled = !open.length || !player.ready;
    for (const button of choices) button.disabled = seen.size < NAMES.length;
  }

  function state() {
    catchUp();
    const done = !open.length || (task.practice && open.length < step.questions.length);
    if (!open.length) return { done, hint: "You have answered every question about this clip." };
    if (seen.size === NAMES.length) return { done, hint: "Choose A or B, or replay an excerpt." };
    return { done, hint: current === null && !queue.length ? `${TOUCH ? "Play" : "Press Space to play"} all three excerpts.` : "Take in all three before you choose." };
  }

  return {
    draw,
    state,
    cover,
    below: el("div", { class: "buttons" }, undoing.nodes),
    control: el("div", { class: "question" },
      counter,
      el("h2", {}, `Which is nearer to the reference in ${dimensions[0].name}?`),
      el("div", { class: "pairs" }, all, excerpts, choices)),
  };
}
