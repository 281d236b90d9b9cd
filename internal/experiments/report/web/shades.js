// What a job's shade stands for. The scales are fixed, so that two runs can be set side by side.
import { DAY, HOUR, MINUTE, shorten } from "./format.js";

/** @typedef {import("./model.js").Run} Run */
/** @typedef {{title: string, names: string[], of: (job: number) => number}} Scale A shade without a name is not used. */

/** @type {(bounds: number[], value: number) => number} */
function bandOf(bounds, value) {
  let band = 0;
  while (band < bounds.length && value > bounds[band]) band++;
  return band;
}

/** @type {Record<string, (run: Run) => Scale>} */
const SCALES = {
  wait(run) {
    const bounds = [MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, 2 * DAY];
    return { title: "Waited", names: ["≤ 1 min", "≤ 15 min", "≤ 1 h", "≤ 6 h", "≤ 2 d", "longer"], of: (job) => bandOf(bounds, run.waitOf(job)) };
  },
  size({ scene }) {
    const [bounds, sizes] = scene.unit === "GPU" ? [[1, 2, 4, 8, 32], scene.jobs.gpus] : [[1, 4, 16, 64, 256], scene.jobs.cpus];
    return { title: `${scene.unit}s`, names: [...bounds.map((bound) => `≤ ${bound}`), "more"], of: (job) => bandOf(bounds, sizes[job]) };
  },
  user({ scene, blocks }) {
    /** @type {Map<number, number>} */
    const use = new Map();
    for (let i = 0; i < blocks.count; i++) {
      const user = scene.jobs.user[blocks.job[i]];
      use.set(user, (use.get(user) ?? 0) + (blocks.end[i] - blocks.start[i]) * (blocks.bottom[i] - blocks.top[i]));
    }
    const heaviest = [...use].toSorted((a, b) => b[1] - a[1]).map(([user]) => user);
    const names = [use.size > 5 ? "others" : "", "", "", "", "", ""];
    const shades = new Map([5, 1, 3, 2, 4].slice(0, use.size).map((shade, rank) => [heaviest[rank], shade])); // far apart first
    for (const [user, shade] of shades) names[shade] = shorten(scene.words[user] || "no user", 12);
    return { title: "User", names, of: (job) => shades.get(scene.jobs.user[job]) ?? 0 };
  },
  order(run) {
    const { submit } = run.scene.jobs;
    const shades = new Uint8Array(run.count);
    let [ofEarlier, ofAll] = [-Infinity, -Infinity]; // the latest starts so far
    for (let job = 0; job < run.count; job++) {
      if (job > 0 && submit[job] > submit[job - 1]) ofEarlier = ofAll;
      const start = submit[job] + run.waitOf(job);
      shades[job] = start < ofEarlier - 1e-3 ? 4 : 0;
      if (start > ofAll) ofAll = start;
    }
    return { title: "Started", names: ["in turn", "", "", "", "before a job that came earlier", ""], of: (job) => shades[job] };
  },
};

/**
 * Shades the run's blocks, and returns the legend.
 * @type {(run: Run, by: string) => {title: string, names: string[]}}
 */
export function applyShades(run, by) {
  if (run.aggregated) return { title: "Allocated", names: ["≤ 17%", "≤ 33%", "≤ 50%", "≤ 67%", "≤ 83%", "more"] };
  const [scale, { blocks }] = [SCALES[by](run), run];
  for (let i = 0; i < blocks.count; i++) blocks.shade[i] = scale.of(blocks.job[i]);
  return scale;
}
