// One way through a clip from start to end. The rater may go back, but not skip ahead.

export class Pass {
  /** Progress is recorded as events of `kind`, and resumes at `reached`. In practice any seek is allowed. */
  constructor({ player, record, practice }, kind, reached) {
    Object.assign(this, { player, reached, free: practice, open: false });
    for (const type of ["progress", "stop"]) {
      player.on(type, (time) => {
        if (!this.open) return;
        this.reached = Math.max(this.reached, time);
        record(kind, time);
      });
    }
  }

  begin() {
    this.open = true;
    this.player.furthest = () => (this.free ? Infinity : this.reached);
    this.player.seek(this.reached);
  }

  end() {
    this.player.pause();
    this.open = false;
  }

  get complete() {
    return this.player.isEnd(this.reached);
  }

  /** Whether the playhead is in a stretch that was played before. */
  get repeating() {
    return this.player.time < this.reached - 0.3;
  }
}
