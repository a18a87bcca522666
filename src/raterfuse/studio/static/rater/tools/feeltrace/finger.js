// A finger or a pen. The dot stays where it is left.

const TAP_SLACK = 0.06; // of the pad's radius; a finger that moves less than this has tapped
const STEPS_A_RADIUS = 5;

export function finger({ player, step }, pad, dot) {
  let touch = null; // {id, first, last, slid, startedAt}; `startedAt` is the time from which it started the clip

  function press(event) {
    if (event.pointerType === "mouse" || touch || player.ended) return;
    const value = pad.valueAt(event);
    touch = { id: event.pointerId, first: value, last: value, slid: false, startedAt: player.playing ? null : player.time };
    pad.node.setPointerCapture(event.pointerId);
    if (step.tool.bounded) dot.moveTo(value, "finger", event);
    player.play();
  }

  function slide(event) {
    const value = pad.valueAt(event);
    touch.slid ||= Math.abs(value[0] - touch.first[0]) > TAP_SLACK;
    if (step.tool.bounded) return player.playing && dot.moveTo(value, "finger", event);
    if (!touch.slid || !player.playing) return;
    dot.moveBy([STEPS_A_RADIUS * (value[0] - touch.last[0]), 0], "finger", event);
    touch.last = value;
  }

  function lift(event) {
    // A browser may refuse to play until the finger has lifted.
    if (player.time === touch.startedAt) player.play();
    if (step.tool.bounded || touch.slid || touch.startedAt !== null || !player.playing) return;
    // On an unbounded pad, a tap above or below the dot moves it one step.
    dot.moveBy([Math.sign(touch.first[0] - pad.heightOf(dot.value)), 0], "finger", event);
  }

  const ofThisTouch = (handle) => (event) => event.pointerId === touch?.id && handle(event);
  pad.node.addEventListener("pointerdown", press);
  pad.node.addEventListener("pointermove", ofThisTouch(slide));
  pad.node.addEventListener("pointerup", ofThisTouch(lift));
  pad.node.addEventListener("lostpointercapture", ofThisTouch(() => (touch = null)));
}
