// The open link: consent, the worker's ID, and on to a personal link.
//
// The browser makes a secret ticket and keeps it. With it, the open link leads back to the same work.

import { deviceProblem } from "../common/device.js";
import { el, say, show } from "../common/dom.js";
import { plural } from "../common/format.js";

const ID = /^[\p{L}\p{N}_][\p{L}\p{N}_.@+-]{0,99}$/u;
const [page, trouble] = ["page", "trouble"].map((id) => document.getElementById(id));

const keyOf = (id) => `raterfuse-ticket/${id?.toLowerCase() ?? ""}`;

function storedTicket(id) {
  try {
    return localStorage.getItem(keyOf(id));
  } catch {
    return null; // storage is switched off, so only the personal link leads back
  }
}

function storeTicket(id, ticket) {
  try {
    localStorage.setItem(keyOf(id), ticket);
  } catch {
    // as above
  }
}

function newTicket() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function ask(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => null);
  if (response?.ok) return response.json();
  const explained = [404, 410, 422].includes(response?.status);
  throw new Error(explained ? await response.text() : "The study cannot be reached just now. Please try again in a moment.");
}

/** Runs `work` with the page's buttons disabled, and shows what goes wrong. */
async function attempt(work) {
  const buttons = [...page.querySelectorAll("button")];
  buttons.forEach((button) => (button.disabled = true));
  trouble.hidden = true;
  try {
    await work();
  } catch (error) {
    say(trouble, error.message);
    trouble.hidden = false;
    trouble.scrollIntoView({ block: "nearest" });
  }
  buttons.forEach((button) => (button.disabled = false));
}

/** The ID in the address. A placeholder that the platform did not fill in is none. */
function idInAddress(parameters) {
  const wanted = parameters.map((name) => name.toLowerCase());
  const given = [...new URLSearchParams(location.search)].filter(([name]) => wanted.includes(name.toLowerCase()));
  return given.map(([, value]) => value.trim()).find((value) => ID.test(value)) ?? null;
}

function showPage(study, ...contents) {
  show(page, el("h1", {}, study.title), contents);
}

function showConsent(study, knownId, isSomeoneElse = false) {
  const problem = deviceProblem(study.needs);
  const asksForId = study.needs_id && !knownId; // they may be coming back, even to a study that is full
  const refusal = problem ?? (asksForId ? null : study.refusal);
  if (refusal) return showPage(study, el("p", { class: "notice" }, refusal));

  const field = asksForId && el("input", { name: "id", required: true, autocomplete: "off", autocapitalize: "none", spellcheck: "false" });
  const fresh = newTicket();
  function agree(event) {
    event.preventDefault();
    const id = field ? field.value.trim() : knownId;
    const ticket = (!isSomeoneElse && storedTicket(id)) || fresh;
    storeTicket(id, ticket); // first, so that a second try after a lost answer takes no second place
    attempt(async () => location.replace((await ask("join", { ticket, worker_id: id, consents: true })).link));
  }
  const decline = () => showPage(study, el("p", {}, "You have not joined the study, and it has stored nothing about you. You can close this tab."));
  showPage(study,
    study.refusal && el("p", { class: "notice" }, study.refusal),
    el("div", { class: "consent" }, study.consent.trim().split(/\n\s*\n/).map((text) => el("p", {}, text))),
    el("p", { class: "muted" }, `If you do nothing for ${duration(study.abandoned_after_s)}, your place may go to someone else.`),
    el("form", { onsubmit: agree },
      field ? el("label", {}, "Your ID on the platform that sent you here", field) : knownId && el("p", {}, "Your ID: ", el("strong", {}, knownId)),
      el("div", { class: "choices" },
        el("button", { class: "primary" }, "I agree, and want to take part"),
        el("button", { type: "button", onclick: decline }, "I do not agree"))));
}

/** Without IDs, the browser may be shared, so it is for the person to say who they are. */
function showWelcomeBack(study, { rater, link }) {
  showPage(study,
    el("p", {}, "Someone has joined from this browser before, as ", el("strong", {}, rater), "."),
    el("div", { class: "choices" },
      el("button", { class: "primary", onclick: () => location.replace(link) }, "That was me: continue"),
      el("button", { onclick: () => showConsent(study, null, true) }, "I am someone else")));
}

function duration(seconds) {
  const [unit, length] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, each]) => seconds >= 2 * each) ?? ["second", 1];
  return plural(Math.floor(seconds / length), unit);
}

async function start() {
  show(page, el("p", { class: "muted" }, "One moment…"));
  try {
    const study = await ask("study");
    document.title = study.title;
    const id = idInAddress(study.id_parameters);
    const ticket = storedTicket(id);
    const earlier = ticket && (await ask("resume", { ticket, worker_id: id }));
    if (!earlier) showConsent(study, id);
    else if (id) location.replace(earlier.link);
    else showWelcomeBack(study, earlier);
  } catch (error) {
    show(page, el("button", { onclick: () => attempt(start) }, "Try again"));
    throw error;
  }
}

attempt(start);
