// A run as the page holds it. Times are seconds on the run's clock. Heights are thousandths of a GPU, down from the first node.

/**
 * @typedef {object} Scene What the Go side wrote, in columns, which compress well.
 * @property {number} from
 * @property {number} to
 * @property {boolean} dated
 * @property {number} epoch
 * @property {string} zone
 * @property {string} title
 * @property {string} unit "GPU" or "CPU"
 * @property {string[]} rows A node each, or in an aggregated run a group of them.
 * @property {number[]} tops Each row's, and then the bottom of the last.
 * @property {string[]} words The texts that the columns user, state, note, hosts and waits point to.
 * @property {Record<string, {title: string, because: string}>} causes
 * @property {JobColumns} jobs In order of submission.
 * @property {{job: number[], after: number[], length: number[]}} periods By job. `after` is from the submission.
 * @property {{period: number[], top: number[], height: number[]}} bars
 * @property {[number, number, number, number][]} outages Start, end, top and bottom.
 * @property {string[]} heat For an aggregated run, a digit for each step of each row: 0 for idle, or a shade from 1.
 * @property {RunEvent[]} events Empty unless the run can be played.
 */

/**
 * @typedef {Record<"user" | "state" | "note" | "hosts" | "submit" | "limit" | "gpus" | "cpus", number[]> & {id: string[], waits: number[][], slowed: number[][]}} JobColumns
 * A limit of 0 is none. Waits are pairs of a reason and its seconds, and so is the time that a job lost on its nodes.
 */

/** @typedef {{at: number, job: number, kind: string, name: string, text: string, other: number, planned: number, rows: number[]}} RunEvent */

/** @typedef {{start: number, end: number}} Stretch */

/**
 * @typedef {object} Job
 * @property {number} index
 * @property {string} id
 * @property {string} user
 * @property {string} state
 * @property {string} note
 * @property {string} hosts
 * @property {number} submit
 * @property {number} limit
 * @property {number} gpus
 * @property {number} cpus
 * @property {{reason: string, seconds: number}[]} waits The longest first.
 * @property {{reason: string, seconds: number}[]} slowed What it lost beyond its recorded time, the most first.
 * @property {Stretch[]} periods
 * @property {Stretch[]} queued
 * @property {number} wait Until its first start.
 * @property {RunEvent[]} events
 */

/** @param {number} seconds */
const toMilli = (seconds) => Math.round(seconds * 1e3) / 1e3;

/**
 * @param {string} packed
 * @returns {Promise<Scene>}
 */
export async function unpack(packed) {
  const text = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const scene = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  for (const part of [scene, scene.jobs, scene.periods, scene.bars]) {
    for (const key of Object.keys(part)) part[key] ??= []; // Go writes an empty list as null
  }
  return scene;
}

/** The rectangles of the chart, as arrays that a redraw can run through quickly. */
class Blocks {
  /** @param {number} most */
  constructor(most) {
    this.count = 0;
    this.start = new Float64Array(most);
    this.end = new Float64Array(most);
    this.top = new Float64Array(most);
    this.bottom = new Float64Array(most);
    /** Its job, or -1 for a cell of an aggregated run. */
    this.job = new Int32Array(most);
    this.shade = new Uint8Array(most);
    // Blocks of one stretch of time form a group. Most groups are too short to show, and are told so from a compact list.
    this.groups = 0;
    /** Each group's start and end. */
    this.times = new Float64Array(2 * most);
    /** Group g's blocks run from first[g] to first[g+1]. */
    this.first = new Int32Array(most + 1);
  }

  /** @type {(start: number, end: number, top: number, bottom: number, job: number, shade: number) => void} */
  add(start, end, top, bottom, job, shade) {
    const i = this.count++;
    this.start[i] = start;
    this.end[i] = end;
    this.top[i] = top;
    this.bottom[i] = bottom;
    this.job[i] = job;
    this.shade[i] = shade;
    if (i === 0 || start !== this.start[i - 1] || end !== this.end[i - 1]) {
      this.times[2 * this.groups] = start;
      this.times[2 * this.groups++ + 1] = end;
    }
    this.first[this.groups] = this.count;
  }
}

