// Draws one run's lanes on a canvas, and describes whatever is under the pointer.

const PLAIN_LABEL_WIDTH = 150;
const LABEL_WIDTH_WITH_CGROUPS = 230;
const LANE_HEIGHT = 16;
const GRAPH_HEIGHT = 64;
const GAP = 8;
const MAX_PRIORITY_LINES = 5;
const MAX_RIVALS = 3;

let labelWidth = PLAIN_LABEL_WIDTH;

/**
 * Makes room beside the tasks' names if any task has a cgroup. Call it before anything is drawn.
 * @param {TaskColumns[]} lanes
 */
function chooseLabelWidth(lanes) {
  labelWidth = lanes.some((lane) => lane.cgroup) ? LABEL_WIDTH_WITH_CGROUPS : PLAIN_LABEL_WIDTH;
}

/** @type {Map<string, string>} */
const taskColours = new Map();

/**
 * A task has a colour of its own, which is the same under every scheduler. The colours for running
 * and waiting are not used. Once the palette is used up, hues are spaced by the golden angle.
 * @param {string} name
 */
function colourOf(name) {
  if (!taskColours.has(name)) {
    const order = taskColours.size;
    taskColours.set(name, COLOURS[2 + order] ?? `hsl(${(order * 137.508) % 360} 75% ${[66, 82, 74][order % 3]}%)`);
  }
  return taskColours.get(name) ?? "";
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
function freshContext(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/**
 * @param {View} column
 * @param {Wait} wait
 */
function isDuring({ from, until }, { start, length }) {
  const middle = (from + until) / 2;
  return middle >= start && middle < start + length;
}

/**
 * One horizontal strip of the canvas: a lane, the priority graph or the run-queue graph.
 * @typedef {object} Band
 * @property {string} label
 * @property {string} [task] the name of the task, if this is its lane
 * @property {number} top
 * @property {number} height
 * @property {(band: Band, columns: View[]) => void} paint
 * @property {(column: View) => string} describe
 */

/** Owns the canvas of one run. */
class Painter {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.lanes = new Lanes(run);
    this.canvas = element("canvas", { className: "lanes", tabIndex: 0, role: "application", ariaLabel: `The timeline of ${run.name}` });
    this.context = freshContext(this.canvas, 0);
    /** @type {Band[]} */
    this.bands = [];
    this.height = 0;
    /** @type {Wait | undefined} the wait that is outlined */
    this.marked = undefined;
    for (const lane of run.tasks) colourOf(run.names[lane.task]);
    const weight = (/** @type {TaskColumns} */ lane) =>
      run.names[lane.task] === run.subject ? Number.MAX_VALUE : lane.run.reduce((sum, part) => sum + part, 0);
    this.ranked = [...run.tasks].sort((one, other) => weight(other) - weight(one)).slice(0, MAX_PRIORITY_LINES);
  }

  isSummarised() {
    return this.run.elapsed > 0 && !this.lanes.stretchOf({ from: 0, until: this.run.elapsed });
  }

  /** @param {Wait} wait */
  laneOf(wait) {
    return this.bands.find(({ task }) => task === wait.task);
  }

  /** @param {Set<string>} shown the kinds of band */
  layOut(shown) {
    this.bands = [];
    this.height = 0;
    /** @param {Omit<Band, "top">[]} bands */
    const add = (bands) => {
      for (const band of bands) {
        this.bands.push({ ...band, top: this.height });
        this.height += band.height + 1;
      }
      this.height += GAP;
    };
    if (this.isSummarised()) add([this.detailBand()]);
    if (shown.has("CPUs")) add(this.run.cpus.map((_, cpu) => this.cpuBand(cpu)));
    if (shown.has("Tasks")) add(this.run.tasks.map((lane) => this.taskBand(lane)));
    if (shown.has("Priority")) add([this.priorityBand()]);
    if (shown.has("Run queues")) add([this.queueBand()]);
    this.canvas.style.height = `${this.height}px`;
  }

  /** @param {View[]} columns one for each pixel */
  paint(columns) {
    this.context = freshContext(this.canvas, this.height);
    const lived = columns.filter((column) => column.from < this.run.elapsed);
    for (const band of this.bands) {
      this.box(themeColour("panel"), 0, band.top, lived.length, band.height);
      this.text(themeColour("ink"), band.label, -labelWidth + 14, band.top + LANE_HEIGHT / 2, labelWidth - 20);
      band.paint(band, lived);
    }
    this.paintBoundaries(lived);
    this.paintMark(lived);
  }

  /**
   * Draws a dashed line through all the bands wherever an exact stretch begins or ends.
   * @param {View[]} columns
   */
  paintBoundaries(columns) {
    const colour = themeColour("ink");
    const stretches = columns.map((column) => this.lanes.stretchOf(column));
    for (let x = 1; x < stretches.length; ++x) {
      if (stretches[x] === stretches[x - 1]) continue;
      for (let y = 0; y < this.height - GAP; y += 6) this.box(colour, x, y, 1, 3);
    }
  }

  /**
   * Outlines the marked wait on its task's lane, or across all the bands if that lane is not shown.
   * @param {View[]} columns
   */
  paintMark(columns) {
    const wait = this.marked;
    if (!wait) return;
    const band = this.laneOf(wait) ?? { top: 1, height: this.height - GAP };
    const inside = columns.map(({ from, until }) => until > wait.start && from < wait.start + wait.length);
    const [first, last] = [inside.indexOf(true), inside.lastIndexOf(true)];
    if (first < 0) return;
    this.context.strokeStyle = themeColour("ink");
    this.context.lineWidth = 2;
    this.context.strokeRect(labelWidth + first, band.top, last - first + 1, band.height);
  }

  /**
   * @param {View} column
   * @param {number} y
   */
  describe(column, y) {
    const band = this.bands.find(({ top, height }) => y >= top && y <= top + height);
    if (!band || column.from >= this.run.elapsed) return "";
    const when = this.lanes.stretchOf(column) ? timeText(column.from, column.until - column.from)
      : `${timeText(column.from, this.run.slot)}, summarised over ${timeText(this.run.slot)}`;
    const { marked } = this;
    const more = marked && !this.laneOf(marked) && isDuring(column, marked) ? marked.sentences : [];
    return [`${this.run.name} at ${when}`, band.describe(column), ...more].join("\n");
  }

  /**
   * @param {string} colour
   * @param {number} x from the left of the plot
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  box(colour, x, y, width, height) {
    this.context.fillStyle = colour;
    this.context.fillRect(labelWidth + x, y, width, height);
  }

  /**
   * @param {string} colour
   * @param {string} text
   * @param {number} x from the left of the plot
   * @param {number} y
   * @param {number} room
   */
  text(colour, text, x, y, room) {
    let kept = [...text];
    while (kept.length > 2 && this.context.measureText(kept.join("")).width > room) kept = [...kept.slice(0, -2), "…"];
    this.context.fillStyle = colour;
    this.context.fillText(kept.join(""), labelWidth + x, y);
  }

  /**
   * Draws a bar upwards from the bottom of the band. The bar is at least a pixel high, so it can be seen.
   * @param {Band} band
   * @param {string} colour
   * @param {number} x
   * @param {number} part
   */
  bar({ top, height }, colour, x, part) {
    const tall = Math.max(1, Math.min(1, part) * height);
    if (part > 0) this.box(colour, x, top + height - tall, 1, tall);
  }

  /** @returns {Omit<Band, "top">} */
  detailBand() {
    return {
      label: "detail",
      height: LANE_HEIGHT,
      paint: (band, columns) => {
        const exact = columns.map((column) => this.lanes.stretchOf(column) !== undefined);
        let start = 0;
        exact.forEach((isExact, x) => {
          if (exact[x + 1] === isExact) return;
          if (isExact) this.box(themeColour("rule"), start, band.top, x + 1 - start, band.height);
          const word = isExact ? "exact" : "summarised";
          if (x - start > 8 * word.length) this.text(themeColour("ink"), word, start + 5, band.top + LANE_HEIGHT / 2, x - start);
          start = x + 1;
        });
      },
      describe: (column) => this.lanes.stretchOf(column) ? "Every change is shown here." : "Only averages are shown here.",
    };
  }

  /**
   * @param {number} cpu
   * @returns {Omit<Band, "top">}
   */
  cpuBand(cpu) {
    const { lanes } = this;
    return {
      label: `CPU ${cpu}`,
      height: LANE_HEIGHT,
      paint: (band, columns) => {
        const samples = columns.map((column) => lanes.ofCpu(cpu, column));
        samples.forEach(({ run, partner }, x) => this.bar(band, colourOf(lanes.nameOf(partner)), x, run));
        let start = 0;
        samples.forEach(({ partner }, x) => {
          if (samples[x + 1]?.partner === partner && samples[x + 1].run > 0.9) return;
          if (partner >= 0 && x - start > 44) {
            const colour = colourOf(lanes.nameOf(partner));
            const ink = colour === "#aa4499" ? "#fff" : "#000";
            this.text(ink, lanes.nameOf(partner), start + 4, band.top + LANE_HEIGHT / 2 + 1, x - start - 6);
          }
          start = x + 1;
        });
      },
      describe: (column) => {
        const { run, partner } = lanes.ofCpu(cpu, column);
        if (run === 0) return `CPU ${cpu} is idle, or is switching to a task`;
        return `CPU ${cpu} runs ${lanes.nameOf(partner)}${run < 0.995 ? `, and is ${roughly(100 * run)}% busy` : ""}`;
      },
    };
  }

  /**
   * @param {TaskColumns} lane
   * @returns {Omit<Band, "top">}
   */
  taskBand(lane) {
    const { lanes } = this;
    const name = lanes.nameOf(lane.task);
    return {
      label: name,
      task: name,
      height: LANE_HEIGHT,
      paint: (band, columns) => {
        const [runColour, waitColour, throttledColour] = ["run", "wait", "throttled"].map(themeColour);
        const indent = 20 + this.context.measureText(name).width;
        const room = labelWidth - indent - 6;
        if (lane.cgroup && room > 20) this.text(themeColour("faint"), lane.cgroup, indent - labelWidth, band.top + LANE_HEIGHT / 2, room);
        this.box(colourOf(name), -labelWidth, band.top + 3, 10, 10);
        columns.forEach((column, x) => {
          const { run, wait, throttled } = lanes.ofTask(lane, column);
          if (throttled > 0) this.bar(band, throttledColour, x, run + wait);
          if (wait > throttled) this.bar(band, waitColour, x, run + wait - throttled);
          this.bar(band, runColour, x, run);
        });
      },
      describe: (column) => this.describeTask(lane, column) + (lane.cgroup ? `\nIts last cgroup is ${lane.cgroup}.` : ""),
    };
  }

  /**
   * @param {TaskColumns} lane
   * @param {View} column
   */
  describeTask(lane, column) {
    const { lanes } = this;
    const name = lanes.nameOf(lane.task);
    const middle = (column.from + column.until) / 2;
    const listed = this.run.waits.find((wait) => wait.task === name && isDuring(column, wait));
    if (listed) return listed.sentences.join("\n");
    const { run, wait, throttled, partner } = lanes.ofTask(lane, column);
    const priority = lanes.priorityOf(lane, column);
    const who = Number.isNaN(priority) ? name : `${name} at PR ${priority}`;
    const stretch = lanes.stretchOf(column);
    if (!stretch || (run + wait > 0 && Math.max(run, wait - throttled, throttled) < 0.999)) {
      const shares = `${who} runs ${roughly(100 * run)}% and waits ${roughly(100 * wait)}% of the time`;
      if (throttled === 0) return shares;
      return `${shares}.\nFor ${roughly(100 * throttled)}% of the time it is throttled. Its last reason in the run: ${lane.throttleReason}.`;
    }
    if (run + wait === 0) return `${name} is asleep, is waiting for a lock, or does not exist at this time`;
    const interval = stretch.intervalAt(lane.task, middle);
    const length = lengthText(interval.until - interval.from, interval.isWhole);
    if (run > wait) return `${who} runs on CPU ${partner} for ${length}`;
    const reason = stretch.reasonIn(lane.task, { from: interval.from, until: middle });
    if (throttled > wait / 2) return `${who} is throttled for ${length}${reason && `: ${reason}`}.`;

    // As in `explain`, the task is taken to wait where it was preempted, or else where it runs next.
    const isPreempted = interval.before >= 0;
    const cpu = this.run.cpuCount === 1 ? 0 : [interval.before, interval.after].find((place) => place >= 0);
    return [`${who} waits ${length} for a CPU${isPreempted ? " after its preemption" : ""}.`,
      cpu === undefined || cpu >= this.run.cpus.length ? "" : this.describeRivals(stretch, cpu, interval),
      reason && `What ${this.run.name} said about ${name}: "${reason}"`].filter(Boolean).join("\n");
  }

  /**
   * @param {Stretch} stretch
   * @param {number} cpu
   * @param {View} wait
   */
  describeRivals(stretch, cpu, wait) {
    const rivals = stretch.runnersOn(cpu, wait);
    if (rivals.length === 0) return `CPU ${cpu} is idle or switching for all of that time.`;
    const parts = rivals.slice(0, MAX_RIVALS).map(([task, time]) => `${this.lanes.nameOf(task)} for ${timeText(time)}`);
    if (rivals.length > MAX_RIVALS) parts.push(`${rivals.length - MAX_RIVALS} more`);
    return `CPU ${cpu} runs ${parts.join("; ")}.`;
  }

  /** @returns {Omit<Band, "top">} */
  priorityBand() {
    const { lanes, ranked } = this;
    return {
      label: "PR (low first)",
      height: Math.max(GRAPH_HEIGHT, 14 * ranked.length + 18),
      paint: (band, columns) => {
        const lines = ranked.map((lane) => columns.map((column) => lanes.priorityOf(lane, column)));
        const known = lines.flat().filter((priority) => !Number.isNaN(priority));
        if (known.length === 0) return;
        const [best, worst] = [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
        const heightOf = (/** @type {number} */ priority) =>
          band.top + 8 + (priority - best) / Math.max(1, worst - best) * (band.height - 16);
        // Each line is offset a little, so that equal priorities stay visible. The first is drawn on top.
        for (let order = ranked.length - 1; order >= 0; --order) {
          const name = lanes.nameOf(ranked[order].task);
          lines[order].forEach((priority, x) => this.box(colourOf(name), x, heightOf(priority) + order - 3, 1, 2));
          this.box(colourOf(name), -labelWidth + 14, band.top + 23 + 14 * order, 10, 2);
          this.text(themeColour("faint"), name, -labelWidth + 28, band.top + 24 + 14 * order, labelWidth - 58);
        }
        for (const priority of new Set([best, worst])) this.text(themeColour("faint"), String(priority), -30, heightOf(priority), 30);
      },
      describe: (column) => ranked.map((lane) => ({ lane, priority: lanes.priorityOf(lane, column) }))
        .filter(({ priority }) => !Number.isNaN(priority))
        .map(({ lane, priority }) => `${lanes.nameOf(lane.task)}: PR ${priority}`).join("\n"),
    };
  }

  /** @returns {Omit<Band, "top">} */
  queueBand() {
    return {
      label: "tasks waiting",
      height: GRAPH_HEIGHT / 2,
      paint: (band, columns) => {
        const means = columns.map((column) => this.lanes.waitingIn(column));
        const most = Math.ceil(Math.max(1, ...means) - 0.01);
        const colour = themeColour("wait");
        means.forEach((mean, x) => this.bar(band, colour, x, mean / most));
        this.text(themeColour("faint"), `0 to ${most}`, -labelWidth + 14, band.top + 24, labelWidth);
      },
      describe: (column) => `tasks waiting for a CPU: ${roughly(this.lanes.waitingIn(column))}`,
    };
  }
}
