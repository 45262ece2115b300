// Draws a sweep's chart, which plots one figure against the first setting that the sweep varied.

const MAX_LINES = 12;

/** @param {Sweep} sweep */
function sweepSection({ axis, seeds, figures, points }) {
  const title = `The effect of ${axis}`;
  if (figures.length === 0) return section(title, note("No figure has a value on every seed, so there is nothing to draw."));
  const lines = [...new Set(points.map(({ line }) => line))];
  const places = [...new Set(points.map(({ place }) => place))];
  const choice = element("select", { ariaLabel: "Figure" }, ...figures.map(({ label }) => element("option", {}, label)));
  const valuesOf = (/** @type {number} */ figure) => new Set(points.flatMap(({ ranges }) => ranges[figure]));
  choice.selectedIndex = Math.max(0, figures.findIndex(({ isGoal }, figure) => isGoal || valuesOf(figure).size > 1));
  const unit = () => figures[choice.selectedIndex].unit;

  // With several seeds, each line needs three datasets: the mean, and the two edges of its band.
  const [MEAN, LEAST, MOST] = [0, 1, 2];
  const parts = seeds > 1 ? [MEAN, LEAST, MOST] : [MEAN];
  const datasets = () => lines.slice(0, MAX_LINES).flatMap((label, order) => parts.map((part) => {
    const own = new Map(points.filter(({ line }) => line === label).map(({ place, ranges }) => [place, ranges[choice.selectedIndex]]));
    const colour = COLOURS[order % COLOURS.length];
    const data = places.map((place) => own.get(place)?.[part] ?? null);
    // A line of one point has no band to fill, so its least and most are drawn as marks.
    return part === MEAN
      ? { label, data, borderColor: colour, backgroundColor: colour, borderDash: DASHES[order % DASHES.length],
        pointStyle: MARKS[order % MARKS.length], pointRadius: 4 }
      : { label: "", data, borderWidth: 0, pointStyle: "line", pointBorderColor: colour, pointBorderWidth: 1, pointRadius: own.size > 1 ? 0 : 8,
        pointHitRadius: 0, backgroundColor: `${colour}30`, fill: part === MOST && "-1" };
  }));
  // An axis around a single value would reach below zero. Counts and nanoseconds have no fractions.
  const valueAxis = () => ({
    beginAtZero: valuesOf(choice.selectedIndex).size === 1,
    ticks: { ...valueTicks(unit), precision: ["ns", "count"].includes(unit()) ? 0 : undefined },
  });
  const remark = (seeds > 1 ? `Each line is the mean of ${seeds} seeds. Its band runs from the least to the most. ` : "Each point is one run. ") +
    (lines.length > MAX_LINES ? `Only the first ${MAX_LINES} of ${lines.length} lines are drawn. ` : "");
  const { panel, chart } = chartPanel(title, remark, {
    type: "line",
    data: { labels: places, datasets: datasets() },
    options: {
      scales: { x: { title: axisTitle(axis), offset: true }, y: valueAxis() },
      plugins: {
        legend: { labels: { filter: ({ text }) => text !== "" }, onClick: () => undefined },
        tooltip: { filter: ({ dataset }) => dataset.label !== "",
          callbacks: { label: ({ dataset, parsed }) => `${dataset.label}: ${valueText(parsed.y, unit())}` } },
      },
    },
  });
  choice.onchange = () => {
    chart.data.datasets = datasets();
    Object.assign(chart.options.scales ?? {}, { y: valueAxis() });
    chart.update();
    themeCharts();
  };
  panel.querySelector("h3")?.remove();
  panel.querySelector(".note")?.append(choice);
  return Object.assign(section(title, panel), { id: "sweep" });
}
