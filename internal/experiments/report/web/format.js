// Words for numbers and times, and elements for words. A user's text only ever enters the page as a text node.

/** @typedef {import("./model.js").Scene} Scene */

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86400;

/**
 * A length of time to about three figures, as the command line writes it.
 * @param {number} seconds
 */
export function span(seconds) {
  /** @type {[number, string]} */
  const [value, unit] = seconds >= 2 * DAY ? [seconds / DAY, "d"] : seconds >= HOUR ? [seconds / HOUR, "h"] : seconds >= 2 * MINUTE ? [seconds / MINUTE, "min"] : [seconds, "s"];
  return `${value.toFixed(value >= 100 || Number.isInteger(value) ? 0 : 1)}\u00a0${unit}`;
}

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {{gpus: number, cpus: number}} job */
export const sizeOf = (job) => (job.gpus > 0 ? plural(job.gpus, "GPU") : plural(job.cpus, "CPU"));

/** @type {(text: string, most: number) => string} */
export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text);

/** @param {number} n */
const twoFigures = (n) => String(Math.floor(n)).padStart(2, "0");

const ROUND_STEPS = [1, 2, 5, 10, 30, ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE), ...[1, 2, 3, 6, 12].map((n) => n * HOUR)];

/** Writes a run's times: as dates or, if its trace has none, as Slurm writes a time elapsed. */
export class Clock {
  /** @param {Scene} scene */
  constructor(scene) {
    this.epoch = scene.epoch;
    this.zone = scene.zone;
    /** @type {Intl.DateTimeFormat | undefined} */
    this.dates = undefined;
    for (const timeZone of scene.dated ? ["UTC", scene.zone] : []) {
      try { // Swedish is written as ISO 8601 is
        this.dates = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
        this.zone = timeZone;
      } catch {
        // This browser does not know the zone. The axis names the one that it shows.
      }
    }
  }

  /** @param {number} t */
  at(t) {
    if (this.dates) return this.dates.format((this.epoch + Math.floor(t)) * 1e3);
    const time = `${twoFigures((t % DAY) / HOUR)}:${twoFigures((t % HOUR) / MINUTE)}:${twoFigures(t % MINUTE)}`;
    return t >= DAY ? `${Math.floor(t / DAY)}-${time}` : time;
  }

  /**
   * A time for a sentence, which no line's end will break.
   * @param {number} t
   */
  said(t) {
    return this.at(t).replaceAll("-", "\u2011");
  }

  /**
   * At most so many round times, with their labels.
   * @type {(from: number, to: number, most: number) => {at: number, label: string}[]}
   */
  ticks(from, to, most) {
    let step = ROUND_STEPS.find((s) => (to - from) / s <= most) ?? DAY;
    for (let i = 0; (to - from) / step > most; i++) step *= [2, 2.5, 2][i % 3];
    // What to add to a time for midnight to fall on a whole day.
    const shift = (/** @type {number} */ t) => (this.dates ? Date.parse(`${this.at(t).replace(" ", "T")}Z`) / 1e3 - Math.floor(t) : 0);
    const [ticks, first] = [/** @type {{at: number, label: string}[]} */ ([]), shift(from)];
    for (let even = Math.ceil((from + first) / step) * step - first; even <= to; even += step) {
      const at = step > HOUR ? even + first - shift(even) : even; // the clocks may have changed since
      const text = this.at(at);
      const [minutes, date] = [step >= MINUTE ? text.slice(0, -3) : text, text.slice(0, 10)];
      if (!this.dates) ticks.push({ at, label: step >= DAY ? `${at / DAY} d` : minutes });
      else ticks.push({ at, label: step >= DAY || text.endsWith("00:00:00") ? date : minutes.slice(11) });
    }
    return ticks;
  }
}

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * A job's id, as a button that chooses it.
 * @param {{id: string, index: number}} job
 */
export function jobLink(job) {
  const button = element("button", "link", job.id);
  button.dataset.job = String(job.index);
  return button;
}

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
export function part(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** @type {(svg: Element, title: string) => void} */
export function saveSVG(svg, title) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
  link.download = `${title.toLowerCase().replaceAll(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80).replaceAll(/^-|-$/g, "")}.svg`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
