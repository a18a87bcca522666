// The marks of AffectRank and Likert, as [time, first, second] in order of time. The server replays the
// recorded events by the same rules.

import { rounded } from "../outbox.js";

export class Marks {
  version = 0;

  constructor({ step, record }) {
    this.all = step.marks;
    this.record = record;
    this.oneAtATime = step.tool.kind === "likert";
  }

  /** The last mark at or before `time`. */
  before(time) {
    return this.all.findLast(([at]) => at <= rounded(time));
  }

  add(time, first, second = 0) {
    const mark = [rounded(time), first, second];
    if (this.oneAtATime) this.all = this.all.filter(([at]) => at !== mark[0]);
    this.all.splice(this.all.findLastIndex(([at]) => at <= mark[0]) + 1, 0, mark);
    this.record("mark", ...mark);
    this.version++;
    return mark;
  }

  /** Remove the latest mark at the time of `mark`. */
  erase([time]) {
    const index = this.all.findLastIndex(([at]) => at === time);
    if (index < 0) return;
    this.all.splice(index, 1);
    this.record("erase", time);
    this.version++;
  }
}
