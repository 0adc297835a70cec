// The top of the page: the title, the totals, and the cards for causes and findings.

import { button, byId, element, fill, pill, showChoice } from "./dom.js";
import { report } from "./ops.js";
import { NO_FILTERS, showPlan, shown, state, update, watch } from "./state.js";

/** How many cards of a section show before the rest are folded. */
const FIRST_ITEMS = 3;

/** @type {Map<Item, HTMLElement>} */
const cards = new Map();

/** @type {(label: Node | string, value: string, hint: string) => HTMLElement} */
const fact = (label, value, hint) =>
  element(
    "div",
    {},
    element("dt", {}, label),
    element("dd", {}, element("b", {}, value), element("small", {}, hint)),
  );

/** @param {Item} item */
function itemCard(item) {
  const choose = () => {
    update({ ...NO_FILTERS, cause: state.cause === item ? null : item });
    if (state.cause) byId("workspace").scrollIntoView({ block: "nearest" });
  };
  const tag = element("span", { class: item.alarming ? "tag alarming" : "tag" }, item.tag);
  const card = button(
    choose,
    { class: "item" },
    element("span", {}, element("b", {}, item.title), tag),
    element("span", {}, item.text),
    ...[item.figure, ...item.details].filter(Boolean).map((line) => element("small", {}, line)),
  );
  card.disabled = item.ops.length === 0;
  cards.set(item, card);
  return card;
}

/** @param {Summary["sections"][number]} section */
function itemSection({ heading, items }) {
  const list = (/** @type {Item[]} */ some) =>
    element("div", { class: "items" }, ...some.map(itemCard));
  const section = element(
    "section",
    {},
    element("h3", {}, heading),
    list(items.slice(0, FIRST_ITEMS)),
  );
  const rest = items.slice(FIRST_ITEMS);
  if (rest.length > 0) {
    section.append(
      element("details", {}, element("summary", {}, `${rest.length} more`), list(rest)),
    );
  }
  return section;
}

function showSummary() {
  const { plan } = shown;
  document.title = `${plan.model} · Seamline`;
  for (const id of /** @type {const} */ (["model", "target", "headline", "caveat"])) {
    byId(id).textContent = plan[id];
  }
  showChoice(
    byId("plans"),
    report.plans.map(({ label }) => label),
    state.plan,
    showPlan,
  );
  fill(byId("facts"), [
    ...plan.devices.map(({ label, value, hint }) => fact(pill(label), value, hint)),
    ...plan.facts.flatMap(({ label, value, hint }) => (hint ? fact(label, value, hint) : [])),
  ]);
  const figures = plan.facts.filter(({ hint }) => !hint);
  fill(
    byId("figures"),
    figures.map(({ label, value }) => element("span", {}, `${label} `, element("b", {}, value))),
  );
  cards.clear();
  fill(byId("sections"), plan.sections.map(itemSection));
  fill(
    byId("notes"),
    plan.notes.map((note) => element("li", {}, note)),
  );
}

export function startSummary() {
  const plans = byId("plans");
  plans.hidden = report.plans.length < 2;
  plans.setAttribute("aria-label", report.choice);
  plans.append(element("span", { class: "muted" }, report.choice));
  watch(["plan"], showSummary);
  watch(["plan", "cause"], () => {
    for (const [item, card] of cards)
      card.setAttribute("aria-pressed", String(item === state.cause));
  });
}
