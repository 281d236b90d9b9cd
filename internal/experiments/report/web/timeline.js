// The node-by-time chart's answers to the mouse and the keyboard.
import { paint } from "./draw.js";
import { Clock, element, part, saveSVG, sizeOf, span } from "./format.js";
import { Playback } from "./playback.js";
import { Player } from "./player.js";
import { applyShades } from "./shades.js";
import { story } from "./story.js";
import { CanvasSurface, SVGSurface } from "./surface.js";
import { clamp, View } from "./view.js";

/** @type {(at: number, low: number, high: number) => number} */
const within = (at, low, high) => (at >= low && at <= high ? at : (low + high) / 2);

export class Timeline {
  /**
   * @param {HTMLElement} page
   * @param {import("./model.js").Run} run
   */
  constructor(page, run) {
    this.root = part(page, ".timeline", HTMLElement);
    this.canvas = part(this.root, "canvas", HTMLCanvasElement);
    this.tip = part(this.root, ".tip", HTMLElement);
    this.aside = part(this.root, ".story", HTMLElement);
    this.run = run;
    this.view = new View(run);
    const shades = part(this.root, ".shade", HTMLSelectElement);
    /** @type {import("./draw.js").Picture} */
    this.picture = { view: this.view, clock: new Clock(run.scene), legend: applyShades(run, shades.value), chosen: -1, moment: undefined };
    this.height = clamp((run.height / 1000) * 20 + 62, 380, 480);
    this.surface = new CanvasSurface(this.canvas, this.height);
    this.due = false;
    this.player = this.root.querySelector(".player") ? this.newPlayer() : undefined;
    shades.addEventListener("change", () => {
      this.picture.legend = applyShades(run, shades.value);
      this.redraw();
    });
    this.listenToControls(page);
    this.listenToPointer();
    new ResizeObserver(() => {
      if (this.canvas.clientWidth === 0 || (this.canvas.clientWidth === this.surface.width && devicePixelRatio === this.surface.scale)) return;
      this.surface = new CanvasSurface(this.canvas, this.height);
      this.draw();
    }).observe(this.canvas);
    const longest = page.querySelector("[data-job]");
    this.choose(longest instanceof HTMLElement ? Number(longest.dataset.job) : -1);
    if (longest) this.aside.prepend(element("p", "hint", "The longest wait"));
    this.draw();
  }

  newPlayer() {
    const [playback, { view }] = [new Playback(this.run, this.picture.clock), this];
    return new Player(this.root, playback, (moment) => {
      const whole = view.to - view.from >= view.horizon - this.run.scene.from - 1e-3;
      this.picture.moment = moment;
      view.horizon = moment ? playback.horizon : this.run.scene.to;
      if (whole) view.setTimes(this.run.scene.from, view.horizon);
      else view.reveal(moment?.now ?? view.from, view.top);
      this.redraw();
    });
  }

  draw() {
    this.due = false;
    paint(this.surface, this.picture);
    const { from, to, top, bottom } = this.view;
    this.canvas.dataset.view = [from, to, top, bottom].join(" ");
  }

  redraw() {
    if (!this.due) requestAnimationFrame(() => this.draw());
    this.due = true;
  }

  /** @param {number} job */
  choose(job) {
    this.picture.chosen = job;
    this.aside.replaceChildren(...(job >= 0 ? story(this.run, job, this.picture.clock) : [element("p", "lead", "Choose a job to see why it waited.")]));
    this.aside.scrollTop = 0;
    this.redraw();
  }

  /**
   * Chooses a job and brings it into sight, large enough to see.
   * @param {number} index
   */
  seek(index) {
    if (!(index >= 0 && index < this.run.count)) return;
    const [{ view }, [block], [period]] = [this, this.run.blocksOf(index), this.run.job(index).periods];
    if (block !== undefined) {
      const length = period.end - period.start;
      if (view.x(period.end) - view.x(period.start) < 4) view.setTimes(period.start - 8 * length - 2, period.end + 4 * length + 2);
      const [top, bottom] = [this.run.blocks.top[block], this.run.blocks.bottom[block]];
      if (view.y(bottom) - view.y(top) < 1) view.setHeights(top - 60_000, bottom + 60_000);
      view.reveal(period.start, top);
    }
    this.choose(index);
  }

  /** @param {string} typed */
  find(typed) {
    const { id } = this.run.scene.jobs;
    const exact = id.indexOf(typed);
    const job = exact >= 0 ? exact : id.findIndex((one) => one.includes(typed));
    if (job >= 0) return this.seek(job);
    this.choose(-1);
    return this.aside.replaceChildren(element("p", "", `No job ${this.run.aggregated ? "among the longest waits " : ""}has “${typed}” in its id.`));
  }

