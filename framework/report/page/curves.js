// Draws the curves of a sweep's chart: their points, intervals and flaws.

const HOLLOW_RADIUS = 6;

/** @param {SweptValue | null | undefined} value */
function isFlawed(value) {
  return Boolean(value?.flaw);
}

/**
 * @param {ReturnType<typeof curvesOf>[number]} curve
 * @param {number} order
 */
function curveDataset({ label, marks }, order) {
  const colour = COLOURS[order % COLOURS.length];
  const isFaint = (/** @type {{p0DataIndex: number, p1DataIndex: number}} */ { p0DataIndex, p1DataIndex }) =>
    isFlawed(marks[p0DataIndex].value) || isFlawed(marks[p1DataIndex].value);
  return {
    label,
    data: marks.map((mark) => ({ ...mark, y: mark.value?.mean ?? NaN })),
    showLine: true,
    clip: /** @type {const} */ (false),
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    borderDash: DASHES[order % DASHES.length],
    pointStyle: MARKS[order % MARKS.length],
    pointRadius: marks.map(({ value }) => isFlawed(value) ? HOLLOW_RADIUS : 4),
    pointBackgroundColor: marks.map(({ value }) => isFlawed(value) ? "transparent" : colour),
    segment: { borderColor: (/** @type {Parameters<typeof isFaint>[0]} */ ends) => isFaint(ends) ? `${colour}55` : undefined },
  };
}

/**
 * Draws a bar for each point's interval. A lower bound has no upper end, so its bar ends in an arrow.
 * @param {import("chart.js").Chart} chart
 */
function drawIntervals(chart) {
  const [CAP, ARROW, HEAD] = [4, 22, 6];
  const { ctx: pen, scales } = chart;
  const height = (/** @type {number} */ value) => scales.y.getPixelForValue(Math.min(scales.y.max, Math.max(scales.y.min, value)));
  chart.data.datasets.forEach((dataset, order) => {
    if (!chart.isDatasetVisible(order)) return;
    pen.save();
    pen.strokeStyle = String(dataset.borderColor);
    pen.lineWidth = 1.5;
    pen.beginPath();
    const stroke = (/** @type {number[][]} */ ...corners) => corners.forEach(([x, y], index) => index > 0 ? pen.lineTo(x, y) : pen.moveTo(x, y));
    for (const mark of /** @type {ReturnType<typeof curveDataset>["data"]} */ (dataset.data)) {
      if (mark.value === null) continue;
      const x = scales.x.getPixelForValue(mark.x);
      const [low, high] = mark.value.interval;
      const top = mark.value.atLeast ? Math.min(height(high), height(mark.y) - ARROW) : height(high);
      // A bar that leaves the chart has no cap at that end.
      const cap = (/** @type {number} */ end) => {
        if (low < high && end >= scales.y.min && end <= scales.y.max) stroke([x - CAP, height(end)], [x + CAP, height(end)]);
      };
      // The bar leaves a gap for the point, so that a hollow point stays hollow.
      const gap = isFlawed(mark.value) ? HOLLOW_RADIUS : 0;
      stroke([x, Math.max(height(low), height(mark.y) + gap)], [x, height(mark.y) + gap]);
      stroke([x, height(mark.y) - gap], [x, Math.min(top, height(mark.y) - gap)]);
      cap(low);
      if (mark.value.atLeast) stroke([x - CAP, top + HEAD], [x, top], [x + CAP, top + HEAD]);
      else cap(high);
    }
    pen.stroke();
    pen.restore();
  });
}

/**
 * Names the flaw beside the highest point that has it, at each place along the x axis.
 * @param {import("chart.js").Chart} chart
 */
function drawFlaws(chart) {
  const { ctx: pen, scales, chartArea } = chart;
  const marks = chart.data.datasets.filter((_, order) => chart.isDatasetVisible(order))
    .flatMap(({ data }) => /** @type {ReturnType<typeof curveDataset>["data"]} */ (data))
    .filter(({ value }) => isFlawed(value)).sort((one, other) => one.y - other.y);
  pen.save();
  pen.fillStyle = themeColour("bad");
  pen.textBaseline = "bottom";
  let usedUntil = -Infinity;
  for (const mark of [...new Map(marks.map((each) => [each.x, each])).values()].sort((one, other) => one.x - other.x)) {
    const text = mark.value?.flaw ?? "";
    const [x, width] = [scales.x.getPixelForValue(mark.x), pen.measureText(text).width];
    const left = x + 2 * HOLLOW_RADIUS + width < chartArea.right ? x + 2 * HOLLOW_RADIUS : x - 2 * HOLLOW_RADIUS - width;
    if (left < usedUntil) continue;
    pen.fillText(text, left, scales.y.getPixelForValue(mark.y));
    usedUntil = left + width;
  }
  pen.restore();
}

/**
 * @param {string} label
 * @param {ReturnType<typeof curvesOf>[number]["marks"][number]} mark
 * @param {string} unit
 */
function markText(label, { place, value }, unit) {
  if (value === null) return "";
  const [low, high] = value.interval.map((end) => valueText(end, unit));
  return `${label} at ${place}: ${value.atLeast ? "at least " : ""}${valueText(value.mean, unit)}` +
    (low === high ? "" : ` (${low} to ${high})`) + (value.flaw ? `, ${value.flaw}` : "");
}

/**
 * Chart.js would copy each curve's first point, which may be hollow.
 * @param {import("chart.js").Chart} chart
 */
function solidLegend(chart) {
  return Chart.defaults.plugins.legend.labels.generateLabels(chart).map((item) => ({ ...item, fillStyle: item.strokeStyle }));
}
