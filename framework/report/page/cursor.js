// Lets the mouse and the keyboard move the timeline, and shows a tooltip for the place they point at.

const KEY_STEP = 10;

/** The one place on the timeline that the reader is pointing at. */
class Cursor {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.tip = /** @type {HTMLElement} */ (document.getElementById("tip"));
    this.caret = element("div", { id: "caret", hidden: true });
    /** @type {Painter | undefined} */
    this.painter = undefined;
    /** @type {{clientX: number, clientY: number} | undefined} where the mouse is, unless the keyboard was used last */
    this.mouse = undefined;
    // The keyboard's place is a pixel of the plot and an index in the painter's bands.
    this.x = 0;
    this.band = 0;
    addEventListener("scroll", () => this.refresh());
  }

  /** @param {Painter} painter */
  attach(painter) {
    const { canvas } = painter;
    const { timeline } = this;
    const across = (/** @type {MouseEvent} */ event) => (event.offsetX - labelWidth) / timeline.plotWidth();
    // A plain turn of the wheel is left to scroll the page. A pinch on a touchpad arrives with ctrlKey.
    canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) timeline.zoom(Math.exp(Math.max(-1, Math.min(1, event.deltaY / 300))), Math.max(0, across(event)));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) timeline.pan(event.deltaX / timeline.plotWidth());
      else return;
      event.preventDefault();
    }, { passive: false });
    let grabbed = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      grabbed = across(event);
      this.x = Math.max(0, event.offsetX - labelWidth);
      this.band = Math.max(0, painter.bands.findIndex(({ top, height }) => event.offsetY <= top + height));
    };
    canvas.onpointermove = (event) => {
      [this.painter, this.mouse] = [painter, event];
      if (canvas.hasPointerCapture(event.pointerId)) {
        timeline.pan(grabbed - across(event));
        grabbed = across(event);
      }
      this.refresh();
    };
    canvas.onpointerleave = () => this.mouse && this.hide();
    canvas.onfocus = () => canvas.matches(":focus-visible") && this.moveTo(painter, this.x, this.band);
    canvas.onblur = () => this.mouse || this.hide();
    canvas.onkeydown = (event) => this.press(painter, event);
    canvas.setAttribute("aria-describedby", "tip");
  }

  /**
   * @param {Painter} painter
   * @param {KeyboardEvent} event
   */
  press(painter, event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const width = this.timeline.plotWidth();
    const step = event.shiftKey ? 1 : KEY_STEP;
    let { x, band } = this;
    switch (event.key) {
      case "ArrowLeft": x -= step; break;
      case "ArrowRight": x += step; break;
      case "ArrowUp": band -= 1; break;
      case "ArrowDown": band += 1; break;
      case "+": case "=": this.timeline.zoom(0.5, x / width); break;
      case "-": this.timeline.zoom(2, x / width); break;
      case "Escape": this.hide(); return;
      default: return;
    }
    // Beyond the first and the last lane, the arrow keys scroll the page.
    if (band !== this.band && !painter.bands[band]) return;
    event.preventDefault();
    if (x < 0 || x >= width) this.timeline.pan((x - this.x) / width);
    this.moveTo(painter, x, band);
  }

  /**
   * Puts the keyboard's caret on a band.
   * @param {Painter} painter
   * @param {number} x
   * @param {number} band
   */
  moveTo(painter, x, band) {
    [this.painter, this.mouse] = [painter, undefined];
    this.x = Math.max(0, Math.min(x, this.timeline.plotWidth() - 1));
    this.band = Math.max(0, Math.min(band, painter.bands.length - 1));
    painter.canvas.after(this.caret);
    this.refresh();
    this.caret.scrollIntoView({ block: "nearest" });
  }

  hide() {
    this.painter = undefined;
    this.tip.hidden = this.caret.hidden = true;
  }

  /** Brings the tooltip up to date. Call it whenever the place, the view or the page has moved. */
  refresh() {
    const { painter, mouse, tip, caret } = this;
    if (!painter) return;
    const box = painter.canvas.getBoundingClientRect();
    const { top, height } = painter.bands[this.band] ?? { top: 0, height: 0 };
    const x = mouse ? mouse.clientX - box.left - labelWidth : this.x;
    const y = mouse ? mouse.clientY - box.top : top + height / 2;
    caret.hidden = mouse !== undefined;
    Object.assign(caret.style, { left: `${labelWidth + x}px`, top: `${top}px`, height: `${height}px` });

    const isVisible = x >= 0 && x < this.timeline.plotWidth() && box.top + y >= 0 && box.top + y < innerHeight;
    tip.textContent = isVisible ? painter.describe(this.timeline.column(x), y) : "";
    tip.hidden = tip.textContent === "";
    const below = box.top + y + 14;
    tip.style.left = `${Math.max(0, Math.min(box.left + labelWidth + x + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : Math.max(0, below - 28 - tip.offsetHeight)}px`;
  }
}
