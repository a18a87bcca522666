// The labelled frame that AffectRank and FeelTrace are drawn in. The first dimension runs upwards.

import { el } from "../../common/dom.js";

export function labelled([first, second], picture) {
  const label = (side, text) => el("span", { class: `label ${side}` }, text);
  const plane = el("div", { class: "plane" },
    label("top", first.high), label("bottom", first.low),
    second && [label("left", second.low), label("right", second.high)],
    picture);
  // The plane is the largest square that fits, which older browsers cannot say in CSS.
  const room = el("div", { class: "room" }, plane);
  new ResizeObserver(([{ contentRect }]) => {
    plane.style.setProperty("--side", `${Math.min(contentRect.width, contentRect.height)}px`);
  }).observe(room);
  return room;
}
