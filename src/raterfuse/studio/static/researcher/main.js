// Keeps the researcher's page up to date.

import { el, say, show } from "../common/dom.js";
import { answersTable } from "./answers.js";
import { get, post, request, watched } from "./server.js";
import { agreementTable, copy, crowdCard, flaggedList, progressTable } from "./tables.js";

const REFRESH_MS = 5000;
const byId = (id) => document.getElementById(id);
const shown = new Map();
let study = null;
let flagged = [];
let clip = null;
let viewerLoaded = null;
let viewer = null;
let turn = 0;

/** Calls `draw` only when its data are new, so that focus and open menus survive a refresh. */
function ifNew(key, data, draw) {
  const text = JSON.stringify(data);
  if (shown.get(key) !== text) draw(data);
  shown.set(key, text);
}

const update = (id, data, build) => ifNew(id, data, () => show(byId(id), build(data)));

async function refreshProgress() {
  study = await get("progress");
  document.title = byId("title").textContent = study.title;
  update("notes", study.notes, (notes) => notes.map((note) => el("p", { class: "notice" }, note)));
  byId("crowd").hidden = !study.crowd;
  if (study.crowd) update("crowd", study.crowd, (crowd) => crowdCard(crowd, replaceLink));
  update("summary", study.tools, (tools) => tools.map(({ name, summary }) => el("p", {}, el("strong", {}, `${name}: `), summary)));
  showRaters();

  const chosen = byId("view").value;
  update("view", study.views, (views) => views.map((view) => {
    const value = JSON.stringify(view);
    return el("option", { value, selected: value === chosen }, `${view.tool}: ${view.dimension}`);
  }));
  byId("view").hidden = !study.views.length;
  if (study.views.length) say(byId("nothing"), "Working out the agreement…");
}

function showRaters() {
  const sought = byId("find").value.trim().toLowerCase();
  const raters = study.raters
    .map((rater) => ({
      ...rater,
      idle_s: rater.idle_s && Math.floor(rater.idle_s / 60) * 60,
      flags: flagged.filter(({ raters }) => raters.includes(rater.name)).map(({ flag }) => flag),
    }))
    .filter(({ name, worker_id: id, status, flags }) => [name, id, status, ...flags].join("\n").toLowerCase().includes(sought));
  byId("find").hidden = study.raters.length <= 8;
  byId("copy-all").hidden = !study.raters.length;
  update("progress", { raters, tools: study.tools.map(({ name, clips }) => ({ name, clips })) }, (data) => progressTable(data, replaceLink));
}

async function loadViewer() {
  try {
    for (const name of study.viewer_scripts) {
      await new Promise((onload, onerror) => document.head.append(el("script", { src: `viewer/${name}`, onload, onerror })));
    }
  } catch {
    throw new Error("The plots could not be loaded. Please reload the page.");
  }
}

async function refreshResults() {
  if (!byId("view").value) return;
  const mine = ++turn;
  const view = JSON.parse(byId("view").value);
  viewerLoaded ??= loadViewer(); // a second's work, which is done while the server does its own
  const [table] = await Promise.all([get("agreement", view), viewerLoaded]);
  const [selected] = table.clips.find(([name]) => name === clip) ?? table.clips[0];
  const { traces, ...comparisons } = await get("traces", { ...view, clip: selected });
  if (mine !== turn) return; // the researcher has chosen something else meanwhile

  ({ flagged } = table);
  clip = selected;
  showRaters();
  byId("nothing").hidden = true;
  byId("results").hidden = false;
  update("flagged", flagged, flaggedList);
  update("agreement", { columns: table.columns, clips: table.clips, selected }, (data) => agreementTable(data, choose));
  say(byId("measures"), table.measures);
  say(byId("clip"), selected);
  byId("traces").hidden = !traces;
  update("answers", comparisons, (data) => data.answers && answersTable(data));
  if (traces) ifNew("traces", traces, () => (viewer ??= new ClipViewer(byId("traces"))).show(traces));
  else byId("traces").querySelector("video, audio")?.pause();
}

const showProgress = () => watched("progress", refreshProgress, true);
const showResults = () => watched("results", refreshResults);

function choose(name) {
  clip = name;
  showResults();
}

function replaceLink(name, whose) {
  if (!confirm(`Replace ${whose}? The old link stops working at once. No ratings are lost.`)) return;
  watched("link", async () => {
    const { relative } = await post("replace-link", { name });
    if (name === "") location.replace(relative);
    else await refreshProgress();
  });
}

async function download(event) {
  event.preventDefault();
  const button = event.currentTarget;
  if (button.ariaBusy === "true") return;
  const label = button.textContent;
  [button.ariaBusy, button.textContent] = ["true", "Preparing the export…"];
  await watched("export", async () => {
    const response = await request("export");
    const [, encoded, plain] = response.headers.get("content-disposition").match(/filename\*=utf-8''(.+)|filename="(.+)"/);
    const href = URL.createObjectURL(await response.blob());
    el("a", { href, download: plain ?? decodeURIComponent(encoded) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
  [button.ariaBusy, button.textContent] = ["false", label];
}

async function keep(refresh) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (!document.hidden) await refresh();
  }
}

byId("view").addEventListener("change", showResults);
byId("find").addEventListener("input", () => study && showRaters());
byId("export").addEventListener("click", download);
byId("replace-own").addEventListener("click", () => replaceLink("", "your own link"));
byId("copy-all").addEventListener("click", (event) => copy(event.target, study.raters.map(({ name, link }) => `${name}\t${link}`).join("\n")));
showProgress().then(() => {
  keep(showProgress);
  return showResults();
}).then(() => keep(showResults));
