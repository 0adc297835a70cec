// What the reader has chosen. The parts of the page never call each other: each changes the state
// and watches it, which is what links the strip, the diagram and the table.

import { byId } from "./dom.js";
import { measuresOf, opsIn, report, twinFinder } from "./ops.js";
import { selectOps } from "./search.js";

/** @type {Pick<State, "scope" | "device" | "type" | "search">} */
export const NO_FILTERS = { scope: null, device: "", type: "", search: "" };
export const FILTERS = /** @type {(keyof State)[]} */ (["plan", ...Object.keys(NO_FILTERS)]);

/** @type {State} */
export const state = {
  ...NO_FILTERS,
  plan: report.first,
  diagram: "",
  weigh: report.plans.every((plan) => plan.costsCompare) ? "cost" : "ops",
  measure: "",
  sort: { key: "position", descending: false },
  current: null,
};

function derive() {
  const plan = /** @type {Plan} */ (report.plans[state.plan]);
  const measures = measuresOf(plan);
  const measure = /** @type {Measure} */ (
    measures.find(({ key }) => key === state.measure) ?? measures[0]
  );
  return { plan, measures, measure, ops: selectOps(plan, state, measure) };
}

/** What follows from the state: the plan, its measures, the one in the table, and the listed ops. */
export const shown = derive();

/** @type {{keys: (keyof State)[], react: () => void}[]} */
const watchers = [];

/**
 * Calls `react` now, and whenever one of `keys` changes.
 * @param {(keyof State)[]} keys
 * @param {() => void} react
 */
export function watch(keys, react) {
  watchers.push({ keys, react });
  react();
}

/**
 * The chosen op is always a listed one: it stays if it can, and else gives way to the first.
 * @param {Partial<State>} change
 */
export function update(change) {
  const before = { ...state };
  Object.assign(state, change);
  /** @param {(keyof State)[]} keys */
  const changed = (keys) => keys.some((key) => state[key] !== before[key]);
  if (changed([...FILTERS, "sort", "measure"])) {
    Object.assign(shown, derive());
    const isListed = shown.ops.some((op) => op.index === state.current);
    if (!isListed && (state.current !== null || shown.ops.length === 1)) {
      state.current = shown.ops[0]?.index ?? null;
    }
  }
  for (const { keys, react } of watchers) if (changed(keys)) react();
}

/**
 * Goes to a plan, and takes the chosen op and the scope along, as far as it has those ops.
 * @param {number} plan
 * @param {Partial<State>} change
 */
export function showPlan(plan, change = {}) {
  const next = report.plans[plan];
  let { scope, current } = state;
  if (next && next !== shown.plan && (scope || current !== null)) {
    const twinOf = twinFinder(shown.plan, next);
    current = current === null ? null : twinOf(current);
    if (scope) {
      const ops = new Set([...scope.ops].flatMap((op) => twinOf(op) ?? []));
      const label = scope.part ? `${scope.label} (${shown.plan.label})` : scope.label;
      scope = ops.size > 0 ? { label, ops, part: null } : null;
    }
  }
  update({ plan, scope, current, ...change });
}

/**
 * Lists the ops of `part`.
 * @param {Part} part
 * @param {string} label what to call them
 */
export function listPart(part, label) {
  showPlan(part.plan, { ...NO_FILTERS, scope: { label, ops: opsIn(part), part } });
}

/** Scrolls to the table, unless its first rows are in sight. The keyboard's focus goes along. */
export function revealOps() {
  const { top } = byId("table").getBoundingClientRect();
  if (top >= 0 && top < innerHeight - 240) return;
  byId("ops").scrollIntoView();
  byId("table").focus({ preventScroll: true });
}

export function isFiltered() {
  return Boolean(state.scope || state.device || state.type || state.search.trim());
}
