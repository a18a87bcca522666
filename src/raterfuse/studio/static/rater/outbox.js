// Events on their way to the server. Each stays in the browser's storage until the server has
// acknowledged it, and carries a number, so that sending it twice does no harm.

import { RETRY_MS, request, sleep } from "./api.js";

const EVENTS = "api/events";
const GAP_MS = 40; // between requests; the events of that time travel together
const MOST_AT_ONCE = 500;
const NO_SUCH_TAKE = 422;
// A part of the link keeps apart the raters who share a browser, without leaving the link behind.
const PREFIX = `raterfuse-1/${location.pathname.split("/").at(-2).slice(0, 8)}/`;

export class Outbox {
  reachable = true;
  status = 200; // of the server's last answer
  durable = true; // false if the browser would not store an event
  stranded = false; // true if the server does not know a take, as after a backup was restored
  lastEventAt = -Infinity;
  onRecorded = () => {};
  onUncounted = () => {}; // hears of a take with events that do not count, and why: "superseded" or "invalid"
  #queues = new Map(); // for each take, its [number, kind, time, first, second] in order
  #sending = null;
  #sentAt = -Infinity;
  #waitingSince = 0;

  constructor() {
    this.#withStorage((storage) => {
      const left = Object.keys(storage).filter((key) => key.startsWith(PREFIX));
      const entries = left.map((key) => parsed(storage.getItem(key))).filter((entry) => entry?.event);
      entries.sort((a, b) => a.take - b.take || a.event[0] - b.event[0]);
      for (const { take, event } of entries) this.#enqueue(take, event);
    });
    // On the window, which hears of it after the player has paused and recorded how far it came.
    addEventListener("visibilitychange", () => document.hidden && this.#sendOnLeaving());
  }

  get waiting() {
    return [...this.#queues.values()].reduce((count, events) => count + events.length, 0);
  }

  /** How long the server has owed an acknowledgement. */
  get delayMs() {
    return this.#queues.size ? performance.now() - this.#waitingSince : 0;
  }

  /** The function by which one take records its events. */
  recorder(take) {
    let count = 0;
    return (kind, time, first = 0, second = 0) => {
      const event = [count++, kind, ...[time, first, second].map(rounded)];
      this.#withStorage((storage) => storage.setItem(keyOf(take, event), JSON.stringify({ take, event })));
      this.lastEventAt = performance.now();
      this.#enqueue(take, event);
      this.onRecorded();
    };
  }

  async emptied() {
    await this.#sending;
  }

  noteContact(status, reachable = status === 200) {
    Object.assign(this, { status, reachable });
  }

  #enqueue(take, event) {
    if (!this.#queues.size) this.#waitingSince = performance.now();
    if (!this.#queues.has(take)) this.#queues.set(take, []);
    this.#queues.get(take).push(event);
    this.#sending ??= this.#sendAll();
  }

  async #sendAll() {
    do {
      await sleep(this.#sentAt + (this.reachable ? GAP_MS : RETRY_MS) - performance.now());
      this.#sentAt = performance.now();
      await this.#sendSome(...this.#queues.entries().next().value);
    } while (this.#queues.size);
    this.#sending = null;
  }

  async #sendSome(take, queue) {
    const events = queue.slice(0, MOST_AT_ONCE);
    const { status, answer } = await request("POST", EVENTS, JSON.stringify({ take, events }));
    this.noteContact(status, answer?.saved === events.length || status === NO_SUCH_TAKE);
    if (!this.reachable) return;
    if (status === NO_SUCH_TAKE) {
      this.stranded = true;
      queue.length = 0; // its events stay in storage, and are tried again at the next visit
    } else {
      queue.splice(0, events.length);
      this.#withStorage((storage) => events.forEach((event) => storage.removeItem(keyOf(take, event))));
    }
    this.#waitingSince = performance.now();
    if (!queue.length) this.#queues.delete(take);
    if (answer?.counted < events.length) this.onUncounted(take, answer.superseded ? "superseded" : "invalid");
  }

  /** A last try, in case the rater never opens their link in this browser again. */
  #sendOnLeaving() {
    for (const [take, queue] of this.#queues) {
      navigator.sendBeacon(EVENTS, JSON.stringify({ take, events: queue.slice(0, MOST_AT_ONCE) }));
    }
  }

  #withStorage(use) {
    try {
      use(localStorage);
    } catch {
      this.durable = false; // storage is full, or switched off
    }
  }
}

export const rounded = (value) => Math.round(value * 1e4) / 1e4;

const keyOf = (take, [number]) => `${PREFIX}${take}/${number}`;

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null; // a damaged entry must not hold back the others
  }
}
