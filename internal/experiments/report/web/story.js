// Why one job waited, from what the page holds of the run. It follows `dryrack explain`.
import { element, jobLink, plural, sizeOf, span } from "./format.js";

/** @typedef {import("./model.js").Run} Run */
/** @typedef {import("./model.js").Job} Job */
/** @typedef {import("./format.js").Clock} Clock */
/** @typedef {(Node | string)[]} Line */

const MOST_LINES = 3;

/** @type {(run: Run, reason: string) => string} */
export const because = (run, reason) => run.scene.causes[reason]?.because || reason;

/** @type {(job: Job, clock: Clock) => string} */
function outcome(job, clock) {
  const text = `It was submitted at ${clock.said(job.submit)}`;
  if (job.state === "REJECTED") return `${text} and refused: ${job.note}.`;
  if (job.periods.length === 0) return `${text} and never started. After ${span(job.wait)} it was ${job.state}.`;
  const pass = { main: " The main scheduler started it.", backfill: " A backfill pass started it." }[job.events.find((e) => e.kind === "started")?.name ?? ""];
  return `${text} and ${job.wait > 0 ? `waited ${span(job.wait)}` : "did not wait"}.${pass ?? ""}`;
}

/**
 * The jobs that ran on its nodes while it waited for room. The last to end, which made the room, comes first.
 * @type {(run: Run, job: Job) => {job: number, end: number}[]}
 */
function holders(run, job) {
  if (job.periods.length === 0 || !job.waits.some((w) => ["Resources", "Fragmentation", "CPUsOrMemory"].includes(w.reason))) return [];
  const [{ blocks }, { tops }, { start }] = [run, run.scene, job.periods[0]];
  const nodes = run.blocksOf(job.index).filter((i) => blocks.start[i] === start)
    .map((i) => [tops[run.rowAt(blocks.top[i])], tops[run.rowAt(blocks.bottom[i] - 1) + 1]]);
  /** @type {Map<number, number>} */
  const ends = new Map();
  for (let i = 0; i < blocks.count; i++) {
    const meanwhile = blocks.end[i] > job.submit && blocks.end[i] <= start && blocks.job[i] !== job.index;
    if (meanwhile && nodes.some(([top, bottom]) => blocks.top[i] < bottom && blocks.bottom[i] > top)) ends.set(blocks.job[i], blocks.end[i]);
  }
  return [...ends].toSorted((a, b) => b[1] - a[1]).slice(0, MOST_LINES).map(([other, end]) => ({ job: other, end }));
}

/**
 * The seconds of its first wait under each of Slurm's reasons, and behind each job.
 * @param {Job} job
 */
function named(job) {
  const [reasons, ahead] = [/** @type {Map<string, number>} */ (new Map()), /** @type {Map<number, number>} */ (new Map())];
  const until = job.submit + job.wait;
  const notes = job.events.filter((e) => e.kind === "reason" && e.at < until);
  notes.forEach((e, i) => {
    const [seconds, name] = [(notes[i + 1]?.at ?? until) - e.at, e.text ? `${e.name} (${e.text})` : e.name];
    if (seconds > 0) reasons.set(name, (reasons.get(name) ?? 0) + seconds);
    if (seconds > 0 && e.other >= 0) ahead.set(e.other, (ahead.get(e.other) ?? 0) + seconds);
  });
  return { reasons: [...reasons].toSorted((a, b) => b[1] - a[1]), ahead: [...ahead].toSorted((a, b) => b[1] - a[1]).slice(0, MOST_LINES) };
}

/** @type {(run: Run, job: Job, clock: Clock) => Line[]} */
function running(run, job, clock) {
  if (job.periods.length === 0) return [];
  const ran = span(job.periods.reduce((sum, p) => sum + p.end - p.start, 0));
  const ending = { TIMEOUT: "was killed at its limit", RUNNING: "had not ended", PENDING: "was waiting again at the end" }[job.state] ?? `ended as ${job.state}`;
  /** @type {Line[]} */
  const lines = [[`From ${clock.said(job.periods[0].start)} it ran on ${job.hosts} for ${ran}, and ${ending}.`]];
  if (job.periods.length > 1) lines.push([`It ran in ${job.periods.length} periods. Those are its last nodes.`]);
  if (job.slowed.length > 0) lines.push([`Against its best placement with nothing else running, it lost ${job.slowed.map((s) => `${span(s.seconds)} to ${s.reason}`).join("; ")}.`]);
  for (const stop of job.events.filter((e) => e.kind === "stopped").slice(0, MOST_LINES)) {
    lines.push(stop.other >= 0 ? [jobLink(run.job(stop.other)), ` preempted it at ${clock.said(stop.at)}.`] : [`It was stopped at ${clock.said(stop.at)} (${stop.name}).`]);
  }
  return lines;
}

/** @type {(title: string, lines: Line[]) => HTMLElement[]} */
export const titled = (title, lines) =>
  lines.length === 0 ? [] : [element("h4", "", title), element("ul", "", ...lines.map((line) => element("li", "", ...line)))];

/** @type {(run: Run, index: number, clock: Clock) => HTMLElement[]} */
export function story(run, index, clock) {
  const job = run.job(index);
  const total = job.waits.reduce((sum, w) => sum + w.seconds, 0);
  const causes = job.waits.map((w) => {
    const meter = element("div", "meter");
    meter.style.width = `${(100 * w.seconds) / total}%`;
    return [element("strong", "", span(w.seconds)), ` because ${because(run, w.reason)}`, meter];
  });
  const { reasons, ahead } = named(job);
  const who = (/** @type {number} */ other) => [jobLink(run.job(other)), ` (${sizeOf(run.job(other))})`];
  const plans = job.events.filter((e) => e.kind === "reserved" && e.at <= job.submit + job.wait);
  const changes = plans.length > 1 ? `, and the plan changed ${plural(plans.length - 1, "time")}` : "";
  return [
    element("h3", "", `Job ${job.id}`),
    element("p", "lead", [job.user && `user ${job.user}`, sizeOf(job), job.limit > 0 ? `limit ${span(job.limit)}` : "no limit"].filter(Boolean).join(" · ")),
    element("p", "", outcome(job, clock)),
    ...titled(job.queued.length > 1 ? "Why it waited, over all its starts" : "Why it waited", causes),
    ...titled("In Slurm's words", reasons.length > 0 ? [[reasons.map(([name, seconds]) => `${name} ${span(seconds)}`).join(", ")]] : []),
    ...titled("In its way", [
      ...holders(run, job).map((h) => [...who(h.job), ` ran on its nodes until ${clock.said(h.end)}.`]),
      ...ahead.map(([other, seconds]) => [...who(other), ` was ahead of it for ${span(seconds)}.`]),
    ]),
    ...titled("Its reservation", plans.length > 0 ? [[`Its start was first planned for ${clock.said(plans[0].planned)}${changes}.`]] : []),
    ...titled("Its run", running(run, job, clock)),
  ];
}
