// All that is known of the chosen op, with links to its neighbours.

import { button, byId, element, fieldList, fill, pill } from "./dom.js";
import { format, formatFinely } from "./format.js";
import { holds, opsOf } from "./ops.js";
import { NO_FILTERS, listPart, shown, state, update, watch } from "./state.js";

const MOST_LINKS = 12;

/** @param {Op[]} ops */
function opLinks(ops) {
  /** @param {Op} op */
  const follow = (op) => {
    update({ ...(shown.ops.includes(op) ? {} : NO_FILTERS), current: op.index });
    byId("table").focus({ preventScroll: true });
  };
  const links = ops
    .slice(0, MOST_LINKS)
    .map((op) => button(() => follow(op), { class: "link" }, op.output));
  return ops.length > MOST_LINKS ? [...links, `and ${ops.length - MOST_LINKS} more`] : links;
}

/** Those of the op's figures that are known, in words. @param {Op} op */
function costText(op) {
  if (!op.device) return "";
  const figures = shown.measures.flatMap(({ key, label, unit, value }) => {
    const number = value(op);
    if (number === null || (number === 0 && key !== "cost")) return [];
    if (key === "cost") return `${formatFinely(number, unit)} of the model's`;
    return `${key === "latency_ms" ? "about" : label} ${format(number, unit)}`;
  });
  return [...(op.cost === null ? [`no estimate on the ${op.device}`] : []), ...figures].join(" · ");
}

/** The switches that the op writes for or reads from. @param {Op} op */
function switchLinks(op) {
  return shown.plan.switches
    .filter((part) => holds(part, op.index))
    .slice(0, MOST_LINKS)
    .map((part) => {
      const list = () => {
        listPart(part, `the switch ${part.switchName}`);
        byId("table").focus({ preventScroll: true });
      };
      return button(list, { class: "link" }, part.switchName);
    });
}

function showDetail() {
  const ops = opsOf(shown.plan);
  const op = ops[state.current ?? -1];
  byId("detail").hidden = !op;
  if (!op) return;
  const partition = op.partition === null ? "" : `, in partition ${op.partition}`;
  const close = () => {
    update({ current: null });
    byId("table").focus({ preventScroll: true });
  };
  fill(byId("detail"), [
    element(
      "div",
      { class: "bar" },
      element("h3", {}, pill(op.device), ` ${op.output} = ${op.op}`),
      button(close, { class: "link" }, "Close"),
    ),
    fieldList([
      [op.actual ? "Disagreement" : "Change", [op.change]],
      [
        op.actual && op.change
          ? op.device === op.actual
            ? "The record says"
            : "Predicted as"
          : "Reason",
        [op.reason],
      ],
      ["Source", [op.source]],
      ["Module", [op.module]],
      ["Confidence", [op.doubt]],
      ["Cost", [costText(op)]],
      ["Switch", switchLinks(op)],
      ["Segment", [op.segment === null ? "" : `${op.segment + 1}${partition}`]],
      ["Shapes", [`${op.inputs} → ${op.shape}`]],
      ["Supported on", [op.supported]],
      ["By device", [op.verdicts]],
      ["Parts", [op.parts]],
      ["Reads", opLinks([...new Set(op.producers)].flatMap((index) => ops[index] ?? []))],
      ["Read by", opLinks(ops.filter(({ producers }) => producers.includes(op.index)))],
    ]),
  ]);
  byId("detail").scrollTop = 0;
}

export function startDetail() {
  watch(["plan", "current"], showDetail);
}
