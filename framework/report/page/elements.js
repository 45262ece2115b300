// Helpers that make elements, choose colours and format numbers. The user's text is only ever put in
// text nodes, so it cannot inject markup.

// The palettes of Okabe and Ito, and of Paul Tol.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#7f6fd4",
  "#aa4499", "#44aa99", "#ddcc77", "#8a8a8a", "#cc6677"];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @param {string} text */
function note(text) {
  return element("p", { className: "note" }, text);
}

/** @param {string[]} items */
function list(items) {
  return element("ul", {}, ...items.map((item) => element("li", {}, item)));
}

/** @param {string[][]} rows the first row is the heading */
function table([heading, ...rows]) {
  const body = rows.map((row) => element("tr", { className: row.length === 1 ? "group" : "" },
    ...row.map((cell, column) => element("td", { className: column > 0 && cell.endsWith("*") ? "best" : "" }, cell))));
  return element("div", { className: "scroll" },
    element("table", {}, element("tr", {}, ...heading.map((cell) => element("th", {}, cell))), ...body));
}

/** @param {string} name of a variable in the style sheet */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} number */
function roughly(number) {
  return Math.abs(number) >= 1000 ? Math.round(number).toLocaleString("en") : String(Number(number.toPrecision(3)));
}

/**
 * @param {number} time
 * @param {number} [resolution] the smallest difference that the text must show
 */
function timeText(time, resolution) {
  if (time === 0) return "0";
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(time) / 3)));
  const unit = 1000 ** power;
  const digits = resolution === undefined ? roughly(time / unit)
    : (time / unit).toFixed(Math.max(0, Math.min(9, Math.ceil(Math.log10(unit / resolution) - 1e-9))));
  return `${digits} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * @param {number | null} value
 * @param {string} unit
 */
function valueText(value, unit) {
  if (value === null) return "–";
  if (unit === "ns") return timeText(value);
  return roughly(value) + (unit === "percent" ? "%" : "");
}
