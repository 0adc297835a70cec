// The timeline: a strip for each plan, with its segments in order of execution.

import { byId, element, fill, pill, showChoice } from "./dom.js";
import { format, plural } from "./format.js";
import { opsOf, report } from "./ops.js";
import { FILTERS, isFiltered, listPart, revealOps, shown, state, update, watch } from "./state.js";

/** In pixels of the window, of which the strip has only a part: what a letter of a name needs. */
const LETTER_WIDTH = 11;

/** @type {HTMLElement[]} */
let strips = [];

/**
 * @param {Plan} plan
 * @param {number} index
 */
function segmentName(plan, index) {
  const [device, ops, cost, , partition] = plan.segments[index] ?? ["", 0, 0, false, -1];
  const place = partition < 0 ? "" : ` in partition ${partition}`;
  const share = cost > 0 ? `, ${format(cost, "share")} of cost` : "";
  return `Segment ${index + 1}: ${plural(ops, "op")} on the ${device}${place}${share}`;
}

/**
 * @param {Plan} plan
 * @param {number} index
 */
function chooseSegment(plan, index) {
  if (!plan.segments[index]) return;
  /** @type {Part["runs"]} */
  const runs = opsOf(plan).flatMap((op) => (op.segment === index ? [[op.index, op.index]] : []));
  listPart({ plan: report.plans.indexOf(plan), runs, switchName: "" }, `segment ${index + 1}`);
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
    const name = `${device} ${format(ops, "count")}`;
    if (share * innerWidth > (name.length + 2) * LETTER_WIDTH)
      span.append(element("span", {}, name));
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
    revealOps();
  });
  strip.addEventListener("keydown", (event) => {
    if (event.key === "Enter") revealOps();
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
  strips = report.plans.map(makeStrip);
  fill(
    byId("strips"),
    strips.map((strip, index) => {
      const { label, brief } = /** @type {Plan} */ (report.plans[index]);
      if (report.plans.length === 1) return element("div", {}, strip);
      return element("div", {}, element("span", {}, label), strip, element("span", {}, brief));
    }),
  );
}

function showKey() {
  const segments = report.plans.flatMap((plan) => plan.segments);
  const devices = [...new Set(segments.map(([device]) => device))].map(pill);
  const hatching = element("span", {}, element("i", { class: "hatched" }), " has a refused op");
  byId("key").append(
    ...devices,
    ...(segments.some(([, , , refused]) => refused) ? [hatching] : []),
  );
}

/** Brings out the segments that hold the listed ops. */
function markSegments() {
  const listed = new Set(isFiltered() ? shown.ops.map((op) => op.segment) : []);
  strips.forEach((strip, index) => {
    const isShown = index === state.plan;
    strip.parentElement?.classList.toggle("shown", isShown);
    strip.classList.toggle("picked", isShown && isFiltered());
    if (isShown)
      [...strip.children].forEach((span, at) => span.classList.toggle("on", listed.has(at)));
  });
}

function markCurrentSegment() {
  byId("strips").querySelector(".current")?.classList.remove("current");
  const segment = opsOf(shown.plan)[state.current ?? -1]?.segment;
  strips[state.plan]?.children[segment ?? -1]?.classList.add("current");
}

export function startStrips() {
  showKey();
  watch(["weigh"], showStrips);
  watch([...FILTERS, "weigh"], markSegments);
  watch(["plan", "current", "weigh"], markCurrentSegment);
}
