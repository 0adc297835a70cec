// The controls above the table, and the line that says what it lists.

import { byId, element, fill } from "./dom.js";
import { format, plural } from "./format.js";
import { opsOf } from "./ops.js";
import { FILTERS, NO_FILTERS, isFiltered, shown, state, update, watch } from "./state.js";

/**
 * Keeps a drop-down list and one part of the state in step.
 * @param {"device" | "type" | "measure"} key
 * @param {string} id
 * @param {() => string[][]} listChoices the values for the plan shown, each with its text
 */
function startSelect(key, id, listChoices) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  select.addEventListener("change", () => update({ [key]: select.value }));
  const chosen = () => (key === "measure" ? shown.measure.key : state[key]);
  watch(["plan"], () => {
    const choices = listChoices();
    // A filter outlasts a change of plan, even if no op of the new one passes it.
    if (!choices.some(([value]) => value === chosen())) choices.push([chosen()]);
    fill(
      select,
      choices.map(([value = "", text = value]) => element("option", { value }, text)),
    );
  });
  watch(["plan", key], () => (select.value = chosen()));
}

function showCount() {
  const all = plural(opsOf(shown.plan).length, "op");
  const cost = shown.ops.reduce((sum, op) => sum + (op.cost ?? 0), 0);
  const share = cost > 0 ? `, ${format(cost, "share")} of cost` : "";
  const scope = state.scope ? `: ${state.scope.label}` : "";
  byId("count").textContent = isFiltered()
    ? `${format(shown.ops.length, "count")} of ${all}${share}${scope}`
    : all;
  byId("clear").hidden = !isFiltered();
}

export function startFilters() {
  startSelect("device", "filter-device", () => [
    ["", "All devices"],
    ...shown.plan.devices.map(({ label }) => [label]),
  ]);
  startSelect("type", "filter-type", () => [
    ["", "All types"],
    ...[...new Set(opsOf(shown.plan).map(({ op }) => op))].sort().map((type) => [type]),
  ]);
  startSelect("measure", "measure", () => shown.measures.map(({ key, label }) => [key, label]));

  const search = /** @type {HTMLInputElement} */ (byId("search"));
  search.addEventListener("input", () => update({ search: search.value }));
  watch(["search"], () => {
    if (search.value !== state.search) search.value = state.search;
  });
  byId("clear").addEventListener("click", () => {
    update(NO_FILTERS);
    byId("table").focus({ preventScroll: true });
  });
  watch(FILTERS, showCount);
}
