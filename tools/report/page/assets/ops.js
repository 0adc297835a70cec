// The report's data: its plans, and their columns unpacked into one object for each op.

import { byId } from "./dom.js";

/** @type {ReportData} */
export const report = JSON.parse(byId("report").textContent ?? "");

/** @type {unknown[]} */
export const pool = JSON.parse(byId("pool").textContent ?? "");

/** @type {Map<Plan, Op[]>} */
const unpacked = new Map();

/** @param {Ref} reference */
function pooledColumn(reference) {
  return /** @type {(number | null)[]} */ (pool[reference]);
}

/** @param {Plan} plan */
function unpack(plan) {
  const texts = Object.entries(plan.texts);
  const numbers = Object.entries(plan.numbers);
  return /** @type {number[][]} */ (pool[plan.producers]).map((producers, index) => {
    const figures = plan.figures.map(({ column }) => pooledColumn(column)[index]);
    /** @type {Record<string, unknown>} */
    const op = { index, producers, figures };
    for (const [key, column] of texts) op[key] = pool[pooledColumn(column)[index] ?? 0];
    for (const [key, column] of numbers) op[key] = pooledColumn(column)[index];
    return /** @type {Op} */ (op);
  });
}

/**
 * In source order.
 * @param {Plan} plan
 */
export function opsOf(plan) {
  const ops = unpacked.get(plan) ?? unpack(plan);
  unpacked.set(plan, ops);
  return ops;
}

/**
 * The columns of the table that say something about this plan.
 * @param {Plan} plan
 * @returns {Column[]}
 */
export function columnsOf(plan) {
  const ops = opsOf(plan);
  /** @type {(key: TextKey | NumberKey, label: string, width: string, unit?: Unit) => Column} */
  const column = (key, label, width, unit) => ({ key, label, width, unit, value: (op) => op[key] });
  /** @type {(candidate: Column) => Column[]} */
  const ifUsed = (candidate) => (ops.some((op) => candidate.value(op)) ? [candidate] : []);
  const devices = ops.some((op) => op.actual)
    ? [column("predicted", "Predicted", "92px"), column("actual", "Actual", "72px")]
    : [column("device", "Device", "76px")];
  return [
    column("position", "#", "62px"),
    column("op", "Op", "146px"),
    column("output", "Output", "150px"),
    ...devices,
    ...(ops.some((op) => op.confidence && op.confidence !== "sure")
      ? [column("confidence", "Confidence", "100px")]
      : []),
    column("cost", "Cost", "68px", "share"),
    ...ifUsed(column("change", "Difference", "minmax(280px, 2fr)")),
    ...ifUsed(column("reason", "Reason", "minmax(280px, 2fr)")),
    column("supported", "Supported", "116px"),
    column("shape", "Shape", "minmax(170px, 1fr)"),
    ...ifUsed(column("module", "Module", "minmax(280px, 1fr)")),
    ...ifUsed(column("ms", "Time", "92px", "ms")),
    ...ifUsed(column("measured_ms", "Cost × time", "110px", "ms")),
    ...plan.figures.map(({ key, label, unit }, index) => {
      return {
        key,
        label,
        unit,
        width: "130px",
        value: (/** @type {Op} */ op) => op.figures[index] ?? null,
      };
    }),
  ];
}

/**
 * The ops that pass the filters, in the order asked for. Unknown values sort last.
 * @param {Plan} plan
 * @param {State} filters
 * @param {Column[]} columns
 */
export function selectOps(plan, { scope, device, type, cause, search, sort }, columns) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const caused = cause && new Set(cause.ops);
  /** @param {Op} op */
  const matches = (op) => {
    const text = [op.op, op.output, op.shape, op.reason, op.module, op.change].join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  };
  const ops = opsOf(plan).filter(
    (op) =>
      (!scope || scope.ops.has(op.index)) &&
      (!caused || caused.has(op.index)) &&
      (!device || op.device === device) &&
      (!type || op.op === type) &&
      (words.length === 0 || matches(op)),
  );

  const value = columns.find(({ key }) => key === sort.key && key !== "position")?.value;
  if (!value) return sort.descending ? ops.reverse() : ops;
  const sign = sort.descending ? -1 : 1;
  const { compare } = new Intl.Collator("en", { numeric: true });
  return ops.sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (a === b) return 0;
    return sign * (typeof a === "number" ? a - Number(b) : compare(a, String(b)));
  });
}
