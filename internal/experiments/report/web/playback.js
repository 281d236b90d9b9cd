// A small run, step by step: what the scheduler faced at each moment, and what it had promised.
import { element, jobLink, plural, sizeOf, span } from "./format.js";
import { because, titled } from "./story.js";

/** @typedef {import("./model.js").Run} Run */
/** @typedef {import("./model.js").Job} Job */
/** @typedef {import("./model.js").RunEvent} RunEvent */
/** @typedef {import("./format.js").Clock} Clock */
/** @typedef {import("./draw.js").Area & {job: number}} Claim */

/**
 * @typedef {object} Moment The state just after all that happened at `now`.
 * @property {number} now
 * @property {{job: Job, reason: string, plan: RunEvent | undefined}[]} queue In order of submission.
 * @property {Claim[]} running From now to each job's limit, which is all that a scheduler knows.
 * @property {Claim[]} reserved
 */

const MOST_QUEUED = 100;

/** @type {(tag: string, ...cells: (Node | string)[]) => HTMLElement} */
const tableRow = (tag, ...cells) => element("tr", "", ...cells.map((cell) => element(tag, "label", cell)));

/**
 * A reservation names nodes and not GPUs, so it is drawn on the first free part of each, or else at its top.
 * @type {(claim: Claim, bottom: number, others: Claim[]) => Claim}
 */
function placed(claim, bottom, others) {
  const near = others.filter((o) => o.start < claim.end && o.end > claim.start && o.top < bottom && o.bottom > claim.top);
  const height = claim.bottom - claim.top;
  const tops = [claim.top, ...near.map((o) => o.bottom)].toSorted((a, b) => a - b);
  const top = tops.find((t) => t + height <= bottom + 1 && !near.some((o) => o.top < t + height - 1 && o.bottom > t + 1)) ?? claim.top;
  return { ...claim, top, bottom: top + height };
}

export class Playback {
  /**
   * @param {Run} run
   * @param {Clock} clock
   */
  constructor(run, clock) {
    this.run = run;
    this.clock = clock;
    this.jobs = Array.from({ length: run.count }, (_, index) => run.job(index));
    const times = this.jobs.flatMap((job) => [job.submit, ...[...job.periods, ...job.queued].flatMap((s) => [s.start, s.end])]);
    const changes = run.scene.events.filter((e) => e.kind !== "reason").map((e) => e.at);
    const { from, to } = run.scene;
    this.steps = [...new Set([from, ...times, ...changes])].filter((t) => t >= from && t <= to + 1e-3).toSorted((a, b) => a - b);
    // Plans go by limits, and so reach past the run's end. A few far ones must not shrink the rest to nothing.
    const planned = run.scene.events.reduce((last, e) => Math.max(last, e.kind === "reserved" ? e.planned + this.jobs[e.job].limit : 0), to);
    this.horizon = Math.min(planned, to + (to - from) / 2);
  }

  /**
   * @param {number} step
   * @returns {Moment}
   */
  moment(step) {
    const [now, { blocks, scene }] = [this.steps[step], this.run];
    /** @type {Moment} */
    const moment = { now, queue: [], running: [], reserved: [] };
    for (let i = 0; i < blocks.count; i++) {
      const [start, job] = [blocks.start[i], this.jobs[blocks.job[i]]];
      if (start <= now && now < blocks.end[i]) {
        moment.running.push({ job: job.index, start: now, end: Math.max(start + (job.limit || Infinity), now), top: blocks.top[i], bottom: blocks.bottom[i] });
      }
    }
    for (const job of this.jobs) {
      const stretch = job.queued.find((s) => s.start <= now && now < s.end);
      if (!stretch) continue;
      const last = (/** @type {string[]} */ ...kinds) => job.events.findLast((e) => kinds.includes(e.kind) && e.at >= stretch.start && e.at <= now);
      const promise = last("reserved", "unreserved");
      const plan = promise?.kind === "reserved" ? promise : undefined;
      moment.queue.push({ job, reason: last("waiting")?.name ?? "SchedulerCycle", plan });
      if (!plan) continue;
      const each = (1000 * (scene.unit === "GPU" ? job.gpus : job.cpus)) / plan.rows.length;
      for (const row of plan.rows) {
        const [top, bottom] = [scene.tops[row], scene.tops[row + 1]];
        const claim = { job: job.index, start: plan.planned, end: plan.planned + (job.limit || Infinity), top, bottom: Math.min(top + (each || Infinity), bottom) };
        const [area, above] = [placed(claim, bottom, [...moment.running, ...moment.reserved]), moment.reserved.at(-1)];
        if (above?.job === job.index && above.bottom === area.top) above.bottom = area.bottom;
        else moment.reserved.push(area);
      }
    }
    return moment;
  }

