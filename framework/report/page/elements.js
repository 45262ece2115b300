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

/**
 * @param {string} title
 * @param {(Node | string)[]} children
 */
function section(title, ...children) {
  return element("section", {}, element("h2", {}, title), ...children);
}

/**
 * @param {string} text
 * @param {() => void} onclick
 */
function button(text, onclick) {
  return element("button", { onclick }, text);
}

/** @param {(Node | string)[][]} rows the first row is the heading */
function table([heading, ...rows]) {
  const classes = heading.map((_, column) => columnClass(rows.map((row) => row[column])));
  const cell = (/** @type {Node | string} */ content, /** @type {number} */ column) => {
    const made = element("td", { className: classes[column] ?? "" }, content);
    if (column > 0 && typeof content === "string") {
      made.classList.toggle("best", content.endsWith("*"));
      made.classList.toggle("worst", content.endsWith("!"));
    }
    return made;
  };
  return element("div", { className: "scroll" }, element("table", {},
    element("tr", {}, ...heading.map((text, column) => element("th", { className: classes[column] }, text))),
    ...rows.map((row) => element("tr", { className: row.length === 1 ? "group" : "" }, ...row.map(cell)))));
}

/**
 * Numbers are set to the right. Words are set to the left, and wrap if they are long.
 * @param {(Node | string | undefined)[]} cells
 */
function columnClass(cells) {
  const LONGEST_UNWRAPPED = 36;
  const texts = cells.flatMap((cell) => typeof cell === "string" && cell !== "" ? [cell] : []);
  if (texts.some((text) => text.length > LONGEST_UNWRAPPED)) return "prose";
  return 2 * texts.filter((text) => /^\p{L}/u.test(text)).length > texts.length ? "words" : "";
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
 * @param {number} number
 * @param {number} resolution the smallest difference that the text must show
 */
function fixedText(number, resolution) {
  const digits = Math.max(0, Math.min(9, Math.ceil(-Math.log10(resolution) - 1e-6)));
  return number.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/**
 * Without a resolution, the time is written as the terminal writes it.
 * @param {number} time
 * @param {number} [resolution] the smallest difference that the text must show
 */
function timeText(time, resolution) {
  if (time === 0) return "0";
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(time)) / 3)));
  const [value, unit] = [time / 1000 ** power, ["ns", "us", "ms", "s"][power]];
  if (resolution !== undefined) return fixedText(value, resolution / 1000 ** power) + unit;
  let digits = 2;
  if (unit === "ns" || value >= 1000 || (unit !== "s" && value >= 100)) digits = 0;
  else if (unit !== "s" && value >= 10) digits = 1;
  return value.toFixed(digits) + unit;
}

/**
 * @param {number} length
 * @param {boolean} isWhole false if the true length may be greater
 */
function lengthText(length, isWhole) {
  return (isWhole ? "" : "at least ") + timeText(length);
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
