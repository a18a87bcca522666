// Requests to the server, and the notice at the top of the page when they go wrong.

import { say } from "../common/dom.js";

const SLOW_MS = 8000;
const GIVE_UP_MS = 60000;
const OUT_OF_DATE = "What you see may be out of date.";
const SILENT = `The server is not answering. ${OUT_OF_DATE} Raters' pages keep their work until it is back.`;
const DEAD_LINK = "This link is no longer valid. `raterfuse annotate` prints the current one when it starts.";
const troubles = new Map();

/** Show, or with null withdraw, what is wrong with one activity of the page. */
export function report(activity, text) {
  if (text) troubles.set(activity, text);
  else troubles.delete(activity);
  const notice = document.getElementById("trouble");
  say(notice, [...new Set(troubles.values())].join(" "));
  notice.hidden = !troubles.size;
}

/** The response if all went well. Otherwise an error whose message is meant for the researcher. */
export async function request(path, options = {}) {
  const response = await fetch(`api/${path}`, options).catch(() => null);
  if (response?.ok) return response;
  // A proxy in front of a stopped server answers too, but never in plain text with these headers.
  const ours = response?.headers.get("referrer-policy") && response.headers.get("content-type")?.startsWith("text/plain");
  if (!ours) throw new Error(SILENT);
  throw new Error([404, 410].includes(response.status) ? DEAD_LINK : await response.text());
}

export async function get(path, query = {}) {
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), GIVE_UP_MS);
  try {
    const response = await request(`${path}?${new URLSearchParams(query)}`, { signal: impatience.signal });
    return await response.json().catch(() => Promise.reject(new Error(SILENT)));
  } finally {
    clearTimeout(timer);
  }
}

export async function post(path, body) {
  const headers = { "content-type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Run `work`, and report its failure. With `expectQuick`, also report a server that hangs. */
export async function watched(activity, work, expectQuick = false) {
  const timer = expectQuick && setTimeout(() => report(activity, SILENT), SLOW_MS);
  try {
    await work();
    report(activity, null);
  } catch (error) {
    report(activity, error.message);
  } finally {
    clearTimeout(timer);
  }
}
