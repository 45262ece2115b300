// The timeline section of the page, which stacks the lanes of all runs on one time axis.

const SHORTEST_VIEW = 2000;
const MAX_SHORTCUTS = 5;

/** Holds the visible stretch of time, zooms and pans it, and has each run's Painter redraw. */
class Timeline {
  /** @param {Run[]} runs */
  constructor(runs) {
    this.whole = Math.max(SHORTEST_VIEW, ...runs.map((run) => run.elapsed));
    this.view = { from: 0, until: this.whole };
    const lanes = runs.flatMap((run) => run.tasks);
    chooseLabelWidth(lanes);
    const throttledKey = lanes.some((lane) => lane.throttled) ? [element("span", { className: "key throttled" }), "throttled"] : [];
    this.painters = runs.map((run) => new Painter(run));
    this.shown = new Set(["CPUs", "Tasks", "Priority", "Run queues"]);
    this.axis = element("canvas", { id: "axis" });
    this.range = element("span", { id: "range", className: "note" });
    this.pending = false;
    /** @type {Set<Painter>} */
    this.stale = new Set();
    this.cursor = new Cursor(this);
    this.section = section("Timeline",
      note("Drag a lane to pan, hold Ctrl and turn the wheel to zoom, and hover to see details. " +
        "On the keyboard, Tab to the lanes, move with the arrow keys, and zoom with + and -."),
      element("p", { className: "note" }, "A CPU's lane has the colour of the task that it runs. A task's lane shows when the task is:",
        element("span", { className: "key run" }), "running", element("span", { className: "key wait" }),
        "waiting for a CPU", ...throttledKey, element("span", { className: "key away" }), "asleep or waiting for a lock"),
      this.controls(), ...this.painters.map((painter) => this.panel(painter)));
    addEventListener("resize", () => this.show(this.view));
    addEventListener("scroll", () => this.paintSoon());
    addEventListener("beforeprint", () => this.paint(true));
    this.layOut();
  }

  controls() {
    const choices = [...this.shown].map((kind) => element("label", {}, element("input", {
      type: "checkbox",
      checked: true,
      onchange: () => {
        if (!this.shown.delete(kind)) this.shown.add(kind);
        this.layOut();
      },
    }), kind));
    return element("div", { id: "controls" }, element("div", {},
      button("Zoom in", () => this.zoom(0.5, 0.5)), button("Zoom out", () => this.zoom(2, 0.5)),
      button("Earlier", () => this.pan(-0.5)), button("Later", () => this.pan(0.5)),
      button("Whole run", () => this.show({ from: 0, until: this.whole })), ...choices, this.range), this.axis);
  }

  /** @param {Painter} painter */
  panel(painter) {
    const { run, canvas } = painter;
    this.cursor.attach(painter);
    const [why, ...quotes] = run.why;
    const limits = element("p", { className: "note" });
    if (run.cpus.length < run.cpuCount) limits.append(`Only the first ${run.cpus.length} of ${run.cpuCount} CPUs are shown. `);
    if (run.tasks.length < run.taskCount) limits.append(`Only the busiest ${run.tasks.length} of ${run.taskCount} tasks are shown. `);
    if (painter.isSummarised()) {
      limits.append(`This run is too long to show exactly. Outside its exact stretches, it is summarised in steps of ${timeText(run.slot)}. `);
      const exact = run.stretches.find(({ until }) => until > (run.waits[0]?.start ?? 0)) ?? run.stretches[0];
      if (exact) limits.append(button("Show the exact stretch", () => this.show(exact)));
    }
    const shortcuts = run.waits.slice(0, MAX_SHORTCUTS).map((wait) =>
      button(`${wait.task}, ${lengthText(wait.length, wait.ended)}`, () => this.showWait(painter, wait)));
    return element("div", { className: "run-panel" }, element("h3", {}, run.scheduler), element("p", {}, run.outline),
      element("p", {}, why ?? ""), note(quotes.join("\n")),
      element("p", { className: "note shortcuts", hidden: shortcuts.length === 0 }, "Zoom to a worst wait:", ...shortcuts),
      element("div", { className: "plot" }, canvas), limits);
  }

