// Tabs, the theme and the saving of charts. A run's jobs are unpacked when its page is first shown.
import { element, part, saveSVG } from "./format.js";
import { Run, unpack } from "./model.js";
import { Timeline } from "./timeline.js";

const pages = [...document.querySelectorAll("article")];
/** @type {Timeline[]} */
const timelines = [];

/** @param {HTMLElement} page */
async function openPage(page) {
  const holder = page.querySelector(".scene");
  if (!holder) return;
  holder.remove();
  try {
    timelines.push(new Timeline(page, new Run(await unpack(holder.textContent ?? ""))));
  } catch (error) {
    part(page, ".stage", HTMLElement).before(element("p", "warning", `This chart could not be drawn (${error}). It needs a browser of 2024 or later.`));
    throw error;
  }
}

async function showPage() {
  const shown = pages.find((page) => `#${page.id}` === location.hash) ?? pages[0];
  for (const page of pages) page.hidden = page !== shown;
  document.querySelectorAll("nav a").forEach((tab, i) => (tab.ariaCurrent = pages[i] === shown ? "page" : null));
  await openPage(shown);
  scrollTo(0, 0);
  shown.dataset.ready = "";
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  part(document, "#theme", HTMLElement).textContent = dark ? "Light" : "Dark";
  for (const timeline of timelines) timeline.draw();
}

const darkness = matchMedia("(prefers-color-scheme: dark)");
setTheme(darkness.matches);
darkness.addEventListener("change", () => setTheme(darkness.matches));
part(document, "#theme", HTMLElement).addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));

for (const figure of document.querySelectorAll(".chart")) {
  const [svg, button] = [part(figure, "svg", SVGElement), part(figure, ".save", HTMLElement)];
  const title = svg.querySelector("title")?.textContent ?? "chart";
  button.ariaLabel = `Save as SVG: ${title}`;
  button.addEventListener("click", () => saveSVG(svg, `${figure.closest("article")?.dataset.name} ${title}`));
}

addEventListener("hashchange", showPage);
await showPage();
