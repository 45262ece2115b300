// Draws the matrix as a heat map. Clicking a square opens its details.

/** @type {Record<string, {text: string, colour: string}>} */
const OUTCOMES = {
  skipped: { text: "skipped", colour: "#d9d9d9" },
  unchecked: { text: "no check", colour: "#eeeeee" },
  passed: { text: "ok", colour: "#b5dcf2" },
  known_weakness: { text: "weakness", colour: "#f5d98f" },
  unexpected_pass: { text: "NEW PASS", colour: "#e3b5cf" },
  failed: { text: "FAILED", colour: "#f08a4b" },
  broken: { text: "BROKEN", colour: "#f08a4b" },
};

/** @param {Cell} cell */
function rowName({ workload, machine }) {
  return machine ? `${workload} on ${machine}` : workload;
}

/** @param {Cell[]} square the cells of one scheduler on one workload, one for each seed */
function headlineOf(square) {
  const values = square.map((cell) => cell.readings[0]?.value ?? NaN);
  return values.reduce((sum, value) => sum + value) / values.length;
}

/** @param {Cell} cell */
function cellDetails(cell) {
  const checks = cell.checks.map((check) => [check.name, valueText(check.value, check.unit), OUTCOMES[check.outcome].text]);
  return [element("h3", {}, `${rowName(cell)} under ${cell.scheduler}, seed ${cell.seed}: ${OUTCOMES[cell.outcome].text}`),
    note(cell.note),
    table([["check or reading", "value", "outcome"], ...checks,
      ...cell.readings.map((reading) => [reading.name, valueText(reading.value, reading.unit), ""])]),
    list([...new Set(cell.checks.filter((check) => check.weakness).map((check) => `Known weakness: ${check.weakness}`)),
      ...cell.findings.map(({ kind, message }) => `${kind.replaceAll("_", " ")}: ${message}`)]),
    element("code", {}, cell.command)];
}

/**
 * @param {string[]} schedulers
 * @param {Cell[]} cells within each square, the cell with the worst outcome comes first
 */
function matrixSection(schedulers, cells) {
  /** @type {Map<string, Cell[][]>} */
  const rows = new Map();
  for (const cell of cells) {
    const squares = rows.get(rowName(cell)) ?? schedulers.map(() => []);
    squares[schedulers.indexOf(cell.scheduler)].push(cell);
    rows.set(rowName(cell), squares);
  }
  const dialog = element("dialog");
  const shading = element("select", { ariaLabel: "Colour by", onchange: () => fill() },
    element("option", {}, "outcome"), element("option", {}, "value (darker is higher, within each row)"));
  const grid = element("table", { id: "matrix" });

  /**
   * @param {Cell[]} square
   * @param {number[]} values the headline values of the square's row
   */
  function squareButton(square, values) {
    const [worst] = square;
    const value = headlineOf(square);
    const button = element("button", {
      className: OUTCOMES[worst.outcome].text === OUTCOMES[worst.outcome].text.toUpperCase() ? "unexpected" : "",
      title: `${rowName(worst)} under ${worst.scheduler}`,
      onclick: () => {
        dialog.replaceChildren(element("button", { onclick: () => dialog.close() }, "Close"), ...square.flatMap(cellDetails));
        dialog.showModal();
      },
    }, Number.isNaN(value) ? "" : valueText(value, worst.readings[0].unit), element("br"), OUTCOMES[worst.outcome].text);
    const part = (value - Math.min(...values)) / (Math.max(...values) - Math.min(...values));
    button.style.background = shading.selectedIndex === 0 ? OUTCOMES[worst.outcome].colour : `hsl(204 70% ${95 - 38 * (part || 0)}%)`;
    return element("td", {}, button);
  }

  function fill() {
    grid.replaceChildren(element("tr", {}, ...["", ...schedulers].map((name) => element("th", {}, name))));
    for (const [name, squares] of rows) {
      const values = squares.map(headlineOf).filter((value) => !Number.isNaN(value));
      const headline = squares.flat().find((cell) => cell.readings.length > 0)?.readings[0].name ?? "";
      grid.append(element("tr", {}, element("th", { title: headline }, name, element("small", {}, headline)),
        ...squares.map((square) => squareButton(square, values))));
    }
  }

  fill();
  return element("section", {}, element("h2", {}, "Workloads and schedulers"),
    element("p", { className: "note" }, "Each square shows its workload's headline figure. Click a square to see its checks. Colour by ", shading),
    element("div", { className: "scroll" }, grid), dialog);
}
