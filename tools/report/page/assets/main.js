// Starts the parts of the page, and adds what belongs to none: export, theme and shortcuts.

import { startDetail } from "./detail.js";
import { startDiagram } from "./diagram.js";
import { byId, element } from "./dom.js";
import { startFilters } from "./filters.js";
import { startFindings } from "./findings.js";
import { csvField } from "./format.js";
import { opsOf, report } from "./ops.js";
import { NO_FILTERS, shown, update } from "./state.js";
import { startStrips } from "./strip.js";
import { startSummary } from "./summary.js";
import { startTable } from "./table.js";

/** The columns that say something of this plan, as keys and readers. Numbers are in base units. */
function exportColumns() {
  /** @type {(TextKey | NumberKey)[]} */
  const keys = ["position", "op", "output", "device", "predicted", "actual", "confidence", "why"];
  keys.push("change", "reason", "supported", "shape", "module", "source", "partition");
  const used = keys.filter((key) => opsOf(shown.plan).some((op) => (op[key] ?? "") !== ""));
  return [
    ...used.map((key) => ({ key, value: (/** @type {Op} */ op) => op[key] })),
    ...shown.measures,
  ];
}

function exportedOps() {
  const columns = exportColumns();
  return shown.ops.map((op) =>
    Object.fromEntries(columns.map(({ key, value }) => [key, value(op)])),
  );
}

/** "model-m4-cpu-and-ne-after-ops" */
function exportName() {
  const { model, fileTag, label } = shown.plan;
  const stem = model.replace(/^.*\//, "").replace(/\.[^.]*$/, "");
  const words = new Set(`${fileTag} ${label}`.toLowerCase().split(" ").filter(Boolean));
  return [stem, ...words, "ops"].join("-").replace(/[^\w.-]+/g, "_");
}

/**
 * @param {string} extension
 * @param {string} type
 * @param {string} text
 */
function download(extension, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: `${exportName()}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function startExport() {
  byId("export-csv").addEventListener("click", () => {
    const rows = [exportColumns().map(({ key }) => key), ...exportedOps().map(Object.values)];
    download("csv", "text/csv", rows.map((row) => `${row.map(csvField).join(",")}\n`).join(""));
  });
  byId("export-json").addEventListener("click", () => {
    const { model, target, label } = shown.plan;
    const exported = { schema: report.schema, model, target, plan: label, ops: exportedOps() };
    download("json", "application/json", `${JSON.stringify(exported, null, 1)}\n`);
  });
}

function startTheme() {
  const toggle = byId("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const setDark = (/** @type {boolean} */ dark) => {
    document.documentElement.className = dark ? "dark" : "light";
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
    byId("ops").scrollIntoView({ block: "nearest" });
    byId("search").focus();
  });
}

startTheme();
startSummary();
startStrips();
startFindings();
startDiagram();
startFilters();
startDetail();
startTable();
startExport();
startShortcuts();
