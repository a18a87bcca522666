// Keeps the researcher's page up to date.

import { el, say, show } from "../common/dom.js";
import { chart } from "./chart.js";
import { agreementTable, copy, progressTable } from "./tables.js";

const REFRESH_MS = 5000;
const byId = (id) => document.getElementById(id);
const shown = new Map();
let clip = null;
let turn = 0;

async function get(path, query = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Rebuilds a part only when its data are new, so that focus and open menus survive a refresh. */
function update(id, data, build) {
  const text = JSON.stringify(data);
  if (shown.get(id) !== text) show(byId(id), build(data));
  shown.set(id, text);
}

async function refresh() {
  const mine = ++turn;
  const study = await get("progress");
  document.title = byId("title").textContent = study.title;
  update("notes", study.notes, (notes) => notes.map((note) => el("p", { class: "notice" }, note)));
  const raters = study.raters.map((rater) => ({ ...rater, idle_s: rater.idle_s && Math.floor(rater.idle_s / 60) * 60 }));
  update("progress", { raters, tools: study.tools }, progressTable);
  byId("copy-all").onclick = (event) => copy(event.target, raters.map(({ name, link }) => `${name}\t${link}`).join("\n"));

  const chosen = byId("view").value;
  update("view", study.views, (views) => views.map((view) => {
    const value = JSON.stringify(view);
    return el("option", { value, selected: value === chosen }, `${view.tool}: ${view.dimension}`);
  }));
  byId("nothing").hidden = study.views.length > 0;
  byId("view").hidden = byId("results").hidden = !study.views.length;
  if (!study.views.length) return;

  const view = JSON.parse(byId("view").value);
  const { clips, measures } = await get("agreement", view);
  const selected = (clips.find((row) => row.clip === clip) ?? clips[0]).clip;
  const traces = await get("traces", { ...view, clip: selected });
  if (mine !== turn) return; // the researcher has chosen something else meanwhile
  update("agreement", { clips, selected }, (data) => agreementTable(data, choose));
  update("traces", { ...traces, clip: selected, dimension: view.dimension }, chart);
  say(byId("measures"), measures);
}

function choose(name) {
  clip = name;
  tryRefresh();
}

async function tryRefresh() {
  byId("trouble").hidden = await refresh().then(() => true, () => false);
}

async function keepRefreshing() {
  if (!document.hidden || !shown.size) await tryRefresh();
  setTimeout(keepRefreshing, REFRESH_MS);
}

byId("view").addEventListener("change", tryRefresh);
keepRefreshing();
