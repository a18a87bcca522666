// The time axis of a lane of marks. It can be zoomed, and then keeps the playhead in view.

import { el, show } from "../../common/dom.js";
import { clamp, clock } from "../../common/format.js";
import { iconButton } from "./buttons.js";

const NARROWEST_S = 5;
const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 10800, 21600];
const MOST_TICKS = 6;

export class Axis {
  #from = 0;
  #factor = 1;
  #followed = null;
  #drawn = null;

  /** Zooming keeps the time `focus()` in the middle. */
  constructor({ player, onKey }, focus = () => player.time) {
    this.player = player;
    const zoom = (by) => {
      this.#factor = clamp(this.#factor * by, 1, this.#largestFactor);
      this.#startAt(focus() - this.#span / 2);
    };
    this.buttons = [iconButton("out", "Zoom out", () => zoom(1 / 2)), iconButton("in", "Zoom in", () => zoom(2))];
    this.ticks = el("div", { class: "ticks", "aria-hidden": "true" });
    onKey((event) => {
      const by = { "+": 2, "=": 2, "-": 1 / 2 }[event.key];
      if (by) zoom(by);
      return by;
    });
  }

  /** Changes whenever another part of the clip comes into view. */
  get view() {
    return `${this.#from} ${this.#span}`;
  }

  /** The place of `time`, from 0 at the left edge to 100 at the right. */
  across(time) {
    return (100 * (time - this.#from)) / this.#span;
  }

  timeAt(across) {
    return this.#from + (across / 100) * this.#span;
  }

  shows(time) {
    return time >= this.#from && time <= this.#from + this.#span;
  }

  /** Put `node` at `time`. */
  place(node, time) {
    node.style.left = `${this.across(time)}%`;
    return node;
  }

  draw() {
    const { time } = this.player;
    if (time !== this.#followed && !this.shows(time)) this.#startAt(time - this.#span / 4);
    this.#followed = time;
    if (this.#drawn === this.view) return;
    this.#drawn = this.view;
    this.buttons[0].disabled = this.#factor === 1;
    this.buttons[1].disabled = this.#factor >= this.#largestFactor;
    const step = TICK_STEPS_S.find((seconds) => this.#span / seconds <= MOST_TICKS);
    const times = Array.from({ length: MOST_TICKS + 1 }, (_, index) => (Math.ceil(this.#from / step) + index) * step);
    show(this.ticks, times.filter((at) => this.shows(at)).map((at) => this.place(el("span", {}, clock(at)), at)));
  }

  get #span() {
    return this.player.duration / this.#factor;
  }

  get #largestFactor() {
    return Math.max(1, this.player.duration / NARROWEST_S);
  }

  #startAt(time) {
    this.#from = clamp(time, 0, this.player.duration - this.#span);
  }
}
