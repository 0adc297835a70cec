// An overview as cards and arrows. It is set as text, so that it is legible at any width.

import { element, pill } from "./dom.js";

/** @typedef {(shape: Element, part: Part) => void} Linker makes a shape list its ops */

/** @param {FlowRow["lanes"][number]} lane */
function laneMark({ device, badge }) {
  const mark = element("span", { class: "lane" }, device ? pill(device) : "not recorded");
  if (badge) mark.append(element("span", { class: `badge ${badge}` }, badge));
  return mark;
}

/** @param {FlowRow} row */
function flowCard({ kind, heading, figure, lines, lanes, sign }) {
  const card = element("div", { class: `card ${kind}` });
  const top = element("div", { class: "top" });
  const [own, actual] = lanes;
  if (own && actual) {
    card.dataset.sign = sign;
    top.append(laneMark(own), element("span", { class: "sign" }, sign), laneMark(actual));
    card.append(top, element("p", {}, heading));
  } else {
    if (own) card.dataset.device = own.device;
    top.append(...lanes.map(laneMark), element("b", {}, heading));
    card.append(top);
  }
  top.append(element("span", { class: "share" }, figure));
  card.append(...lines.map(([text, tone]) => element("p", { class: tone }, text)));
  return card;
}

/**
 * What leads into a row: its switches, or else a plain line.
 * @param {FlowRow} row
 * @param {Linker} link
 */
function flowArrows({ switches, lanes }, link) {
  const arrows = switches.map(({ lane, size, tensors, pen, part }) => {
    const arrow = element("div", { class: "arrow", title: tensors });
    arrow.style.setProperty("--pen", `${Math.round(Number(pen))}px`);
    if (lanes.length > 1) {
      arrow.style.gridColumn = String(lane + 1);
      arrow.setAttribute("aria-label", `Switch ${part.switchName}, ${size}`);
      arrow.append(size);
    } else {
      arrow.append(element("b", {}, part.switchName), ` ${size}`);
    }
    link(arrow, part);
    return arrow;
  });
  return element("div", { class: lanes.length > 1 ? "arrows two" : "arrows" }, ...arrows);
}

/**
 * @param {FlowRow[]} rows
 * @param {Linker} link
 */
export function makeFlow(rows, link) {
  const flow = element("div", { class: "flow" });
  if (rows.some(({ lanes }) => lanes.length > 1)) {
    flow.append(
      element("div", { class: "two" }, element("b", {}, "Predicted"), element("b", {}, "Actual")),
    );
  }
  /** @type {HTMLElement} */
  let frame = flow;
  for (const row of rows) {
    if (row.kind === "open") {
      frame = frame.appendChild(
        element("div", { class: "rounds" }, element("b", {}, `× ${row.count}`)),
      );
    } else if (row.kind === "close") {
      frame = frame.parentElement ?? flow;
    } else if (row.kind === "ends") {
      frame.append(
        element(
          "p",
          { class: "ends dim" },
          element("b", {}, row.heading),
          ` ${row.lines[0]?.[0] ?? ""}`,
        ),
      );
    } else {
      const card = flowCard(row);
      frame.append(flowArrows(row, link), card);
      link(card, row.part);
    }
  }
  return flow;
}
