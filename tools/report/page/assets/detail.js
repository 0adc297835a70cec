// All that is known of the chosen op, with links to its neighbours.

import { button, byId, element, fill, pill } from "./dom.js";
import { format } from "./format.js";
import { opsOf } from "./ops.js";
import { NO_FILTERS, shown, state, update, watch } from "./state.js";

const MOST_LINKS = 12;

/** @param {Op[]} ops */
function opLinks(ops) {
  /** @param {Op} op */
  const follow = (op) => {
    update({ ...(shown.ops.includes(op) ? {} : NO_FILTERS), current: op.index });
    byId("table").focus({ preventScroll: true });
  };
  const links = ops.slice(0, MOST_LINKS).map((op) => button(() => follow(op), {}, op.output));
  return ops.length > MOST_LINKS ? [...links, `and ${ops.length - MOST_LINKS} more`] : links;
}

/** @param {Op} op */
function costText(op) {
  const figures = shown.plan.figures.flatMap(({ label, unit }, index) => {
    const value = op.figures[index] ?? null;
    return value === null ? [] : [`${label} ${format(value, unit)}`];
  });
  if (op.cost === null && op.flops === null) return "unknown";
  const work = [`${format(op.flops, "count")} FLOPs`, `moves ${format(op.bytes, "bytes")}`];
  return [format(op.cost, "share"), format(op.ms, "ms"), ...work, ...figures].join(" · ");
}

function showDetail() {
  const ops = opsOf(shown.plan);
  const op = ops[state.current ?? -1];
  if (!op) {
    fill(byId("detail"), [element("p", { class: "muted" }, "Choose an op to see its details.")]);
    return;
  }
  /** @type {[string, (Node | string)[]][]} */
  const lines = [
    ["Difference", [op.change]],
    ["Reason", [op.reason]],
    ["Confidence", [op.doubt]],
    ["Module", [op.module]],
    ["Cost", [op.device && costText(op)]],
    ["By device", [op.verdicts]],
    ["Shapes", [`${op.inputs} → ${op.shape}`]],
    ["Parts", [op.parts]],
    ["Reads", opLinks([...new Set(op.producers)].flatMap((index) => ops[index] ?? []))],
    ["Read by", opLinks(ops.filter(({ producers }) => producers.includes(op.index)))],
  ];
  const list = lines
    .filter(([, content]) => content.some(Boolean))
    .flatMap(([term, content]) => [element("dt", {}, term), element("dd", {}, ...content)]);
  fill(byId("detail"), [
    element("h3", {}, pill(op.device), ` ${op.output} = ${op.op}`),
    element("dl", {}, ...list),
  ]);
}

export function startDetail() {
  watch(["plan", "current"], showDetail);
}