  /**
   * What happened at a moment, in the engine's order.
   * @param {Moment} moment
   */
  news({ now, queue }) {
    /** @type {(Node | string)[][][]} */
    const [ends, arrivals, starts, plans] = [[], [], [], []];
    for (const job of this.jobs) {
      job.periods.forEach((period, i) => {
        const last = i === job.periods.length - 1 && job.state !== "PENDING";
        const how = !last ? "is stopped" : { COMPLETED: "ends", TIMEOUT: "is killed at its limit", RUNNING: "still runs as the log ends" }[job.state];
        if (period.end === now && job.periods[i + 1]?.start !== now) ends.push([jobLink(job), ` ${how ?? `ends as ${job.state}`}.`]);
        if (period.start !== now) return;
        const passed = queue.filter((q) => q.job.submit < job.submit);
        const whom = passed.length === 1 ? passed[0].job.id : plural(passed.length, "job");
        if (job.periods[i - 1]?.end === now) starts.push([jobLink(job), " is resized, moved or started again."]);
        else starts.push([jobLink(job), passed.length > 0 ? ` starts, ahead of ${whom}, which came earlier.` : " starts."]);
      });
      const limit = job.limit > 0 ? ` for at most ${span(job.limit)}` : "";
      if (job.submit === now) arrivals.push([jobLink(job), job.state === "REJECTED" ? ` is refused: ${job.note}.` : ` arrives, and asks for ${sizeOf(job)}${limit}.`]);
      if (job.queued.at(-1)?.end === now && job.periods.at(-1)?.start !== now) ends.push([jobLink(job), " leaves the queue without a start."]);
    }
    for (const { job, plan, reason } of queue) {
      if (plan?.at === now) plans.push([jobLink(job), ` has a reservation for ${this.clock.said(plan.planned)}.`]);
      else if (queue.length < 10 && job.events.some((e) => e.kind === "waiting" && e.at === now)) plans.push([jobLink(job), ` waits: ${because(this.run, reason)}.`]);
    }
    return [...ends, ...arrivals, ...starts, ...plans].slice(0, MOST_QUEUED);
  }

  /** @param {Moment} moment */
  panels(moment) {
    const rows = moment.queue.slice(0, MOST_QUEUED).map(({ job, reason, plan }) =>
      tableRow("td", jobLink(job), sizeOf(job), job.limit > 0 ? span(job.limit) : "none", this.run.scene.causes[reason]?.title || reason, plan ? this.clock.said(plan.planned) : ""));
    const count = moment.queue.length;
    const title = count === 0 ? "The queue is empty" : `${plural(count, "job")} waiting, by arrival${count > MOST_QUEUED ? `: the first ${MOST_QUEUED}` : ""}`;
    const queue = element("div", "queue", element("h4", "", title));
    if (count > 0) queue.append(element("table", "", tableRow("th", "Job", "Size", "Limit", "Why", "Reserved for"), ...rows));
    const news = this.news(moment);
    return [element("div", "news", ...titled(`At ${this.clock.said(moment.now)}`, news.length > 0 ? news : [["Only the reasons or the plans change."]])), queue];
  }
}
