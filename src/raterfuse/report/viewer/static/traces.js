// A clip's numbers, and the plotly figure that is made of them. viewer.js puts them on the page.
"use strict";

window.ClipTraces = (() => {
  const GAP = 65535;
  const MARGIN = { l: 46, r: 10, t: 8, b: 40 };
  const FEW_RATERS = 12;

  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const asText = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;"); // plotly reads tags

  /** The rows of a layer, with NaN in the gaps. */
  function unpack({ low, step, base64 }, samples) {
    const bytes = atob(base64);
    const values = new Float64Array(bytes.length / 2);
    for (let i = 0; i < values.length; i++) {
      const code = bytes.charCodeAt(2 * i) | (bytes.charCodeAt(2 * i + 1) << 8);
      values[i] = code === GAP ? NaN : low + code * step;
    }
    return Array.from({ length: values.length / samples }, (_, row) => values.subarray(row * samples, (row + 1) * samples));
  }

  /** Of each `stride` samples from `first` to `last`, the lowest and the highest, so that no peak is lost. */
  function extremes(row, first, last, stride) {
    const kept = [];
    for (let start = first; start <= last; start += stride) {
      let [lowest, highest] = [start, start];
      for (let i = start + 1; i < start + stride && i <= last; i++) {
        if (row[i] < row[lowest] || Number.isNaN(row[lowest])) lowest = i;
        if (row[i] > row[highest] || Number.isNaN(row[highest])) highest = i;
      }
      kept.push(Math.min(lowest, highest));
      if (lowest !== highest) kept.push(Math.max(lowest, highest));
    }
    return kept;
  }

  /** A clip's numbers: its clock, and a list of lines that each have a name, a colour and values. */
  class Traces {
    constructor(clip) {
      this.clip = clip;
      this.unpacked = {};
      this.whole = [clip.start_s, this.timeOf(clip.samples)];
      const ends = Object.values(clip.layers).filter(({ empty }) => !empty);
      const values = [...(clip.scale ?? []), ...ends.flatMap(({ low, step }) => [low, low + step * (GAP - 1)])];
      const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
      const span = high - low || Math.max(1, Math.abs(high));
      const margin = 0.04 * span + (clip.offsets?.at(-1) ?? 0);
      this.levels = [low - margin, high + margin];
      this.digits = clamp(2 - Math.floor(Math.log10(span)), 0, 12);
    }

    rows = (layer) => (this.unpacked[layer] ??= unpack(this.clip.layers[layer], this.clip.samples));
    timeOf = (sample) => this.clip.start_s + sample / this.clip.rate_hz;
    placeOf = (time) => (time - this.clip.start_s) * this.clip.rate_hz;

    lines(aligned) {
      const { raters, lines, offsets } = this.clip;
      const rows = this.rows(aligned ? "aligned" : "ratings");
      return [
        ...raters.map((rater, i) => ({ ...rater, isRater: true, row: rows[i], steps: !!offsets, offset: offsets?.[i] ?? 0 })),
        ...lines.map((line, i) => ({ ...line, row: this.rows("lines")[i], dash: line.gold ? [] : [3, 1.5], marks: [], idle: [], offset: 0 })),
      ].map((line, index) => ({ ...line, index, id: `${line.isRater ? "rater" : "line"} ${line.name}` }));
    }

    sampleAt(line, time) {
      const place = this.placeOf(time);
      return clamp(line.steps ? Math.floor(place + 1e-6) : Math.round(place), 0, this.clip.samples - 1);
    }

    valueAt = (line, time) => line.row[this.sampleAt(line, time)];

    /** Where the line is drawn at this time. */
    heightAt(line, time) {
      const place = this.placeOf(time);
      const [before, after] = [line.row[Math.floor(place)], line.row[Math.ceil(place)]];
      const between = line.steps ? NaN : before + (after - before) * (place % 1);
      return (Number.isNaN(between) ? this.valueAt(line, time) : between) + line.offset;
    }

    text(value) {
      return Number.isNaN(value) ? "–" : value.toFixed(this.digits).replace(/^-(?=[0.]+$)/, "");
    }

    /** The points to draw between two times on a plot of this width: all of them, or about one a pixel. */
    points(row, [from, to], widthPx, offset = 0) {
      const last = clamp(Math.ceil(this.placeOf(to)), 0, row.length - 1);
      const first = clamp(Math.floor(this.placeOf(from)), 0, last);
      const stride = Math.ceil((2 * (last - first + 1)) / widthPx);
      const [x, y] = [[], []];
      for (const sample of extremes(row, first, last, stride)) {
        x.push(this.timeOf(sample));
        y.push(row[sample] + offset);
        // A sample holds until the next one. Saying so before a gap also makes a lone sample visible.
        if (!Number.isNaN(row[sample]) && Number.isNaN(row[sample + 1] ?? NaN) && stride <= 2) {
          x.push(this.timeOf(sample + 1));
          y.push(row[sample] + offset);
        }
      }
      return { x, y, thinned: stride > 2 };
    }
  }

  /** plotly's data and layout for these lines. */
  function figure(traces, lines, range, widthPx) {
    const few = traces.clip.raters.length <= FEW_RATERS;
    const data = lines.map((line) => {
      // A large panel is drawn more coarsely, to keep it quick. Zooming in brings back every sample.
      const { x, y, thinned } = traces.points(line.row, range, widthPx / (few || !line.isRater ? 1 : 2), line.offset);
      const width = line.isRater ? (few ? 1.5 : 1) : 2.6;
      // Dashes on a thinned, jagged line cannot be seen, and are slow to draw.
      const dash = line.dash.length && !(thinned && !few) ? line.dash.map((part) => `${part * 1.5 * width}px`).join(",") : "solid";
      const pen = { color: line.colour, width, dash, shape: line.steps ? "hv" : "linear" };
      return { x, y, mode: "lines", name: asText(line.name), line: pen };
    });
    const axis = { automargin: false, zeroline: false, gridcolor: "#eef0f3", ticks: "outside" };
    const layout = {
      margin: MARGIN,
      showlegend: false,
      hovermode: false,
      font: { family: "system-ui, sans-serif", color: "#1c2430" },
      xaxis: { ...axis, range: [...range], title: { text: "time (s)" }, minallowed: traces.whole[0], maxallowed: traces.whole[1] },
      yaxis: { ...axis, range: [...traces.levels], title: { text: asText(traces.clip.label) }, fixedrange: true },
    };
    return { data: [...data, ...band(traces, range, widthPx)], layout };
  }

  /** The band as one filled outline for each stretch without a gap. */
  function band(traces, range, widthPx) {
    if (!traces.clip.layers.band) return [];
    const [lower, upper] = traces.rows("band").map((row) => stretches(traces.points(row, range, widthPx)));
    const outline = upper.flatMap((top, i) => [...top, ...(lower[i] ?? []).reverse(), [null, null]]);
    const [x, y] = [0, 1].map((side) => outline.map((point) => point[side]));
    return [{ x, y, mode: "none", fill: "toself", fillcolor: "rgba(28,36,48,0.18)", name: "90% band" }];
  }

  function stretches({ x, y }) {
    const found = [[]];
    y.forEach((value, i) => (Number.isNaN(value) ? found.push([]) : found.at(-1).push([x[i], value])));
    return found.filter((points) => points.length);
  }

  /** Download the picture with its title and a legend. */
  function save(traces, lines, range) {
    const { name } = traces.clip;
    const { data, layout } = figure(traces, lines, range, 2000);
    const longest = Math.max(14, ...lines.map((line) => line.name.length));
    const legendPx = 22 * Math.ceil(data.length / Math.max(1, Math.floor(900 / (60 + 7 * longest))));
    const named = { showlegend: true, legend: { orientation: "h", y: 0, yref: "container", yanchor: "bottom", maxheight: 0.99 }, title: { text: asText(name), x: 0.05 } };
    const picture = { data, layout: { ...layout, ...named, margin: { ...MARGIN, t: 44, b: 56 + legendPx } } };
    Plotly.downloadImage(picture, { format: "svg", filename: name, width: 1000, height: 420 + legendPx });
  }

  return { MARGIN, Traces, clamp, figure, save };
})();
