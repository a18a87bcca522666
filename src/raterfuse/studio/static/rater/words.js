// What raters are told about each tool.

import { el } from "../common/dom.js";
import { capital } from "../common/format.js";

const MEANINGS = {
  arousal: "how intense or lethargic a feeling is",
  valence: "how pleasant or unpleasant a feeling is",
};

const key = (name) => el("kbd", {}, name);
const subject = (tool) => tool.dimensions.map((dimension) => dimension.name).join(" and ");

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

function affectrank(tool) {
  const keys = tool.dimensions.length === 2
    ? ["the keys around ", key("S"), " or the number pad"]
    : [key("↑"), " and ", key("↓")];
  return [
    ["Press ", key("Space"), " or Play to start the clip, and again to pause."],
    [`Each time you notice a change in ${subject(tool)}, click the blue circle for its direction. You can also use `, keys, "."],
    ["Mark changes only. While things stay the same, do nothing."],
    ["If you slip, ", key("Backspace"), " takes back the last mark. Your marks stay when you go back in the clip."],
  ];
}

function feeltrace(tool) {
  const redo = ["You can go back in the clip. What you play again, you rate again."];
  if (!tool.bounded) {
    return [
      ["Press ", key("Space"), " or Play to start the clip, and again to pause."],
      [`Follow the ${subject(tool)} with the mouse wheel, or with `, key("↑"), " and ", key("↓"), "."],
      ["There is no top and no bottom: you can always go further. The picture rescales to fit."],
      redo,
    ];
  }
  return [
    ["Click the green dot to start the clip."],
    [`Move the mouse so that the dot shows the ${subject(tool)} at every moment. You need not hold a button. The arrow keys work too.`],
    ["To pause, click again or press ", key("Space"), "."],
    redo,
  ];
}

function likert(tool, hasVideo) {
  const first = `First ${hasVideo ? "watch" : "listen to"} the whole clip once, without rating. `;
  return [
    [tool.listen_first && first, key("Space"), " plays and pauses."],
    [`${tool.listen_first ? "Then play it again" : "Play the clip"}, and press a key from `, key("1"), " to ",
      key(String(tool.levels.length)), ` whenever the ${subject(tool)} changes. The rating starts at 1, and holds until you change it.`],
    ["Last, replay the clip and check your rating on the timeline. Drag a point to move it, press a number to add one, or select one and remove it."],
  ];
}

function comparisons(tool, hasVideo) {
  return [
    ["Press ", key("Space"), ` to ${hasVideo ? "watch" : "hear"} three short excerpts: a reference, then A, then B.`],
    [`Choose the one whose ${subject(tool)} is nearer to the reference's. Click it, or press `, key("A"), " or ", key("B"), "."],
    ["Replay any excerpt as often as you like. If it is close, go with your first impression."],
  ];
}
