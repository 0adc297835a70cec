// Numbers as text, in the formats of the terminal's reports (wording.h).

/** @param {number} value */
function threeDigits(value) {
  return String(Math.abs(value) >= 999.5 ? Math.round(value) : Number(value.toPrecision(3)));
}

/** @type {Record<Unit, (value: number) => string>} */
const FORMATS = {
  count: (value) => Math.round(value).toLocaleString("en-US"),
  bytes(value) {
    const power = Math.min(4, Math.floor(Math.log2(Math.max(value, 1)) / 10));
    return `${threeDigits(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
  },
  ms(value) {
    if (value === 0) return "0 ms";
    if (value < 1e-5) return "<0.01 µs";
    if (value < 0.1) return `${threeDigits(value * 1000)} µs`;
    return value < 999.5 ? `${threeDigits(value)} ms` : `${threeDigits(value / 1000)} s`;
  },
  share(value) {
    if (value <= 0) return "0%";
    if (Math.abs(value - 1) < 1e-5) return "100%";
    if (value >= 0.9995 && value < 1) return ">99.9%";
    return value < 0.0005 ? "<0.1%" : `${(value * 100).toFixed(1)}%`;
  },
};

/**
 * @param {number} value
 * @param {Unit} unit
 */
export function format(value, unit) {
  return FORMATS[unit](value);
}

/**
 * As `format`, but a small share keeps two digits, so that the ops of a large model differ.
 * @param {number} value
 * @param {Unit} unit
 */
export function formatFinely(value, unit) {
  if (unit !== "share" || value <= 0 || value >= 0.01) return format(value, unit);
  return value < 1e-6 ? "<0.0001%" : `${(value * 100).toPrecision(2)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${format(count, "count")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * One RFC 4180 field. Text that a spreadsheet would run as a formula gets an apostrophe in front.
 * @param {string | number | null} value
 */
export function csvField(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
