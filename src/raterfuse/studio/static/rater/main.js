// The rater's way through the study: the overview, then one step after another.

import { el, show } from "../common/dom.js";
import { ask } from "./api.js";
import { lessonPage } from "./lesson.js";
import { Outbox } from "./outbox.js";
import { endingPage, overviewPage } from "./overview.js";
import { showSaving } from "./saving.js";
import { taskPage } from "./task/page.js";

const UNCOUNTED = {
  superseded: "You worked on this clip in another tab or browser. That work stands, so what you did here last does not count.",
  invalid: "The server could not use one of your actions. The rest is saved. Please check your rating.",
};

const main = document.querySelector("main");
const [title, progress, pause] = ["title", "progress", "break"].map((id) => document.getElementById(id));
const outbox = new Outbox();
let current = new AbortController();
let openTake = null;
let uncounted = null; // a key of UNCOUNTED, until the rater has been told

/** Leave the current page, and show the one that `build(signal)` returns. `signal` ends with that page. */
function turnTo(build) {
  current.abort();
  current = new AbortController();
  show(main, build(current.signal));
  main.querySelector("h1")?.focus();
}

/** The server decides what comes next, so it must first have all that was done. */
async function saveAll() {
  pause.hidden = true;
  openTake = null;
  turnTo(() => el("p", { class: "waiting muted" }, "One moment…"));
  await outbox.emptied();
}

const askFor = (method, path) => ask(method, path, (status) => outbox.noteContact(status));

async function showOverview() {
  await saveAll();
  const study = await askFor("GET", "api/overview");
  const notices = [UNCOUNTED[uncounted], study.notice];
  const allSaved = !uncounted && !outbox.stranded && !study.invalid_events;
  uncounted = null;
  document.title = title.textContent = study.title;
  progress.hidden = true;
  turnTo(() => (study.ending ? endingPage(study.ending, notices, allSaved) : overviewPage(study, notices, showNextStep)));
}

async function showNextStep() {
  await saveAll();
  const step = !uncounted && (await askFor("POST", "api/next"));
  if (!step) return showOverview();
  openTake = step.take;
  progress.value = step.progress;
  progress.hidden = pause.hidden = false;
  const begin = () => turnTo((signal) => taskPage(step, outbox.recorder(step.take), showNextStep, signal));
  if (step.role === "rating" && !step.notice) begin();
  else turnTo(() => lessonPage(step, begin));
}

pause.addEventListener("click", showOverview);
outbox.onUncounted = (take, reason) => {
  uncounted = reason;
  if (take === openTake) showOverview(); // the page shows work that the server does not count
};
showSaving(outbox, document.getElementById("saved"), document.getElementById("trouble"));
showOverview();
