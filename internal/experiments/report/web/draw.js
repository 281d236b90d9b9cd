// Draws the node-by-time chart. A pixel shows the job at its middle, so a crowd of short jobs looks as full as it was.
import { shorten } from "./format.js";
import { clamp } from "./view.js";

/** @typedef {import("./surface.js").Surface} Surface */
/** @typedef {import("./view.js").View} View */
/** @typedef {{start: number, end: number, top: number, bottom: number}} Area */

/**
 * @typedef {object} Picture
 * @property {View} view
 * @property {import("./format.js").Clock} clock
 * @property {{title: string, names: string[]}} legend
 * @property {number} chosen A job, or -1.
 * @property {import("./playback.js").Moment | undefined} moment Set while the run is being played.
 */

// Places in the list of colours. The shades come last.
const [CARD, IDLE, LINE, INK, SOFT, MARK, KEPT, SHADE] = [0, 1, 2, 3, 4, 5, 6, 7];
const LETTER = 6.8;

function themeColours() {
  const style = getComputedStyle(document.documentElement);
  const names = ["card", "idle", "line", "ink", "soft", "mark", "warn", ...[0, 1, 2, 3, 4, 5].map((n) => `shade-${n}`)];
  return names.map((name) => style.getPropertyValue(`--${name}`).trim());
}

/** @param {string} hex */
function inkOn(hex) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 118 ? "#10141b" : "#ffffff";
}

class Painter {
  /**
   * @param {Surface} surface
   * @param {Picture} picture
   */
  constructor(surface, picture) {
    this.surface = surface;
    this.picture = picture;
    this.view = picture.view;
    this.scene = picture.view.run.scene;
    this.colours = themeColours();
    /** @type {Parameters<Surface["text"]>[]} Text waits until the blocks are done. */
    this.labels = [];
  }

  /** @type {(x0: number, y0: number, x1: number, y1: number, colour: number) => void} */
  fill(x0, y0, x1, y1, colour) {
    const [left, top, right, bottom] = [x0, y0, Math.min(x1, this.surface.width), y1].map((n) => Math.round(n * this.surface.scale));
    this.surface.block(left, top, right, bottom, colour);
  }

  /**
   * An area's edges on the chart, cut to the plot. There are none if it is out of sight.
   * @param {Area} area
   */
  edges({ start, end, top, bottom }) {
    const [view, { box }] = [this.view, this.view];
    if (end < view.from || start > view.to || bottom <= view.top || top >= view.bottom) return undefined;
    const [x0, x1] = [start, end].map((t) => clamp(view.x(t), box.left, box.right));
    const [y0, y1] = [top, bottom].map((height) => clamp(view.y(height), box.top, box.bottom));
    return { x0, y0, x1, y1 };
  }

  rows() {
    const [{ view, scene }, { box }] = [this, this.view];
    let free = box.top - 6; // where the next name can go
    for (let row = view.run.rowAt(view.top); row < scene.rows.length && scene.tops[row] < view.bottom; row++) {
      const [y0, y1] = [Math.max(view.y(scene.tops[row]), box.top), Math.min(view.y(scene.tops[row + 1]), box.bottom)];
      if (y1 - y0 >= 7) this.fill(box.left - 4, y0, box.right, y0 + 1, LINE);
      if ((y0 + y1) / 2 - 6 >= free) {
        this.labels.push([box.left - 7, (y0 + y1) / 2, shorten(scene.rows[row], 20), this.colours[SOFT], "end"]);
        free = (y0 + y1) / 2 + (y1 - y0 >= 13 ? 6 : 14);
      }
    }
  }

  times() {
    const [{ view, surface }, { box }, { clock }] = [this, this.view, this.picture];
    for (const tick of clock.ticks(view.from, view.to, Math.max((box.right - box.left) / 85, 2))) {
      const [x, half] = [view.x(tick.at), (tick.label.length * LETTER) / 2];
      if (x < box.left || x > box.right) continue;
      this.fill(x, box.top, x + 1, box.bottom + 4, LINE);
      this.labels.push([clamp(x, half, surface.width - half), box.bottom + 13, tick.label, this.colours[SOFT], "center"]);
    }
    const range = `${clock.at(view.from)} to ${clock.at(view.to)}${clock.dates ? `, ${clock.zone}` : ""}`;
    this.labels.push([(box.left + box.right) / 2, box.bottom + 30, range, this.colours[SOFT], "center"]);
  }

  legend() {
    const { title, names } = this.picture.legend;
    let x = Math.min(this.view.box.left, Math.max(this.surface.width - 600, 0));
    this.labels.push([x, 9, title, this.colours[INK], "start"]);
    x += title.length * LETTER + 10;
    for (const [i, name] of names.entries()) {
      if (!name || x + 14 > this.surface.width) continue;
      this.fill(x, 3, x + 14, 15, SHADE + i);
      this.labels.push([x + 18, 9, name, this.colours[SOFT], "start"]);
      x += name.length * LETTER + 28;
    }
  }

