// What this device can do.

const SMALLEST_PX = 280;

/** True on phones and tablets, where the pages speak of fingers and not of keys. */
export const TOUCH = matchMedia("(pointer: coarse)").matches;

/** Why this device cannot do a study whose media have these content types, or null if it can. */
export function deviceProblem(contentTypes) {
  const missing = contentTypes.filter((type) => !document.createElement("video").canPlayType(type));
  if (missing.length) {
    return `This browser cannot play the recordings of this study (${missing.join(", ")}). ` +
      "Please open your link in another browser or on another device.";
  }
  if (Math.min(screen.width, screen.height) < SMALLEST_PX) {
    return "This screen is too small for the study. Please open your link on a larger one.";
  }
  return null;
}
