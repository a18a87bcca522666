// The viewer of one clip, drawn by plotly: `new ClipViewer(element).show(clip)`, with a clip from viewer.encode().
// It is a classic script, because browsers refuse modules on a page that is opened from disk.
"use strict";

window.ClipViewer = (() => {
  const { MARGIN, Traces, clamp, figure, save } = window.ClipTraces;
  const REACH_PX = 16; // how near the pointer must be to a line to name it
  const HELP =
    "Point at a line to name it. Click to choose it and go to that moment. Drag to zoom. " +
    "Keys: ← → time, ↑ ↓ rater, space play, + − 0 zoom, Esc let go.";

  function el(tag, properties = {}, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  const button = (text, title, onclick) => el("button", { type: "button", title, onclick }, text);

  /** The recording, and a way to pick it by hand where the page has been moved away from it. */
  class Player {
    constructor(onTime) {
      this.media = el("video", { controls: true, playsInline: true, preload: "metadata" });
      const picker = el("input", { type: "file", onchange: () => picker.files[0] && this.load(URL.createObjectURL(picker.files[0])) });
      this.trouble = el("label", { className: "viewer-note" }, "The recording has moved, or this browser cannot play it. Choose a file: ", picker);
      this.element = el("div", { className: "viewer-player" }, this.media, this.trouble);
      const follow = () => {
        if (this.media.paused) return;
        onTime(this.media.currentTime);
        requestAnimationFrame(follow);
      };
      this.media.onplay = follow;
      this.media.onseeking = () => this.media.currentTime === this.sought || onTime(this.media.currentTime);
      this.media.onloadedmetadata = () => this.media.classList.toggle("has-picture", this.media.videoWidth > 0);
      this.media.onerror = () => ([this.media.hidden, this.trouble.hidden] = [true, false]);
    }

    load(url) {
      [this.element.hidden, this.media.hidden, this.trouble.hidden] = [!url, false, true];
      if (url) this.media.src = url;
      else this.media.removeAttribute("src");
      this.media.load();
    }

    seek(time) {
      this.media.currentTime = Math.max(time, 0);
      this.sought = this.media.currentTime; // earlier than `time` where the ratings outlast the recording
    }

    toggle() {
      if (this.element.hidden) return;
      if (this.media.paused) this.media.play().catch(() => {}); // `onerror` has told the reader
      else this.media.pause();
    }
  }

  return class ClipViewer {
    constructor(element) {
      this.plot = el("div", { className: "viewer-plot" });
      this.veil = el("div", { className: "viewer-veil", hidden: true });
      this.front = this.veil.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
      this.shades = el("div");
      this.playhead = el("div", { className: "viewer-playhead" });
      this.tip = el("div", { className: "viewer-tip", hidden: true });
      this.stage = el("div", { className: "viewer-stage", tabIndex: 0, role: "application", ariaLabel: `Ratings over time. ${HELP}` },
        this.plot, this.veil, this.shades, this.playhead, this.tip);
      this.note = el("p", { className: "viewer-note" });
      this.readout = el("p", { className: "viewer-readout", role: "status" });
      this.legend = el("div", { className: "viewer-legend", role: "group", ariaLabel: "Raters" });
      this.aligned = el("input", { type: "checkbox", onchange: () => this.draw() });
      this.switch = el("label", { title: "Without each rater's lag, and with inverted raters turned over" }, this.aligned, " Aligned ratings");
      this.player = new Player((time) => this.follow(time));
      this.tools = el("div", { className: "viewer-tools" },
        button("+", "Zoom in", () => this.zoom(0.5)), button("−", "Zoom out", () => this.zoom(2)),
        button("Whole clip", "Show the whole clip", () => this.setRange(this.traces.whole)),
        button("Save SVG", "Save this picture", () => save(this.traces, this.lines, this.range)), this.switch);
      element.classList.add("viewer");
      element.append(this.tools, this.note, this.stage, this.readout, this.player.element, this.legend,
        el("p", { className: "viewer-note" }, HELP));

      this.stage.onpointermove = (event) => event.buttons || this.point(event);
      this.stage.onpointerleave = () => this.highlight();
      this.stage.onkeydown = (event) => this.press(event);
      this.stage.addEventListener("pointerdown", (down) => {
        // While the button is down plotly covers the page, so the release does not reach the stage.
        const release = (up) => Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 6 && this.click(down);
        if (!down.button) document.addEventListener("pointerup", release, { once: true, capture: true });
      }, true);
      new ResizeObserver(() => this.traces && this.size !== this.drawnSize && this.draw()).observe(this.stage);
    }

    /** Show a clip. New data for the clip on show keep the zoom, the chosen rater and the playback. */
    show(clip) {
      const before = this.traces;
      const same = before?.clip.name === clip.name && before.clip.label === clip.label;
      this.traces = new Traces(clip);
      if (!same || String(this.range) === String(before.whole)) this.range = this.traces.whole;
      if (!same) this.time = clip.start_s;
      if (!same || before.clip.recording !== clip.recording) this.player.load(clip.recording);
      this.switch.hidden = !clip.layers.aligned;
      this.note.textContent = clip.note;
      return this.draw();
    }

    /** Choose a rater by name and go to a time in seconds. Either may be left out. */
    goTo(rater, time) {
      if (rater != null) this.chosen = `rater ${rater}`;
      this.seek(time ?? this.time);
    }

    get size() {
      return `${this.stage.clientWidth} x ${this.stage.clientHeight}`;
    }

    get widthPx() {
      return Math.max(this.stage.clientWidth - MARGIN.l - MARGIN.r, 50);
    }

    async draw() {
      this.lines = this.traces.lines(this.aligned.checked && !this.switch.hidden);
      this.listLines();
      this.drawnSize = this.size; // after the list, which may bring a scroll bar
      const { data, layout } = figure(this.traces, this.lines, this.range, this.widthPx);
      const isFirst = !this.plot.data;
      const size = { width: this.stage.clientWidth || 600, height: this.stage.clientHeight || 300 };
      const drawn = Plotly.react(this.plot, data, { ...layout, ...size }, { displayModeBar: false, showTips: false, doubleClick: false });
      if (isFirst) this.plot.on("plotly_relayout", () => this.setRange(this.plot.layout.xaxis.range));
      await drawn;
      this.highlight();
    }

    listLines() {
      const key = JSON.stringify([this.traces.clip.raters, this.traces.clip.lines, !this.traces.clip.layers.band]);
      if (key === this.listed) return; // a list that is built again loses the keyboard's focus
      this.listed = key;
      this.entries = this.lines.map(({ index, name, colour, dash, marks }) => {
        const swatch = el("i");
        const period = dash.length ? `${colour} 0 ${1.5 * dash[0]}px, transparent 0 ${1.5 * (dash[0] + dash[1])}px` : `${colour} 0 1px`;
        swatch.style.background = `repeating-linear-gradient(90deg, ${period})`;
        const entry = el("button", { type: "button" }, swatch, el("bdi", {}, name), ...marks.map((mark) => el("em", {}, mark)), el("span"));
        entry.onclick = () => this.choose(this.chosen === this.lines[index].id ? null : this.lines[index]);
        entry.onpointerenter = () => this.highlight(this.lines[index]);
        entry.onpointerleave = () => this.highlight();
        return entry;
      });
      const rank = (line) => (line.isRater ? (line.marks.length ? 1 : 2) : 0);
      this.legend.replaceChildren(...this.lines.toSorted((a, b) => rank(a) - rank(b)).map((line) => this.entries[line.index]));
      if (this.traces.clip.layers.band) this.legend.firstChild.after(el("span", { className: "viewer-band" }, "90% band"));
    }

    xOf = (time) => MARGIN.l + (this.widthPx * (time - this.range[0])) / (this.range[1] - this.range[0]);

    yOf(value) {
      const [low, high] = this.traces.levels;
      return MARGIN.t + ((this.stage.clientHeight - MARGIN.t - MARGIN.b) * (high - value)) / (high - low);
    }

    /** The time under the pointer, and the line that is nearest to it, if one is within reach. */
    under({ clientX, clientY }) {
      const box = this.stage.getBoundingClientRect();
      const share = clamp((clientX - box.left - MARGIN.l) / this.widthPx, 0, 1);
      const time = this.range[0] + share * (this.range[1] - this.range[0]);
      const [zero, one] = [this.yOf(0), this.yOf(1)];
      let [line, nearest] = [null, REACH_PX];
      for (const each of this.lines) {
        const distance = Math.abs(zero + (one - zero) * this.traces.heightAt(each, time) - (clientY - box.top));
        if (distance < nearest) [line, nearest] = [each, distance];
      }
      return { line, time };
    }

    point(event) {
      const { line, time } = this.under(event);
      this.highlight(line ?? undefined);
      if (!line) return;
      const [x, y] = [this.xOf(time), this.yOf(this.traces.heightAt(line, time))];
      const onLeft = x > this.stage.clientWidth / 2;
      Object.assign(this.tip, { hidden: false, textContent: this.describe(line, time) });
      Object.assign(this.tip.style, { top: `${y}px`, left: onLeft ? "" : `${x + 12}px`, right: onLeft ? `${this.stage.clientWidth - x + 12}px` : "" });
    }

    click(event) {
      const { line, time } = this.under(event);
      this.chosen = line?.id;
      this.stage.focus({ preventScroll: true });
      this.seek(time);
    }

    press(event) {
      const [from, to] = this.range;
      const stride = Math.max((to - from) / 200, 1 / this.traces.clip.rate_hz) * (event.shiftKey ? 10 : 1);
      const action = {
        ArrowLeft: () => this.seek(this.time - stride),
        ArrowRight: () => this.seek(this.time + stride),
        ArrowUp: () => this.chooseNext(1),
        ArrowDown: () => this.chooseNext(-1),
        Home: () => this.seek(-Infinity),
        End: () => this.seek(Infinity),
        Escape: () => this.choose(null),
        " ": () => this.player.toggle(),
        "+": () => this.zoom(0.5),
        "=": () => this.zoom(0.5),
        "-": () => this.zoom(2),
        0: () => this.setRange(this.traces.whole),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }

    choose(line) {
      this.chosen = line?.id;
      this.highlight();
    }

    /** Choose the line just above (1) or below (-1) the chosen one, at the playhead. */
    chooseNext(direction) {
      const height = (line) => this.traces.heightAt(line, this.time);
      const present = this.lines.filter((line) => !Number.isNaN(height(line))).sort((a, b) => direction * (height(a) - height(b) || a.index - b.index));
      this.choose(present[(present.findIndex((line) => line.id === this.chosen) + 1) % present.length]);
    }

    seek(time) {
      this.player.seek(clamp(time, ...this.traces.whole));
      this.follow(time);
      this.highlight();
    }

    /** Move the playhead, and turn the page once it leaves a zoomed view. */
    follow(time) {
      this.time = clamp(time, ...this.traces.whole);
      const [from, to] = this.range;
      if (this.time < from || this.time > to) this.setRange([this.time - 0.1 * (to - from), this.time + 0.9 * (to - from)]);
      this.showValues();
    }

    zoom(factor) {
      const [from, to] = this.range;
      const centre = this.time > from && this.time < to ? this.time : (from + to) / 2;
      const half = ((to - from) * factor) / 2;
      this.setRange([centre - half, centre + half]);
    }

    setRange([from, to]) {
      const [start, end] = this.traces.whole;
      const length = Math.max(to - from, 2 / this.traces.clip.rate_hz);
      const first = clamp(from, start, end - length);
      this.range = length >= end - start ? this.traces.whole : [first, first + length];
      this.draw();
    }

    describe(line, time) {
      const value = this.traces.valueAt(line, time);
      const marks = line.marks.length ? ` (${line.marks.join(", ")})` : "";
      return `${line.name}${marks}: ${Number.isNaN(value) ? "no value" : this.traces.text(value)} at ${time.toFixed(1)} s`;
    }

    /** Bring out one line: the one that is pointed at, or else the chosen one. */
    highlight(line = this.lines?.find((each) => each.id === this.chosen)) {
      if (!this.lines) return;
      this.tip.hidden = true;
      // Copies over a veil, because restyling the plot would paint every rater again at each move of the pointer.
      const drawn = this.plot.querySelectorAll(".scatterlayer .trace");
      const inFront = line ? [...this.lines.filter((each) => each.gold && each !== line), line] : [];
      this.front.replaceChildren(...inFront.flatMap(({ index }) => drawn[index]?.cloneNode(true) ?? []));
      this.veil.hidden = !line;
      this.entries.forEach((entry, index) => (entry.ariaPressed = this.lines[index].id === this.chosen));
      this.shades.replaceChildren(...(line?.idle ?? []).map((stretch) => {
        const [left, right] = stretch.map((end) => this.xOf(clamp(end, ...this.range)));
        const shade = el("div", { className: "viewer-idle" });
        Object.assign(shade.style, { left: `${left}px`, width: `${right - left}px` });
        return shade;
      }));
      this.showValues();
    }

    /** Put the playhead in its place, and every line's value there beside its name. */
    showValues() {
      const { time, traces } = this;
      this.playhead.hidden = time < this.range[0] || time > this.range[1];
      this.playhead.style.transform = `translateX(${this.xOf(time)}px)`;
      const write = (node, text) => node.textContent === text || (node.textContent = text);
      this.lines.forEach((line) => write(this.entries[line.index].lastChild, traces.text(traces.valueAt(line, time))));
      const chosen = this.lines.find((line) => line.id === this.chosen);
      this.readout.ariaLive = this.player.media.paused ? "polite" : "off";
      write(this.readout, chosen ? this.describe(chosen, time) : `Values at ${time.toFixed(1)} s`);
    }
  };
})();
