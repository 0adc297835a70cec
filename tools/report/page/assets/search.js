// Which ops the table lists, and in what order.

import { opsOf, report } from "./ops.js";

/**
 * Phrases that name one property exactly, so that "CPU" finds the CPU's ops and not every reason
 * that mentions the CPU.
 * @param {Plan} plan
 */
function exactPhrases(plan) {
  /** @type {Map<string, (op: Op) => boolean>} */
  const phrases = new Map();
  const whys = ["offloaded", "unsupported", "stranded", "cheaper-elsewhere", "boundary", "folded"];
  for (const why of [...whys, "excluded"]) {
    for (const phrase of [why, why.replace("-", " ")]) phrases.set(phrase, (op) => op.why === why);
  }
  for (const word of ["sure", "likely", "unsure"])
    phrases.set(word, (op) => op.confidence === word);
  for (const { label } of report.plans.flatMap(({ devices }) => devices)) {
    phrases.set(label.toLowerCase(), (op) => op.device === label);
  }
  for (const [, , , , partition] of plan.segments) {
    if (partition >= 0) phrases.set(`partition ${partition}`, (op) => op.partition === partition);
  }
  return phrases;
}

/** @type {WeakMap<Op, string>} */
const searchTexts = new WeakMap();

/** @param {string} text */
function plainly(text) {
  return text.toLowerCase().replaceAll("×", "x");
}

/** @param {Op} op */
function searchText(op) {
  const { output, shape, reason, module, source, change } = op;
  const text =
    searchTexts.get(op) ??
    plainly(`${op.op} ${output} ${shape} ${reason} ${module} ${change} ${source} `);
  searchTexts.set(op, text);
  return text;
}

/**
 * The tests that an op must pass to match all of `query`.
 * @param {Plan} plan
 * @param {string} query
 */
function searchTests(plan, query) {
  let rest = ` ${plainly(query).trim().split(/\s+/).join(" ")} `;
  const index = rest.trim();
  if (opsOf(plan).some((op) => op.position === index)) rest = `#${index}`;
  /** @type {((op: Op) => boolean)[]} */
  const tests = [];
  for (const [phrase, test] of [...exactPhrases(plan)].sort(([a], [b]) => b.length - a.length)) {
    if (!rest.includes(` ${phrase} `)) continue;
    rest = rest.replace(` ${phrase} `, " ");
    tests.push(test);
  }
  for (const word of rest.split(" ").filter(Boolean)) {
    // Line 16 of a file is not line 160.
    const whole = /\.\w+:\d+$/.test(word) ? `${word} ` : word;
    tests.push((op) => `#${op.position}` === word || searchText(op).includes(whole));
  }
  return tests;
}

/**
 * The ops that pass the filters, in the order asked for. Unknown values sort last.
 * @param {Plan} plan
 * @param {State} filters
 * @param {Measure} measure
 */
export function selectOps(plan, { scope, device, type, search, sort }, measure) {
  const tests = search.trim() ? searchTests(plan, search) : [];
  const ops = opsOf(plan).filter(
    (op) =>
      (!scope || scope.ops.has(op.index)) &&
      (!device || op.device === device) &&
      (!type || op.op === type) &&
      tests.every((test) => test(op)),
  );

  const { key, descending } = sort;
  if (key === "position") return descending ? ops.reverse() : ops;
  /** @param {Op} op */
  const value = (op) => {
    if (key === "measure") return measure.value(op);
    return (key === "reason" ? op.change + op.reason : op[key]) || null;
  };
  const { compare } = new Intl.Collator("en", { numeric: true });
  return ops.sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (a === b) return 0;
    return (descending ? -1 : 1) * (typeof a === "number" ? a - Number(b) : compare(a, String(b)));
  });
}
