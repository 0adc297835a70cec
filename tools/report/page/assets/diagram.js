// The diagram: a flow, or a picture with pan and zoom. A click on a shape or a switch lists its ops.

import { byId, element, showChoice } from "./dom.js";
import { makeFlow } from "./flow.js";
import { plural } from "./format.js";
import { opsIn, pool, report } from "./ops.js";
import { FILTERS, isFiltered, listPart, revealOps, shown, state, update, watch } from "./state.js";

const ZOOM_STEP = 1.25;
/** In pixels for each point. A picture opens at its natural size, at which all text is legible. */
const ZOOM_RANGE = { least: 0.1, natural: 4 / 3, most: 6 };
/** A press that moves further than this many pixels is a drag, not a click. */
const DRAG_SLACK = 4;

const viewport = byId("diagram");
/** @type {{shape: Element, part: Part, ops: Set<number>}[]} */
let shapes = [];
let zoom = 1;
let dragged = false;

/**
 * @param {number} wanted
 * @param {number} x with `y`, the point of the viewport that stays in place
 * @param {number} y
 */
function zoomTo(wanted, x = viewport.clientWidth / 2, y = viewport.clientHeight / 2) {
  const svg = viewport.querySelector("svg");
  if (!svg) return;
  const next = Math.max(ZOOM_RANGE.least, Math.min(ZOOM_RANGE.most, wanted));
  const left = ((viewport.scrollLeft + x) * next) / zoom - x;
  const top = ((viewport.scrollTop + y) * next) / zoom - y;
  zoom = next;
  svg.style.width = `${Math.floor(svg.viewBox.baseVal.width * zoom)}px`;
  svg.style.height = `${Math.floor(svg.viewBox.baseVal.height * zoom)}px`;
  viewport.scrollTo(left, top);
}

function zoomToFit() {
  const width = viewport.querySelector("svg")?.viewBox.baseVal.width ?? 1;
  const scrollbar = 16;
  zoomTo(Math.min(ZOOM_RANGE.natural, (viewport.offsetWidth - scrollbar) / width), 0, 0);
}

/**
 * Makes `shape` a button that lists the ops of `part`.
 * @param {Element} shape
 * @param {Part} part
 */
