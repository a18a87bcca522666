// A FeelTrace rating: stretches `{points, end_s}`, each from a start to a pause. A later one replaces what it
// covers. Points are [time, first, second].

import { rounded } from "../../outbox.js";
import { History } from "../../task/history.js";

export class Trace extends History {
  open = null; // the stretch that is being rated

  /** How far the clip has been rated. */
  get reached() {
    return this.actions.reduce((furthest, stretch) => Math.max(furthest, stretch.end_s), 0);
  }

  /** Whether the dot has stayed in the middle throughout. */
  get still() {
    return this.actions.every(({ points }) => points.every(([, up, right]) => !up && !right));
  }

  valueAt(time) {
    time = Math.min(time, this.reached);
    const begun = this.actions.filter(({ points, end_s }) => points[0][0] <= time && points[0][0] < end_s);
    const stretch = begun.findLast((one) => one === this.open || time <= one.end_s) ?? begun.at(-1);
    return stretch ? lastBefore(stretch.points, time).slice(1) : [0, 0];
  }

  begin(time, value) {
    const point = [time, ...value].map(rounded);
    this.record("play", ...point);
    this.push((this.open = { points: [point], end_s: point[0] }));
  }

  move(time, value) {
    const point = [Math.max(time, this.open.points.at(-1)[0]), ...value].map(rounded);
    this.record("move", ...point);
    this.open.points.push(point);
    this.open.end_s = Math.max(this.open.end_s, point[0]);
  }

  advance(time) {
    this.record("at", time);
    this.open.end_s = Math.max(this.open.end_s, rounded(time));
  }

  /** Take back the open stretch's moves from `time` on, and return the value before them. */
  drop(time) {
    this.record("drop", time);
    this.open.points = this.open.points.filter(([at], index) => !index || at < rounded(time));
    return this.open.points.at(-1).slice(1);
  }

  undo() {
    this.player.pause();
    super.undo();
    this.player.seek(this.undone.at(-1).points[0][0]);
  }

  redo() {
    this.player.pause();
    super.redo();
    this.player.seek(this.actions.at(-1).end_s);
  }
}

function lastBefore(points, time) {
  let [low, high] = [0, points.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (points[middle][0] <= time) low = middle;
    else high = middle;
  }
  return points[low];
}
