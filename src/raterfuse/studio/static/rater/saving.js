// Tells the rater whether their work is saved.

import { say } from "../common/dom.js";

const SLOW_MS = 4000;
const CALM_MS = 700; // "saved" waits this long after an event, so that the badge does not flicker

const BADGES = {
  saved: "All work saved",
  saving: "Saving as you go",
  unsaved: "Not saved yet",
  offline: "No connection",
  refused: "Not saved",
};

const DEAD_LINKS = {
  404: "The server no longer knows your link. Please stop, and tell the researcher.",
  410: "This link has been replaced. Please stop, and ask the researcher for your new one.",
};

function stateOf(outbox) {
  const cutOff = !outbox.reachable || outbox.delayMs > SLOW_MS;
  if (cutOff && outbox.waiting) return "unsaved";
  if (outbox.stranded) return "refused";
  if (cutOff) return "offline";
  return outbox.waiting || performance.now() - outbox.lastEventAt < CALM_MS ? "saving" : "saved";
}

function advice(state, { durable, status }) {
  const lost = "The study's server is not answering.";
  if (status in DEAD_LINKS) return DEAD_LINKS[status];
  if (state === "refused") return "The server did not accept some of your work. Please tell the researcher.";
  if (state === "offline") return `${lost} Your work so far is saved. This page keeps trying.`;
  if (state !== "unsaved") return "";
  if (!durable) return `${lost} Please pause, and keep this tab open until your work is saved.`;
  return `${lost} Your latest work is kept in this browser, and is sent as soon as the server is back.`;
}

export function showSaving(outbox, badge, banner) {
  function refresh() {
    const state = (badge.dataset.state = stateOf(outbox));
    say(badge, BADGES[state]);
    say(banner, advice(state, outbox));
    banner.hidden = !banner.textContent;
  }

  outbox.onRecorded = refresh; // "saved" must not outlast the next event by even a moment
  setInterval(refresh, 100);
  addEventListener("beforeunload", (event) => {
    if (stateOf(outbox) === "unsaved") event.preventDefault();
  });
}
