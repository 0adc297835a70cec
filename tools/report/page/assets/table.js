// The op table. Only the rows in sight exist, so its length costs nothing.

import { button, byId, element, fill, pill } from "./dom.js";
import { format, formatFinely } from "./format.js";
import { opsOf } from "./ops.js";
import { FILTERS, shown, state, update, watch } from "./state.js";

/** In pixels. In a narrow table, a reason goes below its op and adds to the row. */
const ROW_HEIGHT = 44;
const REASON_HEIGHT = 36;
const NARROW_TABLE = 640;
/** Rows kept beyond each edge, so that scrolling shows no blank. */
const SPARE_ROWS = 8;
/** How many of a long name's last letters always show. */
const NAME_TAIL = 12;

const table = byId("table");
const body = byId("rows");
/** Where each listed row begins, and then where the last one ends. */
let tops = [0];
/** The largest value of the measure, which fills its bar. */
let largest = 0;
/** @type {("device" | "predicted" | "actual")[]} */
let deviceKeys = [];

/** @type {(kind: string, ...children: (Node | string)[]) => HTMLElement} */
const cell = (kind, ...children) => element("div", { role: "gridcell", class: kind }, ...children);

/** The op's name, which loses its middle if it must, above its type and its place or shape. @param {Op} op */
function nameCell(op) {
  const letters = [...op.output];
  const cut = Math.max(0, letters.length - NAME_TAIL);
  const halves = [letters.slice(0, cut), letters.slice(cut)].map((half) =>
    element("span", {}, half.join("")),
  );
  const partition = op.partition === null ? "" : `partition ${op.partition}`;
  // A row is narrow, so a folder and a namespace are left to the detail.
  const line = op.source.replace(/^.*[/\\]/, "");
  const type = op.op.replace(/^.*::/, "");
  const about = [line || op.shape, partition].filter(Boolean).map((text) => ` · ${text}`);
  return cell(
    "name",
    element("span", { class: "output", title: op.output }, ...halves),
    element("small", {}, element("span", { class: "op" }, type), ...about),
  );
}

/**
 * @param {Op} op
 * @param {(typeof deviceKeys)[number]} key
 */
function deviceCell(op, key) {
  const made = cell(key, pill(op[key]));
  if (key !== "actual" && op.confidence && op.confidence !== "sure")
    made.append(element("small", {}, op.confidence));
  return made;
}

/** @param {Op} op */
function measureCell(op) {
  const { key, unit } = shown.measure;
  const value = op.device ? shown.measure.value(op) : null;
  if (value === null)
    return cell("measure", element("span", { class: "dim", title: "No estimate" }, "–"));
  const made = cell("measure", element("span", {}, formatFinely(value, unit)));
  if (key === "cost" && op.latency_ms)
    made.append(element("small", {}, format(op.latency_ms, "ms")));
  if (key !== "cost" && op.cost)
    made.append(element("small", { title: "Share of cost" }, formatFinely(op.cost, "share")));
  made.style.setProperty("--share", `${(value / largest) * 100}%`);
  return made;
}

/** @param {Op} op */
function reasonCell(op) {
  // Of an op that ran elsewhere than predicted, the disagreement is the one reason.
  const reason = op.actual && op.change ? "" : op.reason;
  const text = element("span", { title: reason });
  if (op.change)
    text.append(element("b", { class: shown.plan.changeTone }, op.change), reason && "; ");
  text.append(element("span", { class: op.why === "unsupported" ? "bad" : "dim" }, reason));
  return cell("reason", text);
}

/**
 * @param {Op} op
 * @param {number} place among the listed ops
 */
function makeRow(op, place) {
  const row = element(
    "div",
    {
      id: `op-${op.index}`,
      class: op.change ? "row changed" : "row",
      role: "row",
      "aria-rowindex": place + 2,
      "aria-selected": op.index === state.current,
    },
    cell("position", op.position),
    nameCell(op),
    ...deviceKeys.map((key) => deviceCell(op, key)),
    measureCell(op),
    reasonCell(op),
  );
  const [top = 0, bottom = 0] = tops.slice(place, place + 2);
  row.style.top = `${top}px`;
  row.style.height = `${bottom - top}px`;
  row.addEventListener("click", () => update({ current: op.index }));
  return row;
}

let rowsShown = "";

/** @param {boolean} anew whether to make the rows even if the same ones are in sight */
function showRows(anew) {
  const { scrollTop, clientHeight } = table;
  const first = Math.max(0, tops.findIndex((top) => top >= scrollTop) - SPARE_ROWS);
  const end = first + Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  if (!anew && rowsShown === `${first} ${end}`) return;
  rowsShown = `${first} ${end}`;
  fill(
    body,
    shown.ops.slice(first, end).map((op, index) => makeRow(op, first + index)),
  );
}

