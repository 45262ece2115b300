// Puts the page together: the verdict and its table, links to the rest, and then the rest.

// If the first table has more rows than this, it would push the links off the screen, so they go above it.
const MAX_ROWS_ABOVE_LINKS = 20;
const THEME_KEY = "plugsched-theme";

/**
 * @param {Page} page
 * @param {Timeline | undefined} timeline
 */
function sectionsOf(page, timeline) {
  const sections = page.tables.map(({ title, rows, note: remark }) => section(title, table(rows), note(remark)));
  if (page.schedulers && page.cells) sections.unshift(matrixSection(page.schedulers, page.cells));
  if (page.sweep) sections.splice(page.sweep.comesFirst ? 0 : 1, 0, sweepSection(page.sweep));
  if (page.findings.length > 0) sections.splice(1, 0, Object.assign(section("Findings", list(page.findings)), { id: "findings" }));
  if (page.case) {
    sections.push(section("Published against simulated", note(`${page.case.title}. ${page.case.source}`),
      element("div", { className: "charts" }, ...page.case.figures.map(figurePanel))));
  }
  if (page.runs && timeline) {
    if (page.runs.some((run) => run.subject !== "")) sections.push(waitsSection(timeline));
    sections.push(timeline.section,
      section("Distributions", element("div", { className: "charts" }, latencyPanel(page.runs), sharePanel(page.runs))));
  }
  return sections;
}

/**
 * Links to each section, and to each scheduler's timeline if there are several.
 * @param {HTMLElement[]} sections
 * @param {Timeline | undefined} timeline
 */
function contents(sections, timeline) {
  let count = 0;
  const link = (/** @type {Element} */ target, /** @type {string} */ text) => {
    target.id ||= `part-${++count}`;
    return element("a", { href: `#${target.id}` }, text);
  };
  const nav = element("nav", { ariaLabel: "Contents", hidden: sections.length === 0 },
    element("p", {}, "Go to:", ...sections.map((target) => link(target, target.querySelector("h2")?.textContent ?? ""))));
  if (timeline && timeline.painters.length > 1) {
    const panels = timeline.section.querySelectorAll(".run-panel");
    nav.append(element("p", { className: "note" }, "Timeline of:", ...timeline.painters.map(({ run }, order) => link(panels[order], run.name))));
  }
  return nav;
}

/**
 * Sets a table that is too wide in smaller type. If it is still too wide, it says so at its top,
 * because a tall table's scroll bar is out of sight.
 */
function fitTables() {
  for (const frame of document.querySelectorAll(".scroll")) {
    frame.classList.remove("tight", "wide");
    for (const remedy of ["tight", "wide"]) frame.classList.toggle(remedy, frame.scrollWidth > frame.clientWidth + 1);
  }
}

/** Lets a click on the backdrop close a dialog. A selection that is dragged out of the dialog does not close it. */
function closeDialogsFromOutside() {
  const isOutside = (/** @type {MouseEvent} */ { target, clientX, clientY }) => {
    if (!(target instanceof HTMLDialogElement)) return false;
    const { left, right, top, bottom } = target.getBoundingClientRect();
    return clientX < left || clientX > right || clientY < top || clientY > bottom;
  };
  let pressedOutside = false;
  addEventListener("pointerdown", (event) => { pressedOutside = isOutside(event); });
  addEventListener("click", (event) => {
    if (pressedOutside && isOutside(event)) /** @type {HTMLDialogElement} */ (event.target).close();
  });
}

/**
 * Returns the theme that the reader chose last, after storing `chosen` if it is given.
 * @param {string} [chosen]
 */
function storedTheme(chosen) {
  try {
    if (chosen) localStorage.setItem(THEME_KEY, chosen);
    return localStorage.getItem(THEME_KEY);
  } catch {
    // A browser may deny storage to a local file or a sandboxed frame.
    return chosen;
  }
}

function main() {
  /** @type {Page} */
  const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const timeline = page.runs ? new Timeline(page.runs) : undefined;
  const root = document.documentElement;
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const toggle = element("button", { id: "theme", onclick: () => setTheme(storedTheme(root.dataset.theme === "dark" ? "light" : "dark")) });

  /** @param {string | null | undefined} chosen */
  function setTheme(chosen) {
    const dark = chosen ? chosen === "dark" : preference.matches;
    root.dataset.theme = dark ? "dark" : "light";
    toggle.textContent = dark ? "Light theme" : "Dark theme";
    themeCharts();
    timeline?.layOut();
  }

  const [first, ...rest] = sectionsOf(page, timeline);
  const links = contents(rest, timeline);
  const opening = first?.querySelectorAll("tr").length > MAX_ROWS_ABOVE_LINKS ? [links, first] : [first ?? "", links];
  document.title = `${page.title} - plugsched`;
  document.getElementById("report")?.append(
    element("header", {}, element("h1", {}, page.title), toggle),
    element("p", { id: "verdict", hidden: page.verdict === "" }, page.verdict), note(page.details),
    ...opening, element("code", {}, page.command), ...rest);
  preference.onchange = () => setTheme(storedTheme());
  setTheme(storedTheme());
  fitTables();
  addEventListener("resize", fitTables);
  closeDialogsFromOutside();
}

main();
