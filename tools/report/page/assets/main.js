// Starts the parts of the page, and adds what belongs to none: export, theme and shortcuts.

import { startDetail } from "./detail.js";
import { startDiagram } from "./diagram.js";
import { byId, element } from "./dom.js";
import { csvField } from "./format.js";
import { report } from "./ops.js";
import { NO_FILTERS, shown, update } from "./state.js";
import { startStrips } from "./strip.js";
import { startSummary } from "./summary.js";
import { startTable } from "./table.js";

/** The listed ops as the table shows them, with numbers in base units. */
function exportedOps() {
  return shown.ops.map((op) =>
    Object.fromEntries(shown.columns.map(({ key, value }) => [key, value(op)])),
  );
}

/**
 * @param {string} extension
 * @param {string} type
 * @param {string} text
 */
function download(extension, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const stem = shown.plan.model.replace(/\.[^.]*$/, "").replace(/[^\w.-]+/g, "_");
  element("a", { href, download: `${stem}-ops.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function startExport() {
  byId("export-csv").addEventListener("click", () => {
    const rows = [shown.columns.map(({ key }) => key), ...exportedOps().map(Object.values)];
    download("csv", "text/csv", rows.map((row) => `${row.map(csvField).join(",")}\n`).join(""));
  });
  byId("export-json").addEventListener("click", () => {
    const { model, target } = shown.plan;
    const exported = { schema: report.schema, model, target, ops: exportedOps() };
    download("json", "application/json", `${JSON.stringify(exported, null, 1)}\n`);
  });
}

function startTheme() {
  const toggle = byId("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const setDark = (/** @type {boolean} */ dark) => {
    document.documentElement.classList.toggle("dark", dark);
    toggle.setAttribute("aria-pressed", String(dark));
  };
  setDark(system.matches);
  system.addEventListener("change", () => setDark(system.matches));
  toggle.addEventListener("click", () => setDark(toggle.getAttribute("aria-pressed") !== "true"));
}

function startShortcuts() {
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") update({ ...NO_FILTERS, current: null });
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
}

startTheme();
startSummary();
startStrips();
startDiagram();
startDetail();
startTable();
startExport();
startShortcuts();
