// The sections of causes, rewrites and other findings, each with a link to its ops.

import { button, byId, element, fieldList, fill, prose } from "./dom.js";
import { plural } from "./format.js";
import { opsIn } from "./ops.js";
import { listPart, revealOps, shown, watch } from "./state.js";

/** How many items of a section show before the rest are folded. */
const FIRST_ITEMS = 3;

/**
 * A button that lists the ops of `part`; nothing if it has none.
 * @param {Part} part
 * @param {string} label
 */
export function opsLink(part, label) {
  if (part.runs.length === 0) return [];
  const list = () => {
    listPart(part, label);
    revealOps();
  };
  return [button(list, { class: "link" }, `Show ${plural(opsIn(part).size, "op")}`)];
}

/** @param {TextTable} table */
export function textTable({ columns, rows }) {
  /** @type {(at: number) => string} */
  const side = (at) => (columns[at]?.right ? " right" : "");
  const head = columns.map(({ heading }, at) => element("th", { class: side(at) }, heading));
  const body = rows.map((cells) =>
    element(
      "tr",
      {},
      ...cells.map(([text, tone], at) => element("td", { class: tone + side(at) }, text)),
    ),
  );
  const table = element("table", {}, element("tr", {}, ...head), ...body);
  return element("div", { class: "scroller", tabindex: 0 }, table);
}

/** @param {Field[]} fields */
function itemFields(fields) {
  return fieldList(
    fields.map(([label, text]) => [
      label.replace(/^[a-z]/, (letter) => letter.toUpperCase()),
      prose(text),
    ]),
  );
}

/** @param {Item} item */
function itemRow({ title, tag, tone, figure, text, fields, details, link }) {
  const subject = element("div", {}, element("h3", {}, title));
  if (tag) subject.append(element("span", { class: `tag ${tone}` }, tag));
  if (figure) subject.append(element("p", { class: "dim" }, figure));
  const body = element("div", {}, element("p", {}, ...prose(text)), itemFields(fields));
  if (details.length > 0) {
    const summary = element("summary", {}, details.map(([label]) => label).join(", "));
    body.append(element("details", {}, summary, itemFields(details)));
  }
  const isBare = !text && fields.length + details.length === 0;
  const content = isBare ? [subject] : [subject, body];
  return element(
    "article",
    { class: isBare ? "item bare" : "item" },
    ...content,
    ...opsLink(link, title),
  );
}

/** @param {Section} section */
function findingSection({ heading, intro, folded, items, table, code }) {
  const title = element("h2", {}, heading);
  if (folded && items.length > 0)
    title.append(element("span", { class: "dim" }, ` ${items.length}`));
  const section = folded
    ? element("details", {}, element("summary", {}, title))
    : element("section", {}, title);
  const first = folded || items.length === FIRST_ITEMS + 1 ? items.length : FIRST_ITEMS;
  section.append(...items.slice(0, first).map(itemRow));
  if (items.length > first) {
    const more = element("details", {}, element("summary", {}, `${items.length - first} more`));
    more.addEventListener("toggle", () => more.append(...items.slice(first).map(itemRow)), {
      once: true,
    });
    section.append(more);
  }
  if (intro) section.append(element("p", { class: "dim intro" }, intro));
  if (table) section.append(textTable(table));
  if (code) section.append(element("pre", { tabindex: 0 }, code));
  return section;
}

export function startFindings() {
  watch(["plan"], () => fill(byId("sections"), shown.plan.sections.map(findingSection)));
}
