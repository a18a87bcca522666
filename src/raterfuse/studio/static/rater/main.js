// The rater's way through the study: the overview, then one step after another.

import { el, show } from "../common/dom.js";
import { ask } from "./api.js";
import { lessonPage } from "./lesson.js";
import { Outbox } from "./outbox.js";
import { overviewPage } from "./overview.js";
import { showSaving } from "./saving.js";
import { taskPage } from "./task.js";

const main = document.querySelector("main");
const [title, progress, pause] = ["title", "progress", "break"].map((id) => document.getElementById(id));
const outbox = new Outbox();
let current = new AbortController();
let openTake = null;

/** Leave the current page, and show the one that `build(signal)` returns. `signal` ends with that page. */
function turnTo(build) {
  current.abort();
  current = new AbortController();
  show(main, build(current.signal));
  main.querySelector("h1")?.focus();
}

/** The server decides what comes next, so it must first have all that was done. */
async function afterSaving(method, path) {
  pause.hidden = true;
  openTake = null;
  turnTo(() => el("p", { class: "waiting muted" }, "One moment…"));
  await outbox.emptied();
  return ask(method, path, (status) => outbox.noteContact(status));
}

async function showOverview(notice) {
  const study = await afterSaving("GET", "api/overview");
  document.title = title.textContent = study.title;
  progress.hidden = true;
  turnTo(() => overviewPage(study, showNextStep, notice));
}

async function showNextStep() {
  const step = await afterSaving("POST", "api/next");
  if (!step) return showOverview();
  openTake = step.take;
  progress.value = step.progress;
  progress.hidden = pause.hidden = false;
  const begin = () => turnTo((signal) => taskPage(step, outbox.recorder(step.take), showNextStep, signal));
  if (step.role === "rating") begin();
  else turnTo(() => lessonPage(step, begin));
}

pause.addEventListener("click", () => showOverview());
// A forgotten tab must not rate over what was done in a newer one.
outbox.onSuperseded = (take) => take === openTake && showOverview("You opened this clip in another tab or window, so this one has stopped.");
showSaving(outbox, document.getElementById("saved"), document.getElementById("trouble"));
showOverview();