export class Run {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.count = scene.jobs.id.length;
    this.height = Math.max(scene.tops[scene.rows.length], 1);
    this.aggregated = scene.heat.length > 0;
    /** Job j's periods run from firstPeriod[j] to firstPeriod[j+1]. */
    this.firstPeriod = new Int32Array(this.count + 1);
    for (const job of scene.periods.job) this.firstPeriod[job + 1]++;
    for (let job = 0; job < this.count; job++) this.firstPeriod[job + 1] += this.firstPeriod[job];
    /** @type {RunEvent[][]} */
    this.events = [];
    for (const event of scene.events) (this.events[event.job] ??= []).push(event);
    /** Each period's, or -1 if it has none. */
    this.firstBlock = new Int32Array(scene.periods.job.length).fill(-1);
    this.blocks = this.aggregated ? this.cells() : this.bars();
  }

  bars() {
    const { bars, periods } = this.scene;
    const blocks = new Blocks(bars.period.length);
    for (let first = 0; first < bars.period.length; first = blocks.count) {
      const period = bars.period[first];
      const { start, end } = this.period(period);
      for (let i = first; bars.period[i] === period; i++) blocks.add(start, end, bars.top[i], bars.top[i] + bars.height[i], periods.job[period], 0);
      this.firstBlock[period] = first;
    }
    return blocks;
  }

  cells() {
    const { heat, from, to, tops } = this.scene;
    const steps = heat[0].length;
    const blocks = new Blocks(heat.length * steps);
    const at = (/** @type {number} */ step) => from + ((to - from) * step) / steps;
    heat.forEach((row, r) => {
      for (const same of row.matchAll(/([1-9])\1*/g)) {
        blocks.add(at(same.index), at(same.index + same[0].length), tops[r], tops[r + 1], -1, Number(same[1]) - 1);
      }
    });
    return blocks;
  }

  /**
   * @param {number} index
   * @returns {Stretch}
   */
  period(index) {
    const { periods, jobs } = this.scene;
    const start = toMilli(jobs.submit[periods.job[index]] + periods.after[index]);
    return { start, end: toMilli(start + periods.length[index]) };
  }

  /**
   * The wait of a job that started, or else NaN.
   * @param {number} job
   */
  waitOf(job) {
    return this.firstPeriod[job] < this.firstPeriod[job + 1] ? this.scene.periods.after[this.firstPeriod[job]] : NaN;
  }

  /**
   * @param {number} index
   * @returns {Job}
   */
  job(index) {
    const { jobs, words } = this.scene;
    const [waits, slowed] = [jobs.waits[index], jobs.slowed[index] ?? []].map((pairs) =>
      Array.from({ length: pairs.length / 2 }, (_, i) => ({ reason: words[pairs[2 * i]], seconds: pairs[2 * i + 1] })).toSorted((a, b) => b.seconds - a.seconds));
    /** @type {Stretch[][]} */
    const [periods, queued] = [[], []];
    const total = waits.reduce((sum, w) => sum + w.seconds, 0);
    let [from, left] = [jobs.submit[index], total];
    for (let p = this.firstPeriod[index]; p < this.firstPeriod[index + 1]; p++) {
      const period = this.period(p);
      periods.push(period);
      if (period.start > from) queued.push({ start: from, end: period.start });
      left -= period.start - from;
      from = period.end;
    }
    if (left > 0.01) queued.push({ start: from, end: toMilli(from + left) }); // less is rounding
    return {
      index, id: jobs.id[index], user: words[jobs.user[index]], state: words[jobs.state[index]], note: words[jobs.note[index]],
      hosts: words[jobs.hosts[index]], submit: jobs.submit[index], limit: jobs.limit[index], gpus: jobs.gpus[index], cpus: jobs.cpus[index],
      waits, slowed, periods, queued, wait: periods.length > 0 ? this.waitOf(index) : total,
      events: this.events[index] ?? [],
    };
  }

  /**
   * The row at a height.
   * @param {number} y
   */
  rowAt(y) {
    let [low, high] = [0, this.scene.rows.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.scene.tops[middle] <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /**
   * The blocks of a job, or none for -1.
   * @param {number} job
   */
  blocksOf(job) {
    const found = [];
    for (let period = this.firstPeriod[job]; period < this.firstPeriod[job + 1]; period++) {
      for (let i = this.firstBlock[period]; this.scene.bars.period[i] === period; i++) found.push(i);
    }
    return found;
  }
}
