// What the reader has chosen. The parts of the page never call each other: each changes the state
// and watches it, which is what links the strip, the diagram and the table.

import { columnsOf, report, selectOps } from "./ops.js";

/** @type {Pick<State, "scope" | "device" | "type" | "cause" | "search">} */
export const NO_FILTERS = { scope: null, device: "", type: "", cause: null, search: "" };
export const FILTERS = /** @type {(keyof State)[]} */ (["plan", ...Object.keys(NO_FILTERS)]);

/** @type {State} */
export const state = {
  ...NO_FILTERS,
  plan: report.first,
  diagram: "",
  weigh: report.plans.every((plan) => plan.costsCompare) ? "cost" : "ops",
  sort: { key: "position", descending: false },
  current: null,
};

/** What follows from the state: the plan, the table's columns, and the ops that it lists. */
export const shown = {
  plan: /** @type {Plan} */ (report.plans[report.first]),
  columns: /** @type {Column[]} */ ([]),
  ops: /** @type {Op[]} */ ([]),
};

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

/** @param {Partial<State>} change */
export function update(change) {
  const before = { ...state };
  Object.assign(state, change);
  for (const { keys, react } of watchers) {
    if (keys.some((key) => state[key] !== before[key])) react();
  }
}

/**
 * Goes to a plan. What points into the old one is dropped, unless `change` sets it anew.
 * @param {number} plan
 * @param {Partial<State>} change
 */
export function showPlan(plan, change = {}) {
  const stale = plan === state.plan ? {} : { scope: null, cause: null, current: null };
  update({ ...stale, plan, ...change });
}

export function isFiltered() {
  return Boolean(state.scope || state.device || state.type || state.cause || state.search.trim());
}

watch(["plan"], () => {
  shown.plan = report.plans[state.plan] ?? shown.plan;
  shown.columns = columnsOf(shown.plan);
});
watch([...FILTERS, "sort"], () => {
  shown.ops = selectOps(shown.plan, state, shown.columns);
});
