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

/**
 * @param {{value: number | null, at_least?: boolean}} measured
 * @param {string} unit
 */
function measuredText({ value, at_least: atLeast }, unit) {
  return (atLeast && value !== null ? "≥" : "") + valueText(value, unit);
}

/**
 * Shows a command with a button that copies it. If the browser refuses, the command is left selected.
 * @param {string} command
 */
function copyableCommand(command) {
  const code = element("code", {}, command);
  const copy = element("button", { ariaLive: "polite" }, "Copy the command");
  copy.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected: press Ctrl+C";
    }
  };
  return [code, copy];
}

/** @param {Cell} cell */
function cellDetails(cell) {
  const figures = [...cell.checks, ...cell.readings];
  const remarks = [
    ...cell.checks.filter((check) => check.weakness).map((check) => `Known weakness: ${check.weakness}`),
    ...figures.flatMap((figure) => figure.reason ?? []),
    ...cell.findings.map(({ kind, message }) => `${kind.replaceAll("_", " ")}: ${message}`)];
  return [element("h3", {}, `${rowName(cell)} under ${cell.label}, seed ${cell.seed}: ${OUTCOMES[cell.outcome].text}`),
    note(cell.note), list([...new Set(remarks)]), ...copyableCommand(cell.command),
    table([["check or reading", "value", "outcome"],
      ...cell.checks.map((check) => [check.name, measuredText(check, check.unit), OUTCOMES[check.outcome].text]),
      ...cell.readings.map((reading) => [reading.name, measuredText(reading, reading.unit), ""])])];
}

/**
 * @param {MatrixSquare} square
 * @param {string} about describes the workload
 */
function squareDetails({ summary, cells }, about) {
  const parts = [element("h2", {}, rowName(cells[0])), note(about.trim())];
  if (!summary.in_full) parts.push(note("To keep this page small, the checks and other figures are left out. The command shows them."));
  else if (cells.length < summary.seeds) parts.push(note(`These are the worst ${cells.length} of ${summary.seeds} seeds.`));
  const changes = summary.changes.length > 0 ? [element("h3", {}, "Since the baseline"), list(summary.changes)] : [];
  return [...parts, ...changes, ...cells.flatMap(cellDetails)];
}

/**
 * @param {MatrixSquare} square
 * @param {boolean} byValue whether the colour shows the value, and not the outcome
 * @param {() => void} onclick
 */
function squareButton({ summary, cells: [worst] }, byValue, onclick) {
  const { text, colour } = OUTCOMES[worst.outcome];
  const regressed = summary.change === "regression";
  const made = element("button", {
    className: regressed || text === text.toUpperCase() ? "unexpected" : "",
    title: `${rowName(worst)} under ${worst.label}`,
    onclick,
  }, worst.readings.length > 0 ? measuredText(summary, worst.readings[0].unit) : "");
  made.append(element("br"), text);
  if (summary.mark) made.append(element("br"), element("b", { className: "mark" }, summary.mark));
  if (summary.change) made.append(element("br"), element("i", {}, regressed ? "REGRESSION" : summary.change));
  const shade = summary.height === null ? OUTCOMES.skipped.colour : `hsl(204 70% ${95 - 38 * summary.height}%)`;
  Object.assign(made.style, { background: byValue ? shade : colour, height: "auto", minHeight: "40px" });
  return made;
}

/**
 * @param {number} columns
 * @param {Cell[]} cells each square's first cell has the square's summary
 */
function matrixRows(columns, cells) {
  /** @type {MatrixSquare[]} */
  const squares = [];
  for (const cell of cells) {
    if (cell.square) squares.push({ summary: cell.square, cells: [] });
    squares[squares.length - 1].cells.push(cell);
  }
  return Array.from({ length: squares.length / columns }, (_, row) => squares.slice(row * columns, (row + 1) * columns));
}

/**
 * @param {string[]} schedulers
 * @param {Cell[]} cells by row, then by scheduler, and then with the worst outcome first
 */
function matrixSection(schedulers, cells) {
  const rows = matrixRows(schedulers.length, cells);
  const dialog = element("dialog");
  const shading = element("select", { ariaLabel: "Colour by", onchange: () => fill() },
    element("option", {}, "outcome"), element("option", {}, "value (darker is higher, within each row)"));
  const grid = element("table", { id: "matrix" });

  /** @param {MatrixSquare[]} squares */
  function gridRow(squares) {
    const { about } = squares[0].summary;
    const headline = squares.flatMap((square) => square.cells).find((cell) => cell.readings.length > 0)?.readings[0].name ?? "";
    const open = (/** @type {MatrixSquare} */ square) => {
      dialog.replaceChildren(element("button", { onclick: () => dialog.close() }, "Close"), ...squareDetails(square, about));
      dialog.showModal();
    };
    return element("tr", {}, element("th", { title: `${about.trim()}\nHeadline: ${headline}` }, rowName(squares[0].cells[0]), element("small", {}, headline)),
      ...squares.map((square) => element("td", {}, squareButton(square, shading.selectedIndex === 1, () => open(square)))));
  }

  function fill() {
    grid.replaceChildren(element("tr", {}, ...["", ...schedulers].map((name) => element("th", {}, name))), ...rows.map(gridRow));
  }

  fill();
  return element("section", {}, element("h2", {}, "Workloads and schedulers"),
    element("p", { className: "note" }, "Each square shows its workload's headline figure. Click a square to see its checks. Colour by ", shading),
    element("div", { className: "scroll" }, grid), dialog);
}
