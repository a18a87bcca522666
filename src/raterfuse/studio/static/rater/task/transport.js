// Play, pause, undo, and the bar by which the rater seeks.

import { el, say } from "../../common/dom.js";
import { clock, fineClock } from "../../common/format.js";
import { iconButton, relabel } from "./buttons.js";
import { undoControls } from "./history.js";

const BACK_S = 5;

/** `reached()` says how far the clip has been played. A tool's `lane` goes above the bar, its `buttons` below. */
export function transport(task, { history, reached, lane, buttons }) {
  const { step, player } = task;
  const play = iconButton("play", "Play", () => player.toggle());
  const back = iconButton("back", `Back ${BACK_S} s`, () => player.seek(player.time - BACK_S));
  const again = iconButton("again", step.has_video ? "Watch again" : "Listen again", () => {
    player.seek(0);
    player.play();
    player.stopAt = reached(); // what follows has yet to be rated
  });
  const undoing = undoControls(task, history);
  const time = el("span", { class: "time muted" });
  const bar = el("input", {
    type: "range", min: 0, step: "any", value: 0, "aria-label": "Position in the clip",
    oninput: () => {
      player.seek(bar.valueAsNumber);
      drawn = null; // the thumb returns if the seek was cut short
    },
    onpointerup: () => bar.blur(), // hands the arrow keys back to the tool
  });
  let drawn = null;

  // Space never presses the focused button, or it would repeat the rater's last click. Enter does.
  task.onKey((event) => {
    if (event.code !== "Space") return false;
    if (!event.repeat) player.toggle();
    return true;
  });
  addEventListener("keyup", (event) => event.code === "Space" && event.preventDefault(), { signal: task.signal });

  function draw() {
    undoing.draw();
    relabel(play, ...(player.playing ? ["pause", "Pause"] : ["play", "Play"]));
    play.disabled = !player.ready || (!player.playing && player.ended);
    again.disabled = !player.ready || !reached();
    const picture = [player.time, player.duration, reached()].join();
    if (picture === drawn) return;
    drawn = picture;
    say(time, `${fineClock(player.time)} / ${clock(player.duration)}`);
    bar.max = player.duration;
    bar.value = player.time;
    bar.style.setProperty("--reached", `${(100 * Math.max(reached(), player.time)) / player.duration}%`);
  }

  const row = el("div", { class: "buttons" }, play, back, again, undoing.nodes, buttons);
  return { draw, node: el("div", { class: "transport" }, lane, bar, time, row) };
}