  /**
   * @param {string} key
   * @returns {boolean} Whether it means anything.
   */
  press(key) {
    const [{ view, player }, { chosen, moment }, { blocks }] = [this, this.picture, this.run];
    // Keys zoom in on what the reader is following, if it is in sight.
    const [block] = this.run.blocksOf(chosen);
    const [t, height] = [within(moment?.now ?? blocks.start[block], view.from, view.to), within(blocks.top[block], view.top, view.bottom)];
    const inSight = () => Math.max(this.run.scene.jobs.submit.findIndex((submit) => submit >= view.from), 0);
    /** @type {Record<string, (() => void) | undefined>} */
    const acts = {
      "+": () => view.zoomTime(2, t), "=": () => view.zoomTime(2, t), "-": () => view.zoomTime(0.5, t), 0: () => view.showAll(),
      "]": () => view.zoomRows(2, height), "[": () => view.zoomRows(0.5, height),
      ArrowLeft: () => view.move(-0.2, 0), ArrowRight: () => view.move(0.2, 0), ArrowUp: () => view.move(0, -0.2), ArrowDown: () => view.move(0, 0.2),
      n: () => this.seek(chosen < 0 ? inSight() : chosen + 1), p: () => this.seek(chosen < 0 ? inSight() : chosen - 1), Escape: () => this.choose(-1),
      " ": player && (() => player.toggle()), ".": player && (() => player.forward()), ",": player && (() => player.stopAt(player.step - 1)),
    };
    acts[key]?.();
    this.redraw();
    return acts[key] !== undefined;
  }

  /** @param {HTMLElement} page */
  listenToControls(page) {
    this.canvas.addEventListener("keydown", (event) => {
      const shortcut = (event.ctrlKey && !event.altKey) || event.metaKey; // some keyboards type brackets with Ctrl and Alt
      if (!shortcut && this.press(event.key)) event.preventDefault();
    });
    page.addEventListener("click", ({ target }) => {
      if (!(target instanceof HTMLElement)) return;
      if (target.dataset.key) this.press(target.dataset.key);
      if (!target.dataset.job) return;
      this.seek(Number(target.dataset.job));
      this.canvas.focus(); // which also scrolls to it
    });
    const box = part(this.root, ".find input", HTMLInputElement);
    part(this.root, ".find", HTMLElement).addEventListener("submit", (event) => {
      event.preventDefault();
      if (box.value.trim()) this.find(box.value.trim());
    });
    part(this.root, ".save", HTMLElement).addEventListener("click", () => {
      const surface = new SVGSurface(this.surface.width, this.height);
      paint(surface, this.picture);
      saveSVG(surface.svg, `${page.dataset.name} timeline`);
    });
  }

  /** @param {MouseEvent} event */
  jobUnder(event) {
    return this.view.jobAt(event.offsetX, event.offsetY, this.picture.moment?.now ?? Infinity);
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const index = this.jobUnder(event);
    this.tip.hidden = index < 0;
    if (index < 0) return;
    const job = this.run.job(index);
    this.tip.textContent = [job.id, job.user, sizeOf(job), `waited ${span(job.wait)}`].filter(Boolean).join(" · ");
    this.tip.style.left = `${clamp(event.offsetX + 12, 0, this.surface.width - this.tip.offsetWidth)}px`;
    this.tip.style.top = `${event.offsetY + 16}px`;
  }

  listenToPointer() {
    const { canvas, view } = this;
    /** @type {{x: number, y: number, moved: boolean} | undefined} */
    let drag;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      drag = { x: event.offsetX, y: event.offsetY, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) return this.hover(event);
      const [right, down] = [drag.x - event.offsetX, drag.y - event.offsetY];
      if (!drag.moved && Math.hypot(right, down) < 4) return undefined; // a click that shook
      view.move(right / (view.box.right - view.box.left), down / (view.box.bottom - view.box.top));
      drag = { x: event.offsetX, y: event.offsetY, moved: true };
      this.tip.hidden = true;
      return this.redraw();
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) this.choose(this.jobUnder(event));
    });
    canvas.addEventListener("lostpointercapture", () => (drag = undefined));
    canvas.addEventListener("pointerleave", () => (this.tip.hidden = true));
    canvas.addEventListener("dblclick", (event) => {
      view.zoomTime(3, view.timeAt(event.offsetX));
      if (view.y(1000) - view.y(0) < 6) view.zoomRows(2, view.heightAt(event.offsetY));
      this.redraw();
    });
    // The wheel scrolls the page until the reader has chosen the chart. A pinch comes as a wheel with Ctrl.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey && document.activeElement !== canvas) return;
      event.preventDefault();
      const by = 2 ** clamp(-(event.deltaY || event.deltaX) / (event.deltaMode === 0 ? 200 : 6), -1, 1);
      if (event.shiftKey) view.zoomRows(by, view.heightAt(event.offsetY));
      else view.zoomTime(by, view.timeAt(event.offsetX));
      this.redraw();
    }, { passive: false });
  }
}
