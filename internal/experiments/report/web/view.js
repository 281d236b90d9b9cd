// The part of a run that is in sight, and where it falls on the chart.

/** @typedef {import("./model.js").Run} Run */

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class View {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.from = run.scene.from;
    this.to = run.scene.to;
    this.top = 0;
    this.bottom = run.height;
    /** The latest time that can be shown. A plan can reach beyond the run's end. */
    this.horizon = run.scene.to;
    /** The plot's edges, in CSS pixels. */
    this.box = { left: 0, right: 1, top: 0, bottom: 1 };
  }

  /** @type {(t: number) => number} */
  x(t) {
    return this.box.left + ((t - this.from) / (this.to - this.from)) * (this.box.right - this.box.left);
  }

  /** @type {(height: number) => number} */
  y(height) {
    return this.box.top + ((height - this.top) / (this.bottom - this.top)) * (this.box.bottom - this.box.top);
  }

  /** @type {(x: number) => number} */
  timeAt(x) {
    return this.from + ((x - this.box.left) / (this.box.right - this.box.left)) * (this.to - this.from);
  }

  /** @type {(y: number) => number} */
  heightAt(y) {
    return this.top + ((y - this.box.top) / (this.box.bottom - this.box.top)) * (this.bottom - this.top);
  }

  /** @type {(from: number, to: number) => void} */
  setTimes(from, to) {
    const first = this.run.scene.from;
    const length = clamp(to - from, 4, this.horizon - first);
    this.from = clamp(from, first, this.horizon - length);
    this.to = this.from + length;
  }

  /** @type {(top: number, bottom: number) => void} */
  setHeights(top, bottom) {
    const height = clamp(bottom - top, 4000, this.run.height);
    this.top = clamp(top, 0, this.run.height - height);
    this.bottom = this.top + height;
  }

  /** @type {(by: number, around: number) => void} */
  zoomTime(by, around) {
    const factor = Math.min(by, Math.max((this.to - this.from) / 4, 1));
    this.setTimes(around - (around - this.from) / factor, around + (this.to - around) / factor);
  }

  /** @type {(by: number, around: number) => void} */
  zoomRows(by, around) {
    const factor = Math.min(by, Math.max((this.bottom - this.top) / 4000, 1));
    this.setHeights(around - (around - this.top) / factor, around + (this.bottom - around) / factor);
  }

  /**
   * Moves by shares of what is in sight.
   * @type {(right: number, down: number) => void}
   */
  move(right, down) {
    const [later, lower] = [right * (this.to - this.from), down * (this.bottom - this.top)];
    this.setTimes(this.from + later, this.to + later);
    this.setHeights(this.top + lower, this.bottom + lower);
  }

  showAll() {
    this.setTimes(this.run.scene.from, this.horizon);
    this.setHeights(0, this.run.height);
  }

  /**
   * Brings a time and a height to the middle, if they are out of sight.
   * @type {(t: number, height: number) => void}
   */
  reveal(t, height) {
    const shares = [(t - this.from) / (this.to - this.from), (height - this.top) / (this.bottom - this.top)];
    const [right, down] = shares.map((share) => (share < 0 || share > 0.97 ? share - 0.5 : 0));
    this.move(right, down);
  }

  /**
   * The job that is drawn at a point, or -1. Nothing is drawn after `now`.
   * @type {(x: number, y: number, now: number) => number}
   */
  jobAt(x, y, now) {
    const [{ blocks }, t, height] = [this.run, this.timeAt(x), this.heightAt(y)];
    if (x < this.box.left || x > this.box.right || y < this.box.top || y > this.box.bottom || t > now) return -1;
    for (let i = 0; i < blocks.count; i++) {
      if (blocks.start[i] <= t && t < blocks.end[i] && blocks.top[i] <= height && height < blocks.bottom[i]) return blocks.job[i];
    }
    return -1;
  }
}
