// The marks of AffectRank and Likert.

import { rounded } from "../outbox.js";
import { History } from "../task/history.js";

export class Marks extends History {
  #replayed = { version: -1 };

  constructor(task) {
    super(task);
    this.oneAtATime = task.step.tool.kind === "likert";
  }

  /** The marks that stand, as [time, first, second] in order of time. */
  get all() {
    if (this.#replayed.version !== this.version) this.#replayed = { version: this.version, marks: this.#replay() };
    return this.#replayed.marks;
  }

  /** The last mark at or before `time`. */
  before(time) {
    return this.all.findLast(([at]) => at <= rounded(time));
  }

  #replay() {
    const standing = new Map(); // for each time, its marks
    for (const [kind, time, first, second] of this.actions) {
      if (kind === "shift") {
        standing.delete(second);
        standing.set(time, [[time, first, 0]]);
      } else if (kind === "mark") {
        const earlier = this.oneAtATime ? [] : standing.get(time) ?? [];
        standing.set(time, [...earlier, [time, first, second]]);
      } else {
        standing.get(time)?.pop();
      }
    }
    return [...standing.values()].flat().sort(([a], [b]) => a - b);
  }
}
