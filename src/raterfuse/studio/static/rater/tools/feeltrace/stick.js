// A joystick or gamepad. On a bounded pad the dot is where the stick is; on an unbounded one the stick sets
// its speed. The first button plays and pauses.

const TAKE_OVER = 0.25; // how far the stick must be pushed outwards to get the dot, so that an idle one never does
const JITTER = 0.01;
const DEAD_ZONE = 0.15; // of speed
const STEPS_A_SECOND = 5;

/** Browsers send no events for a stick's movements, so call the returned function for every frame. */
export function stick({ player, step, signal }, dot) {
  const known = new Map(); // for each gamepad: {least, pressed, sent}
  let steering = null; // the index of the gamepad that had the dot last
  let polledAt = performance.now();

  function steer(value, state, elapsedS) {
    if (!step.tool.bounded) {
      const speed = Math.abs(value[0]) > DEAD_ZONE ? STEPS_A_SECOND * value[0] : 0;
      if (speed && player.playing && !player.buffering) dot.moveBy([speed * elapsedS, 0], "stick");
    } else if (dot.holder !== "stick" || Math.hypot(value[0] - state.sent[0], value[1] - state.sent[1]) > JITTER) {
      dot.moveTo((state.sent = value), "stick");
    }
  }

  function read({ index, axes: [right = 0, down = 0], buttons }, elapsedS) {
    const push = Math.hypot(right, down);
    const pressed = Boolean(buttons[0]?.pressed);
    if (!known.has(index)) known.set(index, { least: push, pressed, sent: [0, 0] });
    const state = known.get(index);
    if (pressed && !state.pressed) player.toggle();
    state.pressed = pressed;
    const holding = dot.holder === "stick" && steering === index;
    state.least = holding ? push : Math.min(state.least, push);
    if (!holding && push < state.least + TAKE_OVER) return;
    steering = index;
    steer([-down, right], state, elapsedS);
  }

  addEventListener("gamepaddisconnected", ({ gamepad }) => {
    known.delete(gamepad.index);
    if (dot.holder === "stick" && steering === gamepad.index) player.pause();
  }, { signal });

  return function poll() {
    const elapsedS = (performance.now() - polledAt) / 1000;
    polledAt = performance.now();
    for (const gamepad of gamepads()) read(gamepad, elapsedS);
  };
}

function gamepads() {
  try {
    return [...navigator.getGamepads()].filter(Boolean);
  } catch {
    return []; // plain HTTP, or a proxy's Permissions-Policy, can withhold them
  }
}