function showHead() {
  const head = byId("head");
  const focused = head.contains(document.activeElement);
  const ops = opsOf(shown.plan);
  deviceKeys = ops.some((op) => op.actual) ? ["predicted", "actual"] : ["device"];
  largest = ops.reduce(
    (most, op) => Math.max(most, shown.measure.value(op) ?? 0),
    Number.MIN_VALUE,
  );
  table.classList.toggle("diff", deviceKeys.length > 1);
  table.style.setProperty(
    "--index",
    `${ops.reduce((most, op) => Math.max(most, op.position.length), 2)}ch`,
  );
  // The table is no taller than all its ops need, and keeps its height whatever is listed.
  table.style.setProperty("--all-rows", `${(ops.length + 1) * (ROW_HEIGHT + REASON_HEIGHT / 2)}px`);
  const labels = {
    position: "#",
    output: "Op",
    device: "Device",
    predicted: "Predicted",
    actual: "Actual",
    measure: shown.measure.label,
    reason: "Reason",
  };
  const keys = /** @type {const} */ (["position", "output", ...deviceKeys, "measure", "reason"]);
  fill(
    head,
    keys.map((key) => {
      const sorted = state.sort.key === key;
      const descending = sorted ? !state.sort.descending : key === "measure";
      const order = state.sort.descending ? "descending" : "ascending";
      return element(
        "div",
        {
          role: "columnheader",
          class: key === "output" ? "name" : key,
          "aria-sort": sorted ? order : "none",
        },
        button(() => update({ sort: { key, descending } }), {}, labels[key]),
      );
    }),
  );
  if (focused)
    /** @type {HTMLElement | null} */ (head.querySelector('[aria-sort$="ing"] button'))?.focus();
}

function layOutRows() {
  const isNarrow = table.classList.toggle("narrow", table.offsetWidth < NARROW_TABLE);
  let top = 0;
  tops = [0];
  for (const op of shown.ops) {
    top += ROW_HEIGHT + (isNarrow && (op.reason || op.change) ? REASON_HEIGHT : 0);
    tops.push(top);
  }
  table.setAttribute("aria-rowcount", String(shown.ops.length + 1));
  body.style.height = `${top}px`;
}

function currentPlace() {
  return shown.ops.findIndex((op) => op.index === state.current);
}

function showCurrentRow() {
  const place = currentPlace();
  if (place < 0) {
    table.removeAttribute("aria-activedescendant");
  } else {
    table.setAttribute("aria-activedescendant", `op-${state.current}`);
    const [top = 0, bottom = 0] = tops.slice(place, place + 2);
    const lowest = bottom + byId("head").offsetHeight - table.clientHeight;
    table.scrollTop = Math.min(top, Math.max(table.scrollTop, lowest));
  }
  showRows(true);
}

/** The detail clings to the foot of the window. It must not hide the row that it is about. */
function uncoverCurrentRow() {
  const row = document.getElementById(`op-${state.current}`);
  if (!row || document.activeElement !== table) return;
  const hidden = row.getBoundingClientRect().bottom - byId("detail").getBoundingClientRect().top;
  if (hidden > 0) scrollBy(0, hidden);
}

/** @param {KeyboardEvent} event */
function moveByKey(event) {
  const page = Math.floor(table.clientHeight / ROW_HEIGHT) - 1;
  const steps = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -page,
    PageDown: page,
    Home: -Infinity,
    End: Infinity,
  };
  const step = new Map(Object.entries(steps)).get(event.key);
  if (step === undefined) return;
  event.preventDefault();
  const place = Math.max(0, Math.min(shown.ops.length - 1, currentPlace() + step));
  update({ current: shown.ops[place]?.index ?? null });
}

export function startTable() {
  table.addEventListener("scroll", () => showRows(false));
  table.addEventListener("keydown", moveByKey);
  watch(["plan", "sort", "measure"], showHead);
  watch([...FILTERS, "sort", "measure"], () => {
    layOutRows();
    table.scrollTop = 0;
  });
  watch([...FILTERS, "sort", "measure", "current"], showCurrentRow);
  watch(["current"], uncoverCurrentRow);
  new ResizeObserver(() => {
    const isNarrow = table.offsetWidth < NARROW_TABLE;
    if (isNarrow === table.classList.contains("narrow")) return showRows(false);
    layOutRows();
    return showCurrentRow();
  }).observe(table);
}
