// What the rater has done in a task, oldest first, with undo and redo. The server replays the recorded
// events by the same rules, and hands the standing actions back when the task is opened again.

import { rounded } from "../outbox.js";
import { iconButton } from "./buttons.js";

export class History {
  undone = [];
  version = 0; // rises with each change

  constructor({ step, player, record }) {
    Object.assign(this, { actions: step.actions, player, record });
  }

  /** Record an event that is an action of its own. */
  perform(kind, time, first = 0, second = 0) {
    const event = [kind, ...[time, first, second].map(rounded)];
    this.record(...event);
    this.push(event);
    return event;
  }

  push(action) {
    this.actions.push(action);
    this.undone = [];
    this.version++;
  }

  undo() {
    this.#move("undo", this.actions, this.undone);
  }

  redo() {
    this.#move("redo", this.undone, this.actions);
  }

  #move(kind, from, to) {
    to.push(from.pop());
    this.record(kind, this.player.time);
    this.version++;
  }
}

/** The buttons and keys: Backspace or Ctrl+Z, and with Shift to redo. */
export function undoControls({ signal }, history) {
  const undo = () => history.actions.length && history.undo();
  const redo = () => history.undone.length && history.redo();
  const nodes = [iconButton("undo", "Undo", undo), iconButton("redo", "Redo", redo)];

  addEventListener("keydown", (event) => {
    const shortcut = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (event.key !== "Backspace" && shortcut !== "z" && shortcut !== "y") return;
    event.preventDefault();
    if (!event.repeat) (event.shiftKey || shortcut === "y" ? redo : undo)();
  }, { signal });

  function draw() {
    nodes[0].disabled = !history.actions.length;
    nodes[1].disabled = !history.undone.length;
  }

  return { nodes, draw };
}
