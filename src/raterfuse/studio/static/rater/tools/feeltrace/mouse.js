// The mouse. On a bounded pad it carries the dot with no button held; on an unbounded one its wheel does.

import { clamp } from "../../../common/format.js";

const WHEEL_NOTCH = 100; // pixels; a touchpad sends fractions of it
const PICK_UP_MS = 300; // a pointer that stays this long on the pad gets the dot
const REST_MS = 250; // on the pad, a hand that is still for this long has ended a movement
const SEARCH_MS = 1500; // off the pad, it may stop for this long to look for a button
const EXIT_MS = 1000; // the longest that the way from the dot to the pad's edge is taken to last
const ROUTE_MS = 4000; // and the whole way to a button

const byMouse = (event) => event.pointerType === "mouse";
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function wheel({ player, signal }, pad, dot) {
  pad.node.addEventListener("pointerdown", (event) => byMouse(event) && !event.button && player.toggle());
  addEventListener("wheel", (event) => {
    if (!player.playing || event.ctrlKey || !event.deltaY) return;
    event.preventDefault();
    const notches = event.deltaMode === event.DOM_DELTA_PIXEL ? event.deltaY / WHEEL_NOTCH : event.deltaY;
    dot.moveBy([-clamp(notches, -1, 1), 0], "mouse", event);
  }, { passive: false, signal });
}

/**
 * A quick hand overshoots the pad, so the pointer is followed beyond it. If it turns out to be on its way to
 * a button or out of the window, that whole swing is taken back.
 */
export function pointer({ player, signal }, pad, dot) {
  let route = []; // the pointer's latest places, as {ms, time, value}
  let arrival = null; // while a pointer without the dot is on the pad: {timer, value}
  const carrying = () => dot.holder === "mouse" && dot.rating;

  function carry(value, event) {
    const ms = event?.timeStamp ?? performance.now();
    if (!carrying()) route = [];
    while (ms - route[1]?.ms > ROUTE_MS) route.shift();
    dot.moveTo(value, "mouse", event);
    route.push({ ms, time: dot.movedAt, value });
  }

  function letGo(event) {
    if (!carrying()) return;
    const exit = { ms: event.timeStamp, time: player.time, value: pad.valueAt(event) };
    dot.takeBack(startOfSwing([...route, exit], pad).time);
  }

  /** Crossing the pad's edge is no rating either, so the dot waits until the pointer reaches it or stays. */
  function approach(event) {
    const value = pad.valueAt(event);
    if (!pad.contains(value)) return forgetArrival();
    if (pad.touches(value, dot.value)) return carry(value, event);
    arrival ??= { timer: setTimeout(pickUp, PICK_UP_MS) };
    arrival.value = value;
  }

  function pickUp() {
    if (dot.rating && !carrying()) carry(arrival.value);
    arrival = null;
  }

  function forgetArrival() {
    clearTimeout(arrival?.timer);
    arrival = null;
  }

  function onMove(event) {
    if (!carrying()) approach(event);
    else if (event.target.closest("button")) letGo(event);
    else carry(pad.valueAt(event), event);
  }

  function onPress(event) {
    if (!pad.node.contains(event.target)) return letGo(event);
    if (event.button || player.ended) return;
    if (carrying()) return player.pause();
    carry(pad.valueAt(event), event);
    player.play();
  }

  player.on("stop", forgetArrival);
  addEventListener("pointermove", (event) => byMouse(event) && dot.rating && onMove(event), { signal });
  addEventListener("pointerdown", (event) => byMouse(event) && onPress(event), { signal, capture: true });
  document.documentElement.addEventListener("mouseleave", letGo, { signal });
}

/** The first place on `route` from which the pointer made for its last place without resting or turning. */
function startOfSwing(route, pad) {
  const goal = route.at(-1).value;
  const leftAt = route.findLast(({ value }) => pad.contains(value))?.ms;
  const beginsAt = (place, index) => {
    const before = route[index - 1];
    if (!before) return true;
    if (!pad.contains(before.value)) return place.ms - before.ms > SEARCH_MS;
    const turned = distance(place.value, goal) > distance(before.value, goal);
    return turned || place.ms - before.ms > REST_MS || leftAt - before.ms > EXIT_MS;
  };
  return route.findLast(beginsAt);
}
