// The two things that the timeline is drawn on. Lengths are in CSS pixels, but those of `block` in the surface's own.

/**
 * @typedef {object} Surface
 * @property {number} width
 * @property {number} height
 * @property {number} scale Its pixels for each CSS pixel.
 * @property {(colours: string[]) => void} begin Fills it with the first colour.
 * @property {(x0: number, y0: number, x1: number, y1: number, colour: number) => void} block Whole numbers, within the surface.
 * @property {() => void} endBlocks What follows lies over the blocks.
 * @property {(points: number[], colour: string, width: number, dash: number[]) => void} line Through x, y, x, y and so on.
 * @property {(x: number, y: number, text: string, colour: string, align: "start" | "center" | "end") => void} text `y` is its middle.
 */

const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 12;

/**
 * Blocks are written straight into pixels: that is several times quicker than a call to the canvas for each.
 * @implements {Surface}
 */
export class CanvasSurface {
  /** @type {ImageData} */
  image;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} height
   */
  constructor(canvas, height) {
    canvas.style.height = `${height}px`;
    this.width = Math.max(canvas.clientWidth, 240);
    this.height = height;
    this.scale = devicePixelRatio;
    canvas.width = Math.round(this.width * this.scale);
    canvas.height = Math.round(height * this.scale);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.image = this.context.createImageData(canvas.width, canvas.height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.stride = canvas.width;
    this.colours = new Uint32Array();
  }

  /** @type {Surface["begin"]} */
  begin(colours) {
    const bytes = colours.flatMap((hex) => [...[1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)), 255]);
    this.colours = new Uint32Array(Uint8Array.from(bytes).buffer);
    this.pixels.fill(this.colours[0]);
  }

  /** @type {Surface["block"]} */
  block(x0, y0, x1, y1, colour) {
    const { pixels, stride } = this;
    const value = this.colours[colour];
    for (let row = y0 * stride; row < y1 * stride; row += stride) {
      if (x1 - x0 > 24) pixels.fill(value, row + x0, row + x1);
      else for (let at = row + x0; at < row + x1; at++) pixels[at] = value;
    }
  }

  endBlocks() {
    this.context.putImageData(this.image, 0, 0);
    this.context.setTransform(this.scale, 0, 0, this.scale, 0, 0);
    this.context.font = `${FONT_SIZE}px ${FONT}`;
    this.context.textBaseline = "middle";
  }

  /** @type {Surface["line"]} */
  line(points, colour, width, dash) {
    const { context } = this;
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.setLineDash(dash);
    context.beginPath();
    for (let i = 0; i < points.length; i += 2) context.lineTo(points[i], points[i + 1]);
    context.stroke();
  }

  /** @type {Surface["text"]} */
  text(x, y, text, colour, align) {
    this.context.fillStyle = colour;
    this.context.textAlign = align;
    this.context.fillText(text, x, y);
  }
}

/** @type {(tag: string, attributes: Record<string, string | number>) => SVGElement} */
function svgElement(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/** @implements {Surface} */
export class SVGSurface {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.scale = 2;
    this.svg = svgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": FONT_SIZE });
    /** @type {string[]} */
    this.colours = [];
    /** @type {string[]} One path for each colour, so later colours lie over earlier ones. */
    this.paths = [];
  }

  /** @type {Surface["begin"]} */
  begin(colours) {
    this.colours = colours;
    this.paths = colours.map(() => "");
    this.block(0, 0, this.width * this.scale, this.height * this.scale, 0);
  }

  /** @type {Surface["block"]} */
  block(x0, y0, x1, y1, colour) {
    this.paths[colour] += `M${x0} ${y0}H${x1}V${y1}H${x0}z`;
  }

  endBlocks() {
    const transform = `scale(${1 / this.scale})`;
    this.svg.append(...this.paths.flatMap((d, i) => (d ? [svgElement("path", { d, transform, fill: this.colours[i] })] : [])));
  }

  /** @type {Surface["line"]} */
  line(points, stroke, width, dash) {
    const attributes = { points: points.map((n) => n.toFixed(1)).join(" "), stroke, fill: "none", "stroke-width": width };
    this.svg.append(svgElement("polyline", { ...attributes, "stroke-dasharray": dash.join(" ") || "none" }));
  }

  /** @type {Surface["text"]} */
  text(x, y, text, fill, align) {
    const made = svgElement("text", { x: x.toFixed(1), y: (y + 4).toFixed(1), fill, "text-anchor": align === "center" ? "middle" : align });
    made.textContent = text.replaceAll(/\p{Cc}/gu, " "); // XML has no way to write most of them
    this.svg.append(made);
  }
}
