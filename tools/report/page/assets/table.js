// The op table and its filters. Only the rows in sight exist, so its length costs nothing.

import { button, byId, element, fill, pill } from "./dom.js";
import { format, plural } from "./format.js";
import { opsOf } from "./ops.js";
import { FILTERS, NO_FILTERS, isFiltered, shown, state, update, watch } from "./state.js";

const ROW_HEIGHT = 28;
/** Rows kept beyond each edge, so that scrolling shows no blank. */
const SPARE_ROWS = 10;
const DEVICE_COLUMNS = ["device", "predicted", "actual"];

const table = byId("table");
const body = byId("rows");
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
let dearest = 0;

/**
 * @param {Op} op
 * @param {Column} column
 */
function makeCell(op, { key, value, unit }) {
  const content = value(op);
  const cell = element("div", { role: "gridcell", class: unit ? `number ${key}` : key });
  if (unit) {
    cell.append(op.device ? format(content === null ? null : Number(content), unit) : "");
  } else if (DEVICE_COLUMNS.includes(key)) {
    cell.append(pill(String(content)));
  } else {
    cell.append(String(content));
    cell.title = String(content);
  }
  if (key === "reason") cell.classList.add(op.why);
  if (key === "cost") cell.style.setProperty("--share", `${((op.cost ?? 0) / dearest) * 100}%`);
  return cell;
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
    ...shown.columns.map((column) => makeCell(op, column)),
  );
  row.style.top = `${place * ROW_HEIGHT}px`;
  row.addEventListener("click", () => update({ current: op.index }));
  return row;
}

function showRows() {
  const first = Math.max(0, Math.floor(table.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const count = Math.ceil(table.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  fill(
    body,
    shown.ops.slice(first, first + count).map((op, index) => makeRow(op, first + index)),
  );
}

function showHead() {
  const head = byId("head");
  const focused = head.contains(document.activeElement);
  table.style.setProperty("--columns", shown.columns.map(({ width }) => width).join(" "));
  fill(
    head,
    shown.columns.map(({ key, label, unit }) => {
      const sorted = state.sort.key === key;
      const descending = sorted ? !state.sort.descending : unit !== undefined;
      const order = state.sort.descending ? "descending" : "ascending";
      return element(
        "div",
        { role: "columnheader", class: unit ? "number" : "", "aria-sort": sorted ? order : "none" },
        button(() => update({ sort: { key, descending } }), {}, label),
      );
    }),
  );
  if (focused)
    /** @type {HTMLElement | null} */ (head.querySelector('[aria-sort$="ing"] button'))?.focus();
}

function showList() {
  const all = opsOf(shown.plan);
  const cost = shown.ops.reduce((sum, op) => sum + (op.cost ?? 0), 0);
  const scope = state.scope ? ` in ${state.scope.label}` : "";
  const share = cost > 0 ? `, ${format(cost, "share")} of cost` : "";
  byId("count").textContent = isFiltered()
    ? `${format(shown.ops.length, "count")} of ${plural(all.length, "op")}${scope}${share}`
    : plural(all.length, "op");
  byId("clear").hidden = !isFiltered();
  if (searchBox.value !== state.search) searchBox.value = state.search;
  dearest = all.reduce((most, op) => Math.max(most, op.cost ?? 0), Number.MIN_VALUE);
  table.setAttribute("aria-rowcount", String(shown.ops.length + 1));
  body.style.height = `${shown.ops.length * ROW_HEIGHT}px`;
  table.scrollTop = 0;
  showRows();
}

function currentPlace() {
  return shown.ops.findIndex((op) => op.index === state.current);
}

function showCurrentRow() {
  const place = currentPlace();
  table.setAttribute("aria-activedescendant", place < 0 ? "" : `op-${state.current}`);
  if (place >= 0) {
    const lowest = (place + 2) * ROW_HEIGHT - table.clientHeight; // one more row for the head
    table.scrollTop = Math.min(place * ROW_HEIGHT, Math.max(table.scrollTop, lowest));
  }
  showRows();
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

/**
 * Keeps a drop-down list and one of the filters in step.
 * @template {"device" | "type" | "cause"} Key
 * @param {Key} key
 * @param {string} everything the text of the choice that filters nothing
 * @param {() => [State[Key], string][]} listChoices the values for the plan shown, and their texts
 */
function startFilter(key, everything, listChoices) {
  const select = /** @type {HTMLSelectElement} */ (byId(`filter-${key}`));
  /** @type {[State[Key], string][]} */
  let choices = [];
  select.addEventListener("change", () => update({ [key]: choices[select.selectedIndex]?.[0] }));
  watch(["plan"], () => {
    choices = [[/** @type {State[Key]} */ (NO_FILTERS[key]), everything], ...listChoices()];
    // A filter outlasts a change of plan, even if no op of the new one passes it.
    if (!choices.some(([value]) => value === state[key]))
      choices.push([state[key], String(state[key])]);
    fill(
      select,
      choices.map(([, text]) => element("option", {}, text)),
    );
  });
  watch(["plan", key], () => {
    select.selectedIndex = choices.findIndex(([value]) => value === state[key]);
  });
}

function startFilters() {
  startFilter("device", "All devices", () => shown.plan.devices.map(({ label }) => [label, label]));
  startFilter("type", "All op types", () =>
    [...new Set(opsOf(shown.plan).map(({ op }) => op))].sort().map((type) => [type, type]),
  );
  startFilter("cause", "All causes", () =>
    shown.plan.sections
      .flatMap(({ items }) => items.filter(({ ops }) => ops.length > 0))
      .map((item) => [item, `${item.title} (${item.tag})`]),
  );
  searchBox.addEventListener("input", () => update({ search: searchBox.value }));
  byId("clear").addEventListener("click", () => {
    update(NO_FILTERS);
    table.focus({ preventScroll: true });
  });
}

export function startTable() {
  startFilters();
  table.addEventListener("scroll", showRows);
  table.addEventListener("keydown", moveByKey);
  new ResizeObserver(showRows).observe(table);
  watch(["plan", "sort"], showHead);
  watch([...FILTERS, "sort"], showList);
  watch(["plan", "current"], showCurrentRow);
}
