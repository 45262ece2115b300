// Chooses the scales and the ticks of a sweep's chart.

/**
 * Whether the smaller of these numbers could not be told apart on a linear axis.
 * @param {number[]} numbers
 */
function spansDecades(numbers) {
  const RATIO = 16;
  return Math.min(...numbers) > 0 && Math.max(...numbers) >= RATIO * Math.min(...numbers);
}

/**
 * Returns the options that give an axis exactly these ticks.
 * @param {Map<number, string>} labels by value, in order
 */
function fixedTicks(labels) {
  return {
    afterBuildTicks: (/** @type {import("chart.js").Scale} */ scale) => { scale.ticks = [...labels.keys()].map((value) => ({ value })); },
    ticks: { callback: (/** @type {string | number} */ value) => labels.get(Number(value)) },
  };
}

/**
 * Returns round values for a logarithmic axis, from just below `least` to just above `most`.
 * @param {number} least
 * @param {number} most
 * @param {string} unit
 */
function logLabels(least, most, unit) {
  const digits = most / least > 1e4 ? [1] : [1, 2, 5];
  /** @type {number[]} */
  const round = [];
  for (let power = Math.floor(Math.log10(least)); power <= Math.floor(Math.log10(most)) + 1; ++power) {
    round.push(...digits.map((digit) => Number(`${digit}e${power}`)));
  }
  const kept = round.filter((_, index) => !(round[index + 1] <= least || round[index - 1] > most));
  return new Map(kept.map((value) => [value, unit === "ns" ? timeText(value, value) : valueText(value, unit)]));
}

/**
 * The x axis has a tick at each value that was swept, unless there are too many. It is logarithmic
 * if the values crowd towards the low end of a wide range, as those of 1..64:x2 do.
 * @param {Sweep["axes"][number]} axis
 * @param {{text: string, x: number}[]} places in order
 * @returns {import("chart.js").ScaleOptions<"linear" | "logarithmic">}
 */
function placeScale({ name, unit }, places) {
  const MAX_TICKS = 16;
  const numbers = places.map(({ x }) => x);
  const [first, middle, last] = [numbers[0], numbers[(numbers.length - 1) >> 1], numbers[numbers.length - 1]];
  const isLog = unit !== "" && spansDecades(numbers) && middle < last / 4;
  const margin = unit === "" ? 0.5 : (last - first) / 30 || 1;
  const ends = isLog ? { min: first / 1.15, max: last * 1.15 } : { min: first - margin, max: last + margin };
  const ticks = unit === "" || isLog || places.length <= MAX_TICKS
    ? fixedTicks(new Map(places.map(({ x, text }) => [x, text])))
    : { min: first, max: last, ticks: valueTicks(() => unit) };
  return { type: isLog ? "logarithmic" : "linear", title: axisTitle(name + (isLog ? " (log scale)" : "")), ...ends, ...ticks };
}

/**
 * The y axis has room for the intervals, and for the arrow above a lower bound.
 * @param {Sweep["figures"][number]} figure
 * @param {SweptValue[]} values
 * @param {boolean} isLog
 * @returns {import("chart.js").ScaleOptions<"linear" | "logarithmic">}
 */
function figureScale({ label, unit }, values, isLog) {
  const title = axisTitle(label + (isLog ? " (log scale)" : ""));
  const arrowRoom = isLog ? 1.5 : 1.1;
  const most = Math.max(...values.map(({ mean, interval, atLeast }) => Math.max(interval[1], atLeast ? arrowRoom * mean : mean)));
  const lows = values.map(({ interval }) => interval[0]);
  if (isLog) {
    // An interval may reach down to 0, which this axis cannot show.
    const least = Math.max(Math.min(...lows), Math.min(...values.map(({ mean }) => mean)) / 2);
    const labels = logLabels(least, most, unit);
    return { type: "logarithmic", title, min: Math.min(...labels.keys()), max: Math.max(...labels.keys()), ...fixedTicks(labels) };
  }
  // An axis around a single value would reach below zero. Counts and nanoseconds have no fractions.
  const least = Math.min(...lows);
  return { type: "linear", title, suggestedMin: least === most ? 0 : least, suggestedMax: most, beginAtZero: least === most,
    ticks: { ...valueTicks(() => unit), precision: ["ns", "count"].includes(unit) ? 0 : undefined } };
}
