// The diagram, with pan and zoom. A click on a shape lists its ops.

import { byId, showChoice } from "./dom.js";
import { plural } from "./format.js";
import { pool } from "./ops.js";
import { FILTERS, NO_FILTERS, isFiltered, showPlan, shown, state, update, watch } from "./state.js";

const ZOOM_STEP = 1.25;
/** In pixels for each point. */
const ZOOM_RANGE = { least: 0.1, natural: 4 / 3, most: 6 };
/** A press that moves further than this many pixels is a drag, not a click. */
const DRAG_SLACK = 4;

const viewport = byId("diagram");
/** @type {{shape: Element, plan: number, ops: Set<number>}[]} */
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
 * @param {Diagram["parts"][number]} part
 * @param {number} index
 */
function linkShape({ plan, runs }, index) {
  const shape = byId(`part-${index}`);
  /** @type {Set<number>} */
  const ops = new Set();
  for (const [first, last] of runs) for (let op = first; op <= last; op++) ops.add(op);
  const choose = () => {
    const scope = { label: "the chosen part of the diagram", ops };
    showPlan(plan, { ...NO_FILTERS, scope, current: ops.size === 1 ? runs[0]?.[0] : null });
  };
  shape.setAttribute("role", "button");
  shape.setAttribute("tabindex", "0");
  shape.setAttribute("aria-description", `Lists ${plural(ops.size, "op")}`);
  shape.addEventListener("click", () => dragged || choose());
  shape.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose();
  });
  return { shape, plan, ops };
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
  const parsed = new DOMParser().parseFromString(String(pool[diagram.svg]), "image/svg+xml");
  viewport.replaceChildren(parsed.documentElement);
  shapes = diagram.parts.map(linkShape);
  viewport.scrollTo(0, 0);
  zoomToFit();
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

/** Brings out the shapes that hold the listed ops. */
function markShapes() {
  viewport.classList.toggle("picked", isFiltered());
  if (!isFiltered()) return;
  const listed = new Set(shown.ops.map((op) => op.index));
  for (const { shape, plan, ops } of shapes) {
    shape.classList.toggle("on", plan === state.plan && [...ops].some((op) => listed.has(op)));
  }
  const first = viewport.querySelector(".on");
  if (first) reveal(first);
}

function markCurrentShape() {
  for (const { shape, plan, ops } of shapes) {
    if (shape.classList.toggle("current", plan === state.plan && ops.has(state.current ?? -1))) {
      reveal(shape);
    }
  }
}

function startPanAndZoom() {
  let travelled = 0;
  viewport.addEventListener("pointerdown", () => {
    travelled = 0;
    dragged = false;
  });
  viewport.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
    if (buttons !== 1 || pointerType === "touch") return;
    travelled += Math.hypot(movementX, movementY);
    dragged = travelled > DRAG_SLACK;
    viewport.scrollBy(-movementX, -movementY);
  });
  // Browsers report a pinch on a trackpad as the wheel with Ctrl held.
  viewport.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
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