function linkShape(shape, part) {
  const ops = opsIn(part);
  const choose = () => {
    listPart(part, part.switchName ? `the switch ${part.switchName}` : "the chosen shape");
    revealOps();
  };
  shape.setAttribute("role", "button");
  shape.setAttribute("tabindex", "0");
  shape.setAttribute("aria-description", `Lists ${plural(ops.size, "op")}`);
  shape.classList.toggle("switch", part.switchName !== "");
  shape.addEventListener("click", () => dragged || choose());
  shape.addEventListener("keydown", (event) => {
    if (!(event instanceof KeyboardEvent) || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    choose();
  });
  shapes.push({ shape, part, ops });
}

/**
 * @param {Ref} svg
 * @param {Part[]} parts
 */
function showPicture(svg, parts) {
  const parsed = new DOMParser().parseFromString(String(pool[svg]), "image/svg+xml");
  viewport.replaceChildren(parsed.documentElement);
  parts.forEach((part, index) => {
    const shape = byId(`part-${index}`);
    linkShape(shape, part);
    const line = part.switchName ? shape.querySelector("path") : null;
    if (!line) return;
    // An arrow is too thin to hit, so a wide and unseen one lies over it.
    const wide = /** @type {Element} */ (line.cloneNode());
    wide.classList.add("reach");
    shape.append(wide);
    shape.setAttribute("aria-label", `Switch ${part.switchName}`);
  });
  zoomTo(ZOOM_RANGE.natural, 0, 0);
  // The first shape need not lie at the left of a wide picture.
  const first = shapes[0]?.shape.getBoundingClientRect();
  const frame = viewport.getBoundingClientRect();
  if (first) viewport.scrollBy((first.left + first.right - frame.left - frame.right) / 2, 0);
}

/** @param {FlowRow[][]} flows */
function showFlows(flows) {
  const columns = flows.map((rows, index) => {
    const flow = makeFlow(rows, linkShape);
    if (flows.length > 1) flow.prepend(element("h3", {}, report.plans[index]?.label ?? ""));
    return flow;
  });
  viewport.replaceChildren(element("div", { class: "flows" }, ...columns));
}

function showDiagram() {
  const { diagrams } = shown.plan;
  const diagram =
    diagrams.find(({ label }) => label === state.diagram) ??
    diagrams.find(({ preferred }) => preferred) ??
    diagrams[0];
  if (!diagram) return;
  const labels = diagrams.map(({ label }) => label);
  showChoice(byId("diagrams"), labels, diagrams.indexOf(diagram), (index) =>
    update({ diagram: labels[index] }),
  );
  const hasFocus = viewport.contains(document.activeElement);
  const isPicture = "svg" in diagram;
  byId("workspace").classList.toggle("wide", isPicture || diagram.flows.length > 1);
  byId("zoom").hidden = !isPicture;
  shapes = [];
  viewport.scrollTo(0, 0);
  if (isPicture) showPicture(diagram.svg, diagram.parts);
  else showFlows(diagram.flows);
  if (hasFocus) viewport.focus({ preventScroll: true });
  const key =
    "Choose a shape or a switch to list its ops. S: the accelerator supports them all. U: it refuses one.";
  byId("legend").textContent = [...new Set([key, ...diagram.notes])].join(" ");
}

/** Scrolls the diagram, and not the page, until `shape` is in sight. @param {Element} shape */
function reveal(shape) {
  const frame = viewport.getBoundingClientRect();
  const box = shape.getBoundingClientRect();
  const hidden = box.bottom < frame.top + 20 || box.top > frame.bottom - 20;
  const aside = box.right < frame.left + 20 || box.left > frame.right - 20;
  viewport.scrollBy(
    aside ? box.left - frame.left - 20 : 0,
    hidden ? box.top - frame.top - frame.height / 3 : 0,
  );
}

/** Brings out the shapes and switches that hold the listed ops. */
function markShapes() {
  viewport.classList.toggle("picked", isFiltered());
  const listed = new Set(isFiltered() ? shown.ops.map((op) => op.index) : []);
  for (const { shape, part, ops } of shapes) {
    shape.classList.toggle("on", part.plan === state.plan && [...ops].some((op) => listed.has(op)));
    shape.setAttribute("aria-pressed", String(part === state.scope?.part));
  }
  const first = viewport.querySelector('[aria-pressed="true"]') ?? viewport.querySelector(".on");
  if (first) reveal(first);
}

function markCurrentShape() {
  for (const { shape, part, ops } of shapes) {
    shape.classList.toggle("current", part.plan === state.plan && ops.has(state.current ?? -1));
  }
  const current = viewport.querySelector(".current:not(.switch)");
  if (current && !viewport.contains(document.activeElement)) reveal(current);
}

function startPanAndZoom() {
  /** Where the pointer went down, and how far the diagram was scrolled then. */
  let start = { x: 0, y: 0, left: 0, top: 0 };
  viewport.addEventListener("pointerdown", ({ clientX, clientY }) => {
    start = { x: clientX, y: clientY, left: viewport.scrollLeft, top: viewport.scrollTop };
    dragged = false;
  });
  viewport.addEventListener("pointermove", ({ buttons, pointerType, clientX, clientY }) => {
    if (buttons !== 1 || pointerType === "touch" || byId("zoom").hidden) return;
    const [x, y] = [clientX - start.x, clientY - start.y];
    dragged ||= Math.hypot(x, y) > DRAG_SLACK;
    if (dragged) viewport.scrollTo(start.left - x, start.top - y);
  });
  // Browsers report a pinch on a trackpad as the wheel with Ctrl held.
  viewport.addEventListener(
    "wheel",
    (event) => {
      if ((!event.ctrlKey && !event.metaKey) || byId("zoom").hidden) return;
      event.preventDefault();
      const frame = viewport.getBoundingClientRect();
      const step = Math.max(-1, Math.min(1, -event.deltaY / 25));
      zoomTo(zoom * ZOOM_STEP ** step, event.clientX - frame.left, event.clientY - frame.top);
    },
    { passive: false },
  );

  const zoomIn = () => zoomTo(zoom * ZOOM_STEP);
  const zoomOut = () => zoomTo(zoom / ZOOM_STEP);
  byId("zoom-in").addEventListener("click", zoomIn);
  byId("zoom-out").addEventListener("click", zoomOut);
  byId("zoom-fit").addEventListener("click", zoomToFit);
  viewport.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (ctrlKey || metaKey) return;
    if (key === "+" || key === "=") zoomIn();
    if (key === "-") zoomOut();
    if (key === "0") zoomToFit();
  });
}

export function startDiagram() {
  startPanAndZoom();
  watch(["plan", "diagram"], showDiagram);
  watch([...FILTERS, "diagram"], markShapes);
  watch(["plan", "diagram", "current"], markCurrentShape);
}
