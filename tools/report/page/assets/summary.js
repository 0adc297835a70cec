// The top of the page: the verdict, the three answers and the totals.

import { byId, element, fill, pill, prose, showChoice } from "./dom.js";
import { opsLink, textTable } from "./findings.js";
import { report } from "./ops.js";
import { showPlan, shown, state, watch } from "./state.js";

const QUESTIONS = ["What is wrong", "How sure", "What to do"];
/** How many rows of a table of totals show before the rest are folded. */
const FIRST_TOTALS = 5;

/** @type {(label: Node | string, value: string, hint: string) => HTMLElement} */
const fact = (label, value, hint) =>
  element(
    "div",
    {},
    element("dt", {}, label),
    element("dd", {}, element("b", {}, value), element("small", {}, hint)),
  );

/** @param {Plan} plan */
function ownTotals({ devices, facts }) {
  const large = [
    ...devices.map(({ label, value, hint }) => fact(pill(label), value, hint)),
    ...facts.flatMap(({ label, value, hint }) => (hint ? fact(label, value, hint) : [])),
  ];
  const small = facts
    .filter(({ hint }) => !hint)
    .map(({ label, value }) => element("span", {}, `${label} `, element("b", {}, value)));
  return [element("dl", { id: "facts" }, ...large), element("p", { id: "figures" }, ...small)];
}

/** @param {TextTable} totals */
function pairTotals({ columns, rows }) {
  const first = textTable({ columns, rows: rows.slice(0, FIRST_TOTALS) });
  if (rows.length <= FIRST_TOTALS) return [first];
  const rest = textTable({ columns, rows: rows.slice(FIRST_TOTALS) });
  return [first, element("details", {}, element("summary", {}, "More totals"), rest)];
}

function showSummary() {
  const { plan } = shown;
  for (const id of /** @type {const} */ (["title", "target", "headline"])) {
    byId(id).textContent = plan[id];
  }
  showChoice(
    byId("plans"),
    report.plans.map(({ label }) => label),
    state.plan,
    showPlan,
  );
  byId("verdict").dataset.tone = plan.tone;
  fill(
    byId("warnings"),
    plan.warnings.map((text) => element("p", { class: "caveat" }, ...prose(text))),
  );
  fill(
    byId("answers"),
    plan.answers.map(({ text, link }, at) => {
      const question = QUESTIONS[at] ?? "";
      const answer = element(
        "dd",
        {},
        ...prose(text),
        " ",
        ...opsLink(link, question.toLowerCase()),
      );
      return element("div", {}, element("dt", {}, question), answer);
    }),
  );
  fill(byId("totals"), plan.totals ? pairTotals(plan.totals) : ownTotals(plan));
  fill(
    byId("notes"),
    plan.notes.map((note) => element("li", {}, ...prose(note))),
  );
}

export function startSummary() {
  const plans = byId("plans");
  plans.hidden = report.plans.length < 2;
  plans.setAttribute("aria-label", report.choice);
  plans.append(element("span", { class: "dim" }, report.choice));
  watch(["plan"], showSummary);
}
