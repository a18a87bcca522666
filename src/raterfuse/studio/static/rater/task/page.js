// The page of one step: the media beside the tool, and the way on.
//
// A tool is a function of the task below. It returns `control`, shown beside the media, `below`, shown
// under both, `draw()`, called for every frame, and `state()`, which gives `{hint, done, label, advance}`:
// what to tell the rater, whether they may go on, and a next pass if there is one before the next step.

import { el, say, svg } from "../../common/dom.js";
import { affectrank } from "../tools/affectrank.js";
import { comparisons } from "../tools/comparisons.js";
import { feeltrace } from "../tools/feeltrace/feeltrace.js";
import { likert } from "../tools/likert.js";
import { axes, howTo, paragraphs, partName } from "../words.js";
import { Player } from "./player.js";

const TOOLS = { affectrank, comparisons, feeltrace, likert };
const SPEAKER = "M8 24v16h11l15 12V12L19 24zM42 23a13 13 0 0 1 0 18M49 16a23 23 0 0 1 0 32";

export function taskPage(step, record, onDone, signal) {
  const player = new Player(step, signal);
  const practice = step.role === "practice";
  const task = { step, player, record, signal, practice, onKey: (handle) => onKey(handle, signal) };
  const tool = TOOLS[step.tool.kind](task);

  const hint = el("p", { class: "hint", "aria-live": "polite" });
  const overlay = el("span", { class: "overlay" });
  const next = el("button", { class: "primary", id: "next", onclick: goOn });
  const screen = el("div", { class: "screen" }, player.media, !step.has_video && speaker(), tool.cover, overlay);

  function goOn() {
    const { done, advance } = tool.state();
    if (!done) return; // the second half of a double click can come before the button is disabled
    if (advance) return advance();
    player.pause();
    record("done", player.time);
    onDone();
  }

  function everyFrame() {
    if (signal.aborted) return;
    player.stopIfDue();
    tool.draw();
    const state = tool.state();
    say(hint, state.hint);
    say(next, state.label ?? (practice ? "I am ready to begin" : "Finish this clip"));
    next.disabled = !state.done;
    say(overlay, player.failed ? "The clip cannot be loaded. Trying again…" : player.buffering ? "Loading…" : "");
    screen.classList.toggle("playing", player.playing);
    requestAnimationFrame(everyFrame);
  }

  keepScreenOn(player);
  everyFrame();
  return [
    el("section", { class: `task ${step.tool.kind} ${step.has_video ? "video" : "audio"}` },
      el("div", { class: "heading" }, el("h1", { tabindex: -1 }, partName(step.tool)), el("span", { class: "eyebrow" }, place(step))),
      el("div", { class: "card stage" }, screen, el("div", { class: "control" }, tool.control), el("div", { class: "below" }, tool.below)),
      el("div", { class: "onward" }, hint, next)),
    el("details", {}, el("summary", {}, "How it works"), paragraphs(step.tool.instructions), axes(step.tool), howTo(step)),
  ];
}

/** `handle(event)` returns true for a key that it used. Shortcuts of the browser are left alone. */
function onKey(handle, signal) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (handle(event)) event.preventDefault();
  }, { signal });
}

/** A phone that is not touched locks its screen, which would pause the clip. */
function keepScreenOn(player) {
  let lock;
  player.on("start", () => (lock = navigator.wakeLock?.request("screen").catch(() => null)));
  player.on("stop", async () => (await lock)?.release());
}

function place({ role, clip, clips, at_most: atMost }) {
  return { practice: "Practice", calibration: "Warm-up" }[role] ?? `Clip ${clip} of ${atMost ? "up to " : ""}${clips}`;
}

function speaker() {
  return svg("svg", { class: "speaker", viewBox: "0 0 64 64", role: "img", "aria-label": "Sound only" }, svg("path", { d: SPEAKER }));
}
