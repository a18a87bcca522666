// AffectRank: the rater marks the direction of each change, and nothing in between.

import { el, say, show, svg } from "../../common/dom.js";
import { capital, plural } from "../../common/format.js";
import { Axis } from "../task/axis.js";
import { Pass } from "../task/pass.js";
import { transport } from "../task/transport.js";
import { PRESS_PLAY } from "../words.js";
import { Marks } from "./marks.js";
import { labelled } from "./plane.js";

const GLOW_MS = 600;
// The change upwards and to the right, the key that is shown, and the keys by their place on the keyboard.
const DIRECTIONS = [
  [1, 0, "W", "KeyW", "Numpad8", "ArrowUp"],
  [1, 1, "E", "KeyE", "Numpad9"],
  [0, 1, "D", "KeyD", "Numpad6", "ArrowRight"],
  [-1, 1, "C", "KeyC", "Numpad3"],
  [-1, 0, "X", "KeyX", "Numpad2", "ArrowDown"],
  [-1, -1, "Z", "KeyZ", "Numpad1"],
  [0, -1, "A", "KeyA", "Numpad4", "ArrowLeft"],
  [1, -1, "Q", "KeyQ", "Numpad7"],
];

export function affectrank(task) {
  const { step, player } = task;
  const { dimensions } = step.tool;
  const marks = new Marks(task);
  const pass = new Pass(task, "at", step.reached_s);
  const live = () => player.playing && player.time > 0 && !player.ended;

  const spokes = DIRECTIONS.filter(([, right]) => dimensions.length === 2 || !right).map(([up, right, shown, ...codes]) => {
    const press = (input) => {
      if (!live()) return;
      marks.perform("mark", player.timeOf(input), up, right);
      spoke.litAt = performance.now();
    };
    const spoke = { up, right, codes, press, litAt: -Infinity };
    spoke.node = drawSpoke(up, right, dimensions.length === 2 && shown, nameOf(dimensions, up, right), press);
    return spoke;
  });
  // Keys count by their place, where a French or German keyboard has other letters. Not every browser tells.
  navigator.keyboard?.getLayoutMap().then((letters) => {
    for (const { node, codes } of spokes) {
      const [label, letter] = [node.querySelector(".key"), letters.get(codes[0])];
      if (label && letter) say(label, letter.toUpperCase());
    }
  }, () => {});

  task.onKey((event) => {
    const spoke = spokes.find(({ codes }) => codes.includes(event.code));
    if (event.target.matches("input") && event.key.startsWith("Arrow")) return false;
    if (!event.repeat) spoke?.press(event);
    return spoke;
  });

  const axis = new Axis(task);
  const arrows = el("div", { class: "arrows", "aria-hidden": "true" });
  const playhead = el("span", { class: "now" });
  const lane = el("div", { class: "lane" }, playhead, arrows, axis.ticks);
  const bar = transport(task, { history: marks, reached: () => pass.reached, lane, buttons: axis.buttons });
  const wheel = svg("svg", { viewBox: "-100 -100 200 200", class: "wheel" },
    dimensions.length === 2 && svg("circle", { r: 82, class: "rim" }), svg("circle", { r: 3, class: "hub" }), spokes.map(({ node }) => node));
  let drawn = null;

  function draw() {
    bar.draw();
    axis.draw();
    axis.place(playhead, player.time);
    wheel.classList.toggle("idle", !live());
    const last = marks.before(player.time);
    // Earlier marks light up again as the playhead passes them.
    const passing = player.playing && pass.repeating && last && player.time - last[0] < GLOW_MS / 1000;
    for (const { node, up, right, litAt } of spokes) {
      node.classList.toggle("lit", performance.now() - litAt < GLOW_MS || Boolean(passing && last[1] === up && last[2] === right));
    }
    const picture = `${marks.version} ${axis.view}`;
    if (picture === drawn) return;
    drawn = picture;
    const inView = marks.all.filter(([time]) => axis.shows(time));
    show(arrows, inView.map(([time, up, right]) => axis.place(svg("svg", { viewBox: "-10 -10 20 20" }, arrow(up, right)), time)));
  }

  function state() {
    const count = plural(marks.all.length, "change");
    const done = pass.complete || (task.practice && marks.all.length > 0);
    if (player.ended) return { done, hint: `That was the whole clip. You marked ${count}.` };
    if (!player.playing) return { done, hint: `${PRESS_PLAY} to ${pass.reached ? "go on" : "start"} marking.` };
    return { done, hint: pass.repeating ? "Your earlier marks here still stand." : "Mark each change as you notice it." };
  }

  pass.begin();
  return { draw, state, below: bar.node, control: labelled(dimensions, wheel) };
}

function nameOf([first, second], up, right) {
  const end = (dimension, sign) => sign && (sign > 0 ? dimension.high : dimension.low);
  return capital(`towards ${[end(first, up), end(second, right)].filter(Boolean).join(" and ")}`);
}

function arrow(up, right) {
  const degrees = (Math.atan2(right, up) * 180) / Math.PI;
  return svg("path", { class: "arrow", d: "M0 6V-6M-5-1l5-5 5 5", transform: `rotate(${degrees})` });
}

/** A blue circle to click, and the white ones that lead to it and turn green. */
function drawSpoke(up, right, key, name, press) {
  const at = (radius) => {
    const angle = Math.atan2(-up, right);
    return `translate(${radius * Math.cos(angle)} ${radius * Math.sin(angle)})`;
  };
  return svg("g", { class: "spoke" },
    [[22, 4], [37, 5.5], [54, 7]].map(([radius, r]) => svg("circle", { class: "bead", r, transform: at(radius) })),
    // On pressing, not on releasing: that is when the rater decided.
    svg("g", { class: "choice", role: "button", "aria-label": name, transform: at(82), onpointerdown: (event) => event.button || press(event) },
      svg("title", {}, name), svg("circle", { class: "reach", r: 26 }), svg("circle", { class: "face", r: 15 }), arrow(up, right)),
    key && svg("text", { class: "key", transform: at(54) }, key));
}
