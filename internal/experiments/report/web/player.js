// The controls that play a run. The slider's last place is the whole run.
import { part } from "./format.js";
import { clamp } from "./view.js";

/** @typedef {import("./playback.js").Playback} Playback */

export class Player {
  /**
   * @param {HTMLElement} root
   * @param {Playback} playback
   * @param {(moment: import("./playback.js").Moment | undefined) => void} show
   */
  constructor(root, playback, show) {
    this.playback = playback;
    this.show = show;
    this.last = playback.steps.length;
    this.step = this.last;
    this.timer = 0;
    this.panel = part(root, ".moment", HTMLElement);
    this.count = part(root, ".player output", HTMLElement);
    this.button = part(root, ".play", HTMLElement);
    this.slider = part(root, ".player input", HTMLInputElement);
    this.slider.max = String(this.last);
    this.slider.addEventListener("input", () => this.stopAt(this.slider.valueAsNumber));
    this.button.addEventListener("click", () => this.toggle());
    part(root, ".next", HTMLElement).addEventListener("click", () => this.forward());
    part(root, ".back", HTMLElement).addEventListener("click", () => this.stopAt(this.step - 1));
    this.label();
  }

  label() {
    this.slider.value = String(this.step);
    this.count.textContent = this.step < this.last ? `Step ${this.step + 1} of ${this.last}` : "The whole run";
    this.button.textContent = this.timer ? "Pause" : "Play";
    this.panel.ariaLive = this.timer ? "off" : "polite"; // a screen reader could not keep up
  }

  /** @param {number} step */
  go(step) {
    this.step = clamp(step, 0, this.last);
    const moment = this.step < this.last ? this.playback.moment(this.step) : undefined;
    this.panel.replaceChildren(...(moment ? this.playback.panels(moment) : []));
    this.label();
    this.show(moment);
  }

  /** @param {number} step */
  stopAt(step) {
    clearInterval(this.timer);
    this.timer = 0;
    this.go(step);
  }

  forward() {
    this.stopAt((this.step + 1) % (this.last + 1));
  }

  toggle() {
    if (this.timer) return this.stopAt(this.step);
    // A few steps go slowly enough to read, and many take about a minute.
    const pause = clamp(60_000 / this.last, 80, 1500);
    this.timer = setInterval(() => (this.step + 1 < this.last ? this.go(this.step + 1) : this.stopAt(this.last)), pause);
    return this.go(this.step % this.last);
  }
}
