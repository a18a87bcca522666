// The buttons under the media. On a small screen only their icons show.

import { el, say, set, svg } from "../../common/dom.js";

const ICONS = {
  play: "M6 3.5v13L16.5 10z",
  pause: "M6.5 4v12M13.5 4v12",
  back: "M9.5 5l-6 5 6 5zM17 5l-6 5 6 5z",
  again: "M4 4v12M16 4.5v11L7.5 10z",
  undo: "M7 4L3 8l4 4M3 8h9.5a4.2 4.2 0 0 1 0 8.4H9",
  redo: "M13 4l4 4-4 4M17 8H7.5a4.2 4.2 0 0 0 0 8.4H11",
  remove: "M3.5 5.5h13M8 3h4M5.5 5.5l.7 11.5h7.6l.7-11.5",
  in: "M13 13l4.5 4.5M6 8.5h5M8.5 6v5M2.5 8.5a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
  out: "M13 13l4.5 4.5M6 8.5h5M2.5 8.5a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
};

export function iconButton(icon, name, onclick) {
  const button = el("button", { class: `icon ${icon}`, onclick },
    svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path")), el("span"));
  relabel(button, icon, name);
  return button;
}

export function relabel(button, icon, name) {
  set(button, { "aria-label": name, title: name });
  set(button.querySelector("path"), { d: ICONS[icon] });
  say(button.querySelector("span"), name);
}