  /**
   * Puts the wait in the middle of the view, outlines it, and shows its tooltip.
   * @param {Painter} painter
   * @param {Wait} wait
   */
  showWait(painter, wait) {
    const middle = wait.start + wait.length / 2;
    const reach = Math.max(SHORTEST_VIEW / 2, wait.length);
    for (const other of this.painters) other.marked = other === painter ? wait : undefined;
    this.show({ from: middle - reach, until: middle + reach });
    painter.canvas.closest(".run-panel")?.scrollIntoView();
    painter.canvas.focus({ preventScroll: true });
    const x = (middle - this.view.from) / (this.view.until - this.view.from) * this.plotWidth();
    this.cursor.moveTo(painter, x, painter.bands.findIndex(({ task }) => task === wait.task));
  }

  plotWidth() {
    return Math.max(1, this.axis.clientWidth - labelWidth);
  }

  /** @param {number} x */
  column(x) {
    const length = (this.view.until - this.view.from) / this.plotWidth();
    return { from: this.view.from + x * length, until: this.view.from + (x + 1) * length };
  }

  /**
   * @param {number} factor
   * @param {number} anchor the point that stays in place, from 0 at the left to 1 at the right
   */
  zoom(factor, anchor) {
    const old = this.view.until - this.view.from;
    const length = Math.max(SHORTEST_VIEW, old * factor);
    const from = this.view.from + anchor * (old - length);
    this.show({ from, until: from + length });
  }

  /** @param {number} part how far to move, as a fraction of the view */
  pan(part) {
    const shift = part * (this.view.until - this.view.from);
    this.show({ from: this.view.from + shift, until: this.view.until + shift });
  }

  layOut() {
    for (const painter of this.painters) painter.layOut(this.shown);
    this.show(this.view);
  }

  /** @param {View} wanted */
  show(wanted) {
    const length = Math.min(this.whole, wanted.until - wanted.from);
    const from = Math.max(0, Math.min(wanted.from, this.whole - length));
    this.view = { from, until: from + length };
    this.range.textContent = `${timeText(from, length / 100)} to ${timeText(from + length, length / 100)}`;
    this.stale = new Set(this.painters);
    this.cursor.refresh();
    this.paintSoon();
  }

  paintSoon() {
    if (this.pending || this.stale.size === 0) return;
    this.pending = true;
    requestAnimationFrame(() => this.paint(false));
  }

  /**
   * Paints the runs that are on screen. Unless `all` is set, the other runs are left for later frames.
   * @param {boolean} all
   */
  paint(all) {
    this.pending = false;
    this.paintAxis();
    const columns = Array.from({ length: this.plotWidth() }, (_, x) => this.column(x));
    const visible = [...this.stale].filter(({ canvas }) => {
      const { top, bottom } = canvas.getBoundingClientRect();
      return all || (bottom > 0 && top < innerHeight);
    });
    for (const painter of visible.length > 0 ? visible : [...this.stale].slice(0, 1)) {
      painter.paint(columns);
      this.stale.delete(painter);
    }
    this.paintSoon();
  }

  paintAxis() {
    const context = freshContext(this.axis, 26);
    const { from, until } = this.view;
    const least = (until - from) * 110 / this.plotWidth();
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
    context.fillStyle = themeColour("faint");
    context.fillText("time", 14, 14);
    context.fillRect(labelWidth, 25, this.plotWidth(), 1);
    for (let tick = Math.ceil(from / step); tick * step < until; ++tick) {
      const x = labelWidth + (tick * step - from) / (until - from) * this.plotWidth();
      context.fillRect(x, 10, 1, 16);
      context.fillText(timeText(tick * step, step), x + 4, 14);
    }
  }
}
