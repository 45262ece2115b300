// Draws a sweep's chart, which plots one figure against the first setting that the sweep varied.

const MAX_LINES = 12;

/** @param {Sweep} sweep */
function sweepSection({ axis, figures, points }) {
  const lines = [...new Set(points.map(({ line }) => line))];
  const choice = element("select", { ariaLabel: "Figure" }, ...figures.map(({ label }) => element("option", {}, label)));
  const varies = (/** @type {number} */ figure) => new Set(points.map(({ spreads }) => spreads[figure][0])).size > 1;
  choice.selectedIndex = Math.max(0, figures.findIndex((_, figure) => varies(figure)));
  const shown = (/** @type {number} */ value) => valueText(value, figures[choice.selectedIndex].unit);
  const places = [...new Set(points.map(({ place }) => place))];

  // Each line needs three datasets: the mean, and the two edges of a band of one standard deviation.
  const datasets = () => lines.slice(0, MAX_LINES).flatMap((label, order) => [0, -1, 1].map((side) => {
    const own = new Map(points.filter(({ line }) => line === label).map(({ place, spreads }) => [place, spreads[choice.selectedIndex]]));
    const colour = COLOURS[order % COLOURS.length];
    const data = places.map((place) => {
      const [mean, deviation] = own.get(place) ?? [];
      return mean === undefined ? null : mean + side * deviation;
    });
    return side === 0
      ? { label, data, borderColor: colour, backgroundColor: colour, borderDash: DASHES[order % DASHES.length],
        pointStyle: MARKS[order % MARKS.length], pointRadius: 4 }
      : { label: "", data, borderWidth: 0, pointRadius: 0, pointHitRadius: 0, backgroundColor: `${colour}30`, fill: side > 0 && "-1" };
  }));
  const more = lines.length > MAX_LINES ? `Only the first ${MAX_LINES} of ${lines.length} lines are drawn. ` : "";
  const { panel, chart } = chartPanel(`The effect of ${axis}`, `Each line is the mean over the seeds. Its band shows one standard deviation. ${more}`, {
    type: "line",
    data: { labels: places, datasets: datasets() },
    options: {
      scales: { x: { title: axisTitle(axis) }, y: { ticks: { callback: (value) => shown(Number(value)) } } },
      plugins: {
        legend: { labels: { filter: ({ text }) => text !== "" }, onClick: () => undefined },
        tooltip: { filter: ({ dataset }) => dataset.label !== "", callbacks: { label: ({ dataset, parsed }) => `${dataset.label}: ${shown(parsed.y)}` } },
      },
    },
  });
  choice.onchange = () => {
    chart.data.datasets = datasets();
    chart.update();
  };
  panel.querySelector(".note")?.append(choice);
  return element("section", { id: "sweep" }, panel);
}
