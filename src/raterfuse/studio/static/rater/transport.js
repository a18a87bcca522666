// Play, pause, and the bar by which the rater seeks.

import { el, say } from "../common/dom.js";
import { clock } from "../common/format.js";

const BACK_S = 5;

/** `lane` is drawn above the bar, on the same time axis. */
export function transport({ player, onKey }, reached, lane) {
  const play = el("button", { class: "play", onclick: () => player.toggle() });
  const back = el("button", { onclick: () => player.seek(player.time - BACK_S) }, `Back ${BACK_S} s`);
  const time = el("span", { class: "time muted" });
  const bar = el("input", {
    type: "range", min: 0, step: "any", value: 0, "aria-label": "Position in the clip",
    oninput: () => {
      player.seek(bar.valueAsNumber);
      drawnAt = null; // the thumb returns if the seek was cut short
    },
    onpointerup: () => bar.blur(), // hands the arrow keys back to the tool
  });
  let drawnAt = null;

  // Space never presses the focused button, or it would repeat the rater's last click. Enter does.
  onKey((event) => {
    if (event.code !== "Space") return false;
    if (!event.repeat) player.toggle();
    return true;
  });

  function draw() {
    say(play, player.playing ? "Pause" : "Play");
    play.disabled = !player.ready || (!player.playing && player.isEnd(player.time));
    if (!player.ready || drawnAt === player.time) return;
    drawnAt = player.time;
    say(time, `${clock(player.time)} / ${clock(player.duration)}`);
    bar.max = player.duration;
    bar.value = player.time;
    bar.style.setProperty("--reached", `${(100 * Math.max(reached(), player.time)) / player.duration}%`);
  }

  return { draw, node: el("div", { class: "transport" }, lane, play, back, bar, time) };
}
