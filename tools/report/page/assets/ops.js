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

/** @param {Part} part */
export function opsIn({ runs }) {
  /** @type {Set<number>} */
  const ops = new Set();
  for (const [first, last] of runs) for (let op = first; op <= last; op++) ops.add(op);
  return ops;
}

/**
 * @param {Part} part
 * @param {number} op
 */
export function holds({ runs }, op) {
  return runs.some(([first, last]) => first <= op && op <= last);
}

/**
 * Finds the ops of one plan in another. The function gives null for an op that is not there.
 * @param {Plan} from
 * @param {Plan} to
 * @returns {(op: number) => number | null}
 */
export function twinFinder(from, to) {
  /** @param {Op} op */
  const key = (op) => `${op.position} ${op.op} ${op.output}`;
  const places = new Map(opsOf(to).map((op) => [key(op), op.index]));
  return (index) => {
    const op = opsOf(from)[index];
    const twin = op && (op.twin ?? places.get(key(op)));
    return twin === undefined || twin < 0 ? null : twin;
  };
}

/**
 * The numbers that some op of the plan has. The first is the one to show.
 * @param {Plan} plan
 * @returns {Measure[]}
 */
export function measuresOf(plan) {
  /** @type {(key: NumberKey, label: string, unit: Unit) => Measure} */
  const own = (key, label, unit) => ({ key, label, unit, value: (op) => op[key] });
  const figures = plan.figures.map(({ key, label, unit }, index) => ({
    key,
    label: label.charAt(0).toUpperCase() + label.slice(1),
    unit,
    value: (/** @type {Op} */ op) => op.figures[index] ?? null,
  }));
  const measures = [
    ...figures.filter(({ key }) => key === "cycles"),
    own("cost", "Cost", "share"),
    own("latency_ms", "Time", "ms"),
    own("measured_ms", "Cost × time", "ms"),
    ...figures.filter(({ key }) => key !== "cycles"),
    own("flops", "FLOPs", "count"),
    own("bytes", "Bytes moved", "bytes"),
  ];
  return measures.filter(({ key, value }) => key === "cost" || opsOf(plan).some(value));
}
