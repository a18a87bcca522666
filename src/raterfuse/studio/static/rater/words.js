// What raters are told about each tool.

import { TOUCH } from "../common/device.js";
import { el } from "../common/dom.js";
import { capital } from "../common/format.js";

const MEANINGS = {
  arousal: "how intense or lethargic a feeling is",
  valence: "how pleasant or unpleasant a feeling is",
};

const key = (name) => el("kbd", {}, name);
const subject = (tool) => tool.dimensions.map((dimension) => dimension.name).join(" and ");

/** How the hints tell the rater to start playback. */
export const PRESS_PLAY = TOUCH ? "Tap Play" : "Press Space or Play";

export const notice = (text) => text && el("p", { class: "notice" }, text);

export function paragraphs(text) {
  return text.split(/\n\s*\n/).filter((part) => part.trim()).map((part) => el("p", { class: "own" }, part.trim()));
}

export function partName(tool) {
  return {
    affectrank: `Mark changes in ${subject(tool)}`,
    feeltrace: `Trace ${subject(tool)}`,
    likert: `Rate ${subject(tool)} from 1 to ${tool.levels.length}`,
    comparisons: `Compare excerpts by ${subject(tool)}`,
  }[tool.kind];
}

/** One sentence for each dimension, saying which way it runs. */
export function axes(tool) {
  const unplaced = { likert: [" at 1", ` at ${tool.levels.length}`], comparisons: ["", ""] }[tool.kind];
  return tool.dimensions.map(({ name, low, high }, index) => {
    if (unplaced && low === "low" && high === "high") return null; // it would say nothing
    const meaning = MEANINGS[name.toLowerCase()];
    const [from, to] = unplaced ?? (index ? [" on the left", " on the right"] : [" at the bottom", " at the top"]);
    return el("p", {},
      el("strong", {}, capital(name)), meaning ? ` is ${meaning}. It runs` : " runs",
      " from ", el("em", {}, low), `${from} to `, el("em", {}, high), `${to}.`);
  });
}

export function howTo(step) {
  const points = { affectrank, feeltrace, likert, comparisons }[step.tool.kind](step.tool, step.has_video);
  return el("ol", { class: "how" }, points.map((point) => el("li", {}, point)));
}

const playing = () => (TOUCH ? "Tap Play to start the clip." : ["Press ", key("Space"), " or Play to start the clip, and again to pause."]);
const undoing = (what) => ["If you slip, Undo", !TOUCH && [" or ", key("Backspace")], ` takes back ${what}.`];

function affectrank(tool) {
  const keys = tool.dimensions.length === 2
    ? ["the keys around ", key("S"), " or the number pad"]
    : [key("↑"), " and ", key("↓")];
  return [
    playing(),
    [`Each time you notice a change in ${subject(tool)}, ${TOUCH ? "tap" : "click"} the blue circle for its direction.`, !TOUCH && [" You can also use ", keys, "."]],
    ["Mark changes only, and only while the clip plays. While things stay the same, do nothing."],
    [undoing("your last mark"), " Your marks stay when you go back in the clip."],
  ];
}

function feeltrace(tool) {
  const again = [
    `You can go back and play a part again without changing your rating. To rate it anew, ${tool.bounded ? `${TOUCH ? "touch" : "click"} the dot` : "move the dot"}. `,
    undoing("what you rated since the last pause"),
  ];
  const stick = !TOUCH && " A joystick or gamepad works too; its first button plays and pauses.";
  if (!tool.bounded) {
    const hand = TOUCH ? "by sliding a finger up and down the pad, or by tapping above or below the dot" : ["with the mouse wheel, or with ", key("↑"), " and ", key("↓")];
    return [
      playing(),
      [`Follow the ${subject(tool)} `, hand, ".", stick],
      ["There is no top and no bottom: you can always go further. The picture rescales to fit."],
      again,
    ];
  }
  if (TOUCH) {
    return [
      ["Touch the green dot to start the clip."],
      [`Slide or tap so that the dot shows the ${subject(tool)} at every moment. It stays where you leave it.`],
      again,
    ];
  }
  return [
    ["Click the green dot to start the clip."],
    [`Move the mouse so that the dot shows the ${subject(tool)} at every moment. You need not hold a button. The arrow keys work too.`, stick],
    ["To pause, click again or press ", key("Space"), "."],
    again,
  ];
}

function likert(tool, hasVideo) {
  const first = `First ${hasVideo ? "watch" : "listen to"} the whole clip once, without rating. `;
  const choose = TOUCH ? "tap a level" : ["press a key from ", key("1"), " to ", key(String(tool.levels.length))];
  return [
    [tool.listen_first && first, playing()],
    [`${tool.listen_first ? "Then play it again" : "As it plays"}, `, tool.listen_first && "and ", choose,
      ` whenever the ${subject(tool)} changes. The rating starts at 1, and holds until you change it.`],
    ["Last, replay the clip and check your rating on the timeline. Drag a point to move it, choose a level to add one, or select one and remove it."],
    undoing("your last change"),
  ];
}

function comparisons(tool, hasVideo) {
  return [
    [TOUCH ? "Tap “Play all three”" : ["Press ", key("Space")], ` to ${hasVideo ? "watch" : "hear"} three short excerpts: a reference, then A, then B.`],
    [`Choose the one whose ${subject(tool)} is nearer to the reference's.`, !TOUCH && [" Click it, or press ", key("A"), " or ", key("B"), "."]],
    ["Replay any excerpt as often as you like. If it is close, go with your first impression."],
    undoing("your last answer"),
  ];
}
