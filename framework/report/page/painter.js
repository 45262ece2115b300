// Draws one run's lanes on a canvas, and describes whatever is under the pointer.

const LABEL_WIDTH = 150;
const LANE_HEIGHT = 16;
const GRAPH_HEIGHT = 64;
const GAP = 8;
const MAX_PRIORITY_LINES = 5;

/** @type {Map<string, string>} */
const taskColours = new Map();

/**
 * A task has the same colour under every scheduler. The colours for running and waiting are not used.
 * @param {string} name
 */
function colourOf(name) {
  if (!taskColours.has(name)) taskColours.set(name, COLOURS[2 + taskColours.size % (COLOURS.length - 2)]);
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
 * One horizontal strip of the canvas: a lane, the priority graph or the run-queue graph.
 * @typedef {object} Band
 * @property {string} label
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
    this.canvas = element("canvas", { className: "lanes", role: "img", ariaLabel: `The timeline of ${run.scheduler}` });
    this.context = freshContext(this.canvas, 0);
    /** @type {Band[]} */
    this.bands = [];
    this.height = 0;
    for (const lane of run.tasks) colourOf(run.names[lane.task]);
    const weight = (/** @type {TaskColumns} */ lane) =>
      run.names[lane.task] === run.subject ? Number.MAX_VALUE : lane.run.reduce((sum, part) => sum + part, 0);
    this.ranked = [...run.tasks].sort((one, other) => weight(other) - weight(one)).slice(0, MAX_PRIORITY_LINES);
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
      this.text(themeColour("ink"), band.label, -LABEL_WIDTH + 14, band.top + LANE_HEIGHT / 2, LABEL_WIDTH - 20);
      band.paint(band, lived);
    }
  }

  /**
   * @param {View} column
   * @param {number} y
   */
  describe(column, y) {
    const band = this.bands.find(({ top, height }) => y >= top && y <= top + height);
    if (!band || column.from >= this.run.elapsed) return "";
    const when = this.lanes.isExact(column) ? timeText(column.from, column.until - column.from)
      : `${timeText(column.from, this.run.slot)}, summarised over ${timeText(this.run.slot)}`;
    return `${this.run.scheduler} at ${when}\n${band.describe(column)}`;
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
    this.context.fillRect(LABEL_WIDTH + x, y, width, height);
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
    this.context.fillText(kept.join(""), LABEL_WIDTH + x, y);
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
        if (run === 0) return `CPU ${cpu} is idle`;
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
      height: LANE_HEIGHT,
      paint: (band, columns) => {
        const [runColour, waitColour] = [themeColour("run"), themeColour("wait")];
        this.box(colourOf(name), -LABEL_WIDTH, band.top + 3, 10, 10);
        columns.forEach((column, x) => {
          const { run, wait } = lanes.ofTask(lane, column);
          if (wait > 0) this.bar(band, waitColour, x, run + wait);
          this.bar(band, runColour, x, run);
        });
      },
      describe: (column) => {
        const { run, wait, partner } = lanes.ofTask(lane, column);
        const priority = lanes.priorityOf(lane, column);
        const who = Number.isNaN(priority) ? name : `${name} at PR ${priority}`;
        const steps = lanes.places.get(lane.task);
        if (!steps || !lanes.isExact(column) || (run + wait > 0 && Math.max(run, wait) < 0.999)) {
          return `${who} runs ${roughly(100 * run)}% and waits ${roughly(100 * wait)}% of the time`;
        }
        if (run + wait === 0) return `${name} is asleep, is waiting for a lock, or does not exist at this time`;
        const at = steps.indexAt(column.from);
        const length = timeText((steps.times[at + 1] ?? this.run.exactUntil) - steps.times[at]);
        return run > wait ? `${who} runs on CPU ${partner} for ${length}` : `${who} waits ${length} for a CPU`;
      },
    };
  }

  /** @returns {Omit<Band, "top">} */
  priorityBand() {
    const { lanes, ranked } = this;
    return {
      label: "PR (lower runs first)",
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
          this.box(colourOf(name), -LABEL_WIDTH + 14, band.top + 23 + 14 * order, 10, 2);
          this.text(themeColour("faint"), name, -LABEL_WIDTH + 28, band.top + 24 + 14 * order, LABEL_WIDTH - 58);
        }
        for (const priority of new Set([best, worst])) this.text(themeColour("faint"), String(priority), -27, heightOf(priority), 27);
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
        this.text(themeColour("faint"), `0 to ${most}`, -LABEL_WIDTH + 14, band.top + 24, LABEL_WIDTH);
      },
      describe: (column) => `tasks waiting for a CPU: ${roughly(this.lanes.waitingIn(column))}`,
    };
  }
}
