// The timeline section of the page, which stacks the lanes of all runs on one time axis.

const SHORTEST_VIEW = 2000;

/** Holds the visible stretch of time, zooms and pans it, and has each run's Painter redraw. */
class Timeline {
  /** @param {Run[]} runs */
  constructor(runs) {
    this.whole = Math.max(SHORTEST_VIEW, ...runs.map((run) => run.elapsed));
    this.view = { from: 0, until: this.whole };
    this.painters = runs.map((run) => new Painter(run));
    this.shown = new Set(["CPUs", "Tasks", "Priority", "Run queues"]);
    this.axis = element("canvas", { id: "axis" });
    this.range = element("span", { id: "range", className: "note" });
    this.pending = false;
    /** @type {Set<Painter>} */
    this.stale = new Set();
    this.section = element("section", {}, element("h2", {}, "Timeline"),
      element("p", { className: "note" }, "Scroll over a lane to zoom, drag to pan, and hover to see details. " +
        "A CPU's lane has the colour of the task that it runs. A task's lane shows when the task is:",
      element("span", { className: "key run" }), "running", element("span", { className: "key wait" }),
      "waiting for a CPU", element("span", { className: "key away" }), "asleep or waiting for a lock"),
      this.controls(), ...this.painters.flatMap((painter) => this.panel(painter)));
    addEventListener("resize", () => this.show(this.view));
    addEventListener("scroll", () => this.paintSoon());
    addEventListener("beforeprint", () => this.paint(true));
    this.layOut();
  }

  controls() {
    /**
     * @param {string} text
     * @param {() => void} onclick
     */
    const button = (text, onclick) => element("button", { onclick }, text);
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
    const tip = /** @type {HTMLElement} */ (document.getElementById("tip"));
    const across = (/** @type {MouseEvent} */ event) => (event.offsetX - LABEL_WIDTH) / this.plotWidth();
    canvas.addEventListener("wheel", (event) => {
      if (across(event) < 0) return;
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.plotWidth());
      else this.zoom(Math.exp(Math.max(-1, Math.min(1, event.deltaY / 300))), across(event));
    }, { passive: false });
    let grabbed = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      grabbed = across(event);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) {
        this.pan(grabbed - across(event));
        grabbed = across(event);
      }
      tip.textContent = across(event) < 0 ? "" : painter.describe(this.column(event.offsetX - LABEL_WIDTH), event.offsetY);
      tip.hidden = tip.textContent === "";
      tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
    };
    canvas.onpointerleave = () => { tip.hidden = true; };

    const [why, ...quotes] = run.why;
    const limits = element("p", { className: "note" });
    if (run.cpus.length < run.cpuCount) limits.append(`Only the first ${run.cpus.length} of ${run.cpuCount} CPUs are shown. `);
    if (run.tasks.length < run.taskCount) limits.append(`Only the busiest ${run.tasks.length} of ${run.taskCount} tasks are shown. `);
    if (run.exactUntil - run.exactFrom < run.elapsed) {
      limits.append(`This run is too long to show exactly, so it is summarised in steps of ${timeText(run.slot)}. `);
      if (run.exactUntil > run.exactFrom) {
        limits.append(element("button", { onclick: () => this.show({ from: run.exactFrom, until: run.exactUntil }) }, "Show the exact stretch"));
      }
    }
    return [element("h3", {}, run.scheduler), element("p", {}, run.outline), element("p", {}, why ?? ""),
      note(quotes.join("\n")), canvas, limits];
  }

  plotWidth() {
    return Math.max(1, this.axis.clientWidth - LABEL_WIDTH);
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
    context.fillRect(LABEL_WIDTH, 25, this.plotWidth(), 1);
    for (let tick = Math.ceil(from / step); tick * step < until; ++tick) {
      const x = LABEL_WIDTH + (tick * step - from) / (until - from) * this.plotWidth();
      context.fillRect(x, 10, 1, 16);
      context.fillText(timeText(tick * step, step), x + 4, 14);
    }
  }
}
