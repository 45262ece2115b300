// Puts the page together: the verdict and findings first, then the charts, then the tables.

/** @param {Page} page */
function sectionsOf(page) {
  const sections = [];
  if (page.schedulers && page.cells) sections.push(matrixSection(page.schedulers, page.cells));
  if (page.sweep) sections.push(sweepSection(page.sweep));
  if (page.runs) {
    sections.push(element("section", {}, element("h2", {}, "Distributions"),
      element("div", { className: "charts" }, latencyPanel(page.runs), sharePanel(page.runs))));
  }
  if (page.case) {
    sections.push(element("section", {}, element("h2", {}, "Published against simulated"),
      note(`${page.case.title}. ${page.case.source}`), element("div", { className: "charts" }, ...page.case.figures.map(figurePanel))));
  }
  for (const { title, rows, note: remark } of page.tables) {
    sections.push(element("section", {}, element("h2", {}, title), table(rows), note(remark)));
  }
  return sections;
}

function main() {
  /** @type {Page} */
  const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const timeline = page.runs ? new Timeline(page.runs) : undefined;
  const root = document.documentElement;
  const toggle = element("button", { id: "theme", onclick: () => setTheme(root.dataset.theme !== "dark") });

  /** @param {boolean} dark */
  function setTheme(dark) {
    root.dataset.theme = dark ? "dark" : "light";
    toggle.textContent = dark ? "Light theme" : "Dark theme";
    themeCharts();
    timeline?.layOut();
  }

  document.title = `${page.title} - plugsched`;
  document.getElementById("report")?.append(
    element("header", {}, element("h1", {}, page.title), toggle),
    element("p", { id: "verdict" }, page.verdict), note(page.details),
    element("section", { id: "findings", hidden: page.findings.length === 0 }, element("h3", {}, "Findings"), list(page.findings)),
    element("code", {}, page.command), timeline?.section ?? "", ...sectionsOf(page));
  const preference = matchMedia("(prefers-color-scheme: dark)");
  preference.onchange = () => setTheme(preference.matches);
  setTheme(preference.matches);
}

main();