  // This loop is the whole cost of a large run, so it makes no objects, and passes over a group of blocks at once.
  blocks() {
    const { view, surface } = this;
    const { box, from, top: upper, bottom: lower } = view;
    const { scale } = surface;
    const { groups, times, first, top, bottom, job, shade } = view.run.blocks;
    const to = Math.min(view.to, this.picture.moment?.now ?? Infinity);
    const left = box.left * scale + 0.5;
    const head = box.top * scale + 0.5;
    const perSecond = ((box.right - box.left) * scale) / (view.to - from);
    const perHeight = ((box.bottom - box.top) * scale) / (lower - upper);
    const gap = view.run.aggregated ? 0 : Math.max(Math.floor(scale), 1);
    const inks = this.colours.slice(SHADE).map(inkOn);
    for (let g = 0; g < groups; g++) {
      const start = times[2 * g];
      const end = times[2 * g + 1];
      if (end <= from || start >= to) continue;
      const x0 = (left + (start > from ? start - from : 0) * perSecond) | 0;
      const x1 = (left + ((end < to ? end : to) - from) * perSecond) | 0;
      if (x1 <= x0) continue;
      for (let i = first[g]; i < first[g + 1]; i++) {
        if (bottom[i] <= upper || top[i] >= lower) continue;
        const y0 = (head + (top[i] > upper ? top[i] - upper : 0) * perHeight) | 0;
        const y1 = (head + ((bottom[i] < lower ? bottom[i] : lower) - upper) * perHeight) | 0;
        if (y1 <= y0) continue;
        const apart = x1 - x0 > 6 * scale && y1 - y0 > 4 * scale ? gap : 0; // so that neighbours can be told apart
        surface.block(x0, y0 + apart, x1 - apart, y1, SHADE + shade[i]);
        if (y1 - y0 >= 13 * scale && x1 - x0 > 14 * scale && job[i] >= 0) this.name(job[i], x0 / scale, x1 / scale, (y0 + y1) / 2 / scale, inks[shade[i]]);
      }
    }
  }

  /** @type {(job: number, x0: number, x1: number, y: number, ink: string) => void} */
  name(job, x0, x1, y, ink) {
    const name = shorten(this.scene.jobs.id[job], 24);
    if (name.length * LETTER + 6 < x1 - x0) this.labels.push([(x0 + x1) / 2, y + 1, name, ink, "center"]);
  }

  /** @type {(area: Area, colour: number, width: number, dash: number[], ...names: string[]) => void} The first name that fits is written. */
  outline(area, colour, width, dash, ...names) {
    const edges = this.edges(area);
    if (!edges) return;
    const { x0, y0, x1, y1 } = edges;
    this.surface.line([x0, y0, x1, y0, x1, y1, x0, y1, x0, y0, x1, y0].slice(0, dash.length > 0 ? 10 : 12), this.colours[colour], width, dash);
    const name = names.find((text) => text.length * LETTER < x1 - x0);
    if (name && y1 - y0 >= 13) this.surface.text((x0 + x1) / 2, (y0 + y1) / 2 + 1, name, this.colours[colour], "center");
  }

  outages() {
    for (const [start, end, top, bottom] of this.scene.outages) {
      const area = { start, end: Math.min(end, this.picture.moment?.now ?? end), top, bottom };
      const edges = area.start < area.end ? this.edges(area) : undefined;
      if (edges) this.outline(area, SOFT, 1, [2, 2], "down");
    }
  }

  chosen() {
    const { view, picture: { chosen, moment } } = this;
    const { blocks } = view.run;
    const now = moment?.now ?? Infinity;
    const mine = view.run.blocksOf(chosen).filter((i) => blocks.start[i] <= now);
    for (const [colour, width] of [[CARD, 5], [MARK, 2.5]]) {
      for (const i of mine) this.outline({ start: blocks.start[i], end: Math.min(blocks.end[i], now), top: blocks.top[i], bottom: blocks.bottom[i] }, colour, width, []);
    }
    if (mine.length === 0) return;
    const middle = (blocks.top[mine[0]] + blocks.bottom[mine[0]]) / 2;
    const wait = this.edges({ start: this.scene.jobs.submit[chosen], end: blocks.start[mine[0]], top: middle, bottom: middle });
    if (!wait || wait.x1 - wait.x0 < 3) return;
    const points = [wait.x0, wait.y0 - 5, wait.x0, wait.y0 + 5, wait.x0, wait.y0, wait.x1, wait.y0];
    this.surface.line(points, this.colours[CARD], 4.5, []);
    this.surface.line(points, this.colours[MARK], 2, []);
  }

  /** @type {(areas: Area[], colour: number) => void} */
  tint(areas, colour) {
    for (const edges of areas.map((area) => this.edges(area))) {
      if (edges) this.fill(edges.x0, edges.y0, edges.x1, edges.y1, colour);
    }
  }

  /** @param {import("./playback.js").Moment} moment */
  plans({ now, running, reserved }) {
    const [{ id }, { box }, x] = [this.scene.jobs, this.view, this.view.x(now)];
    for (const area of running) this.outline(area, SOFT, 1, [], `${id[area.job]}, up to its limit`, id[area.job]);
    for (const area of reserved) this.outline(area, MARK, 2, [6, 3], `reserved for ${id[area.job]}`, id[area.job]);
    if (x >= box.left && x <= box.right) this.surface.line([x, box.top - 5, x, box.bottom + 4], this.colours[INK], 2, []);
  }
}

/** @type {(surface: Surface, picture: Picture) => void} */
export function paint(surface, picture) {
  const [p, { view }] = [new Painter(surface, picture), picture];
  const { rows } = view.run.scene;
  const longest = Math.min(Math.max(rows[0]?.length ?? 0, rows.at(-1)?.length ?? 0, ...rows.slice(0, 5000).map((row) => row.length)), 20);
  view.box = { left: Math.round(longest * LETTER + 14), right: surface.width - 2, top: 24, bottom: surface.height - 38 };
  surface.begin(p.colours);
  p.fill(view.box.left, view.box.top, view.box.right, view.box.bottom, IDLE);
  p.rows();
  p.times();
  p.legend();
  p.tint(picture.moment?.running ?? [], LINE);
  p.tint(picture.moment?.reserved ?? [], KEPT);
  p.blocks();
  surface.endBlocks();
  for (const label of p.labels) surface.text(...label);
  p.outages();
  if (picture.moment) p.plans(picture.moment);
  p.chosen();
}
