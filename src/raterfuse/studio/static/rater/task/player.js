// The media, and its clock.
//
// Events: "start" and "stop" bracket each unbroken stretch of playback, and "progress" comes several times
// a second within one. "seek" follows a jump. Each gives the media's time.

import { el } from "../../common/dom.js";
import { clamp } from "../../common/format.js";
import { RETRY_MS } from "../api.js";

const END_SLACK_S = 0.02;

export class Player extends EventTarget {
  playing = false;
  ready = false;
  failed = false;
  furthest = () => Infinity; // how far a seek may go
  stopAt = Infinity; // where the present playback is to stop
  #known = 0; // the last time seen; it stands in while the media is loading
  #flowingFrom = 0;
  #retry;

  /** `duration` is the server's at first and then the browser's, and stays known if the media fail. */
  constructor({ media: url, has_video: hasVideo, duration_s: duration }, signal) {
    super();
    this.duration = duration;
    const media = (this.media = el(hasVideo ? "video" : "audio", {
      src: url, preload: "auto", playsinline: true, disablepictureinpicture: true, disableremoteplayback: true,
      oncontextmenu: (event) => event.preventDefault(), // its menu offers speed, looping and controls
    }));
    const on = (type, handle) => media.addEventListener(type, handle, { signal });
    on("loadedmetadata", () => {
      [this.ready, this.failed] = [true, false];
      if (this.#known) this.#moveMedia();
    });
    on("durationchange", () => {
      if (Number.isFinite(media.duration)) this.duration = media.duration;
    });
    on("error", () => {
      media.pause();
      this.#stop();
      [this.ready, this.failed] = [false, true];
      clearTimeout(this.#retry); // a second try would interrupt the clip after the first had succeeded
      this.#retry = setTimeout(() => signal.aborted || media.load(), RETRY_MS);
    });
    // Media keys and headsets play, pause and seek without asking this page.
    on("play", () => media.paused || this.play());
    on("pause", () => media.paused && this.pause());
    on("seeking", () => {
      if (Math.abs(media.currentTime - this.#known) < END_SLACK_S) return;
      this.#stop();
      this.seek(media.currentTime);
    });
    on("ratechange", () => (media.playbackRate = 1));
    on("playing", () => (this.#flowingFrom = this.#known));
    on("timeupdate", () => {
      this.stopIfDue();
      if (!this.playing || media.seeking) return;
      this.#known = media.currentTime;
      this.#emit("progress");
    });
    document.addEventListener("visibilitychange", () => document.hidden && this.pause(), { signal });
    signal.addEventListener("abort", () => {
      this.pause();
      media.removeAttribute("src"); // frees the connection; a browser allows a server only six
      media.load();
    });
    media.load(); // phones ignore `preload`
  }

  get time() {
    return this.ready ? this.media.currentTime : this.#known;
  }

  get buffering() {
    return !this.ready || (this.playing && (this.media.seeking || this.media.readyState < this.media.HAVE_FUTURE_DATA));
  }

  isEnd(time) {
    return time >= this.duration - END_SLACK_S;
  }

  get ended() {
    return this.isEnd(this.time);
  }

  /** The media's time at which an input happened. On a busy computer its handler runs later than that. */
  timeOf(input) {
    if (!input || !this.playing || this.buffering) return this.time;
    const lateS = Math.max(0, performance.now() - input.timeStamp) / 1000;
    return clamp(this.time - lateS, Math.min(this.#flowingFrom, this.time), this.time);
  }

  on(type, handle) {
    this.addEventListener(type, (event) => handle(event.detail));
  }

  play() {
    if (this.playing) return;
    if (!this.ready || this.ended) return this.media.pause();
    this.playing = true;
    this.#known = this.#flowingFrom = this.time;
    this.#emit("start");
    this.media.play().catch(() => this.media.paused && this.pause());
  }

  pause() {
    this.media.pause();
    if (this.playing) this.#known = this.time;
    this.#stop();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  /** Seeking pauses, so that the rater can get ready before the rating goes on. */
  seek(time) {
    this.pause();
    this.#known = clamp(time, 0, Math.min(this.furthest(), this.duration));
    if (this.ready) this.#moveMedia();
    this.#emit("seek");
  }

  /** Call it for every frame: the media's own clock ticks only four times a second. */
  stopIfDue() {
    if (this.playing && this.time >= this.stopAt) this.seek(this.stopAt);
  }

  /** It stops just short of the end: Firefox fails for good on a seek to the very end of a WAV file. */
  #moveMedia() {
    this.media.currentTime = Math.min(this.#known, this.duration - END_SLACK_S / 4);
  }

  #stop() {
    if (!this.playing) return;
    this.playing = false;
    this.stopAt = Infinity;
    this.#emit("stop");
  }

  #emit(type) {
    this.dispatchEvent(new CustomEvent(type, { detail: this.#known }));
  }
}
