// The dot, and when it rates. In a part that was rated before, it retraces that rating and records nothing,
// until the rater takes hold of it. Anywhere else, playing is rating.

const SLACK_S = 0.05;

export class Dot {
  holder = null; // what moves the dot now: "mouse", "finger", "keys", "stick", or nothing
  #value = null; // null while it retraces

  constructor({ step, player, practice }, trace) {
    const { bounded, dimensions } = step.tool;
    Object.assign(this, { player, trace, practice, bounded, flat: dimensions.length === 1 });
    player.furthest = () => (practice ? Infinity : trace.reached);
    player.on("start", (time) => {
      if (this.retracing) player.stopAt = trace.reached; // what follows has yet to be rated
      else this.#beginStretch(time);
    });
    player.on("progress", (time) => this.rating && trace.advance(time));
    player.on("stop", (time) => {
      if (this.rating) trace.advance(time);
      trace.open = null;
      if (this.holder === "mouse") this.holder = null;
    });
    player.on("seek", () => (this.holder = this.#value = null));
  }

  /** [up, right] */
  get value() {
    return this.#value ?? this.trace.valueAt(this.player.time);
  }

  get rating() {
    return this.trace.open !== null;
  }

  /** The time that was recorded with the latest move. */
  get movedAt() {
    return this.trace.open?.points.at(-1)[0] ?? this.player.time;
  }

  get retracing() {
    return !this.#value && this.player.time < this.trace.reached - SLACK_S;
  }

  /** `input` is the event that asked for the move, if there is one. */
  moveTo([up, right], holder, input) {
    if (this.flat) right = 0;
    const shrink = this.bounded ? Math.max(1, Math.hypot(up, right)) : 1;
    this.#value = [up / shrink, right / shrink];
    this.holder = holder;
    if (this.rating) this.trace.move(this.player.timeOf(input), this.#value);
    else if (this.player.playing) this.#beginStretch(this.player.timeOf(input));
  }

  moveBy([up, right], holder, input) {
    this.moveTo([this.value[0] + up, this.value[1] + right], holder, input);
  }

  /** The moves from `time` on were not meant: the dot returns to where it was, and stays there. */
  takeBack(time) {
    this.#value = this.trace.drop(time);
    this.holder = null;
  }

  #beginStretch(time) {
    this.#value = this.value;
    this.player.stopAt = Infinity;
    // The media can creep on after a pause, which must leave no gap.
    this.trace.begin(this.practice ? time : Math.min(time, this.trace.reached), this.#value);
  }
}
