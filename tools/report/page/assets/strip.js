// The timeline: a strip for each plan, with its segments in order of execution.

import { byId, element, fill, showChoice } from "./dom.js";
import { format, plural } from "./format.js";
import { opsOf, report } from "./ops.js";
import { FILTERS, NO_FILTERS, isFiltered, showPlan, shown, state, update, watch } from "./state.js";

/** A segment with less than this share of the strip has no room for its name. */
const ROOM_FOR_NAME = 0.05;

/** @type {{label: HTMLElement, strip: HTMLElement}[]} */
let strips = [];

/**
 * @param {Plan} plan
 * @param {number} index
 */
function segmentName(plan, index) {
  const [device, ops, cost] = plan.segments[index] ?? ["", 0, 0];
  const share = cost > 0 ? `, ${format(cost, "share")} of cost` : "";
  return `Segment ${index + 1}: ${plural(ops, "op")} on the ${device}${share}`;
}

/**
 * @param {Plan} plan
 * @param {number} index
 */
function chooseSegment(plan, index) {
  if (!plan.segments[index]) return;
  const ops = opsOf(plan).filter((op) => op.segment === index);
  const scope = { label: `segment ${index + 1}`, ops: new Set(ops.map((op) => op.index)) };
  showPlan(report.plans.indexOf(plan), { ...NO_FILTERS, scope, current: null });
}

/** @param {Plan} plan */
function makeStrip(plan) {
  const { segments } = plan;
  const byCost = state.weigh === "cost" && segments.some(([, , cost]) => cost > 0);
  const weights = segments.map(([, ops, cost]) => (byCost ? cost : ops));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const strip = element("div", {
    class: "strip",
    role: "slider",
    tabindex: 0,
    "aria-label": `Segments: ${plan.label}`,
    "aria-valuemin": 1,
    "aria-valuemax": segments.length,
    "aria-valuenow": 1,
  });
  // The cheapest segment can cause the dearest switch, so each keeps a width that can be seen.
  strip.style.setProperty("--least", `min(5px, ${40 / segments.length}%)`);
  const spans = segments.map(([device, ops, , unsupported], index) => {
    const share = (weights[index] ?? 0) / total;
    const span = element("span", { "data-device": device, title: segmentName(plan, index) });
    if (share > ROOM_FOR_NAME)
      span.append(element("span", {}, `${device} ${format(ops, "count")}`));
    span.classList.toggle("hatched", unsupported);
    span.style.flexGrow = String(share * 1e4);
    return span;
  });
  fill(strip, spans);

  let at = -1;
  const choose = (/** @type {number} */ index) => {
    at = Math.max(0, Math.min(segments.length - 1, index));
    strip.setAttribute("aria-valuenow", String(at + 1));
    strip.setAttribute("aria-valuetext", segmentName(plan, at));
    chooseSegment(plan, at);
  };
  strip.addEventListener("click", ({ target }) => {
    choose(spans.findIndex((span) => span.contains(/** @type {Node} */ (target))));
    byId("count").scrollIntoView({ block: "nearest" });
  });
  strip.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(next);
  });
  return strip;
}

function showStrips() {
  showChoice(byId("weigh"), ["By cost", "By ops"], state.weigh === "cost" ? 0 : 1, (index) =>
    update({ weigh: index === 0 ? "cost" : "ops" }),
  );
  strips = report.plans.map((plan) => ({
    label: element("span", {}, report.plans.length > 1 ? plan.label : ""),
    strip: makeStrip(plan),
  }));
  fill(
    byId("strips"),
    strips.flatMap(({ label, strip }) => [label, strip]),
  );
}

/** Brings out the segments that hold the listed ops. */
function markSegments() {
  const listed = new Set(isFiltered() ? shown.ops.map((op) => op.segment) : []);
  strips.forEach(({ label, strip }, index) => {
    const isShown = index === state.plan;
    label.classList.toggle("shown", isShown);
    strip.classList.toggle("shown", isShown);
    strip.classList.toggle("picked", isShown && isFiltered());
    if (isShown)
      [...strip.children].forEach((span, at) => span.classList.toggle("on", listed.has(at)));
  });
}

function markCurrentSegment() {
  byId("strips").querySelector(".current")?.classList.remove("current");
  const segment = opsOf(shown.plan)[state.current ?? -1]?.segment;
  strips[state.plan]?.strip.children[segment ?? -1]?.classList.add("current");
}

export function startStrips() {
  watch(["weigh"], showStrips);
  watch([...FILTERS, "weigh"], markSegments);
  watch(["plan", "current", "weigh"], markCurrentSegment);
}
