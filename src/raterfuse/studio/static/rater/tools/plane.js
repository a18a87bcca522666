// The labelled frame that AffectRank and FeelTrace are drawn in. The first dimension runs upwards.

import { el } from "../../common/dom.js";

export function labelled([first, second], picture) {
  const label = (side, text) => el("span", { class: `label ${side}` }, text);
  return el("div", { class: second ? "plane" : "plane single" },
    label("top", first.high), label("bottom", first.low),
    second && [label("left", second.low), label("right", second.high)],
    picture);
}
