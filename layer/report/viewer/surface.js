// A canvas that follows its element's size and turns the pointer and keys into pans and zooms.
import { button, h } from "./dom.js";

const ZOOM_STEP = 1.5;
const PAN_STEP = 80;
const CLICK_SLACK = 4;
const FONT_FAMILY = 'Inter, system-ui, "Segoe UI", Roboto, sans-serif';

/**
 * @typedef {object} Scene
 * @property {(surface: Surface) => void} draw
 * @property {(dx: number, dy: number) => void} pan
 * @property {(factor: number, x: number, y: number) => void} zoom
 * @property {() => void} fit
 * @property {(x: number, y: number) => void} click
 * @property {(x: number, y: number) => string | undefined} describe
 */

export class Surface {
  width = 0;
  height = 0;
  isPending = false;
  /** @type {Map<string, string>} */
  colors = new Map();

  /** @param {string} label @param {Scene} scene */
  constructor(label, scene) {
    this.scene = scene;
    this.canvas = h("canvas", { tabindex: "0", role: "img", "aria-label": label });
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.tip = h("div", { class: "tip", hidden: "" });
    const tools = h(
      "div",
      "zoom",
      button("−", "Zoom out (-)", () => this.zoomBy(1 / ZOOM_STEP)),
      button("+", "Zoom in (+)", () => this.zoomBy(ZOOM_STEP)),
      button("Fit", "Show everything (0)", () => this.fit()),
    );
    this.element = h("div", "surface", this.canvas, tools, this.tip);
    new ResizeObserver(() => this.paint()).observe(this.element);
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.followPointer();
  }

  followPointer() {
    let travelled = 0;
    const { canvas } = this;
    canvas.addEventListener("pointerdown", (event) => {
      travelled = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const isDragging = canvas.hasPointerCapture(event.pointerId);
      this.showTip(
        isDragging ? undefined : this.scene.describe(event.offsetX, event.offsetY),
        event,
      );
      if (!isDragging) return;
      travelled += Math.hypot(event.movementX, event.movementY);
      this.scene.pan(event.movementX, event.movementY);
      this.redraw();
    });
    canvas.addEventListener("pointerleave", () => (this.tip.hidden = true));
    canvas.addEventListener("click", (event) => {
      if (travelled < CLICK_SLACK) this.scene.click(event.offsetX, event.offsetY);
    });
  }

  /** @param {string | undefined} text @param {MouseEvent} event */
  showTip(text, { offsetX: x, offsetY: y }) {
    this.tip.hidden = !text;
    this.tip.textContent = text ?? "";
    this.canvas.style.cursor = text ? "pointer" : "";
    this.tip.style.left = `${Math.max(0, Math.min(x + 14, this.width - this.tip.offsetWidth - 4))}px`;
    this.tip.style.top = `${Math.min(y + 18, this.height - this.tip.offsetHeight - 4)}px`;
  }

  /** @param {WheelEvent} event */
  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? 20 : 1;
    if (event.ctrlKey || event.metaKey) {
      const notches = Math.max(-1, Math.min(1, (event.deltaY * unit) / 50));
      this.scene.zoom(ZOOM_STEP ** -notches, event.offsetX, event.offsetY);
    } else {
      this.scene.pan(-event.deltaX * unit, -event.deltaY * unit);
    }
    this.redraw();
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.scene.zoom(factor, this.width / 2, this.height / 2);
    this.redraw();
  }

  fit() {
    this.scene.fit();
    this.redraw();
  }

  /** @param {KeyboardEvent} event */
  key({ key }) {
    const step = new Map([
      ["w", [0, 1]],
      ["a", [1, 0]],
      ["s", [0, -1]],
      ["d", [-1, 0]],
    ]).get(key);
    if (step) this.scene.pan(step[0] * PAN_STEP, step[1] * PAN_STEP);
    else if (key === "+" || key === "=") this.zoomBy(ZOOM_STEP);
    else if (key === "-") this.zoomBy(1 / ZOOM_STEP);
    else if (key === "0") this.fit();
    else return false;
    this.redraw();
    return true;
  }

  redraw() {
    if (this.isPending) return;
    this.isPending = true;
    requestAnimationFrame(() => this.paint());
  }

  /** False while it is not on the screen. */
  measure() {
    this.width = this.element.clientWidth;
    this.height = this.element.clientHeight;
    return this.width > 0 && this.height > 0;
  }

  paint() {
    this.isPending = false;
    if (!this.measure()) return;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.colors.clear();
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = "middle";
    this.scene.draw(this);
  }

  /** @param {string} name A CSS variable. */
  color(name) {
    const color =
      this.colors.get(name) ?? getComputedStyle(this.element).getPropertyValue(`--${name}`);
    this.colors.set(name, color);
    return color;
  }

  /** @param {string} color @param {number} x @param {number} y @param {number} width @param {number} height */
  box(color, x, y, width, height) {
    this.context.fillStyle = this.color(color);
    this.context.fillRect(x, y, width, height);
  }

  /**
   * Draws text, cut off with an ellipsis at `room`.
   * @param {string} text @param {number} x @param {number} y
   * @param {{ color?: string, size?: number, weight?: number, room?: number }} [style]
   */
  text(text, x, y, { color = "muted", size = 11, weight = 400, room = Infinity } = {}) {
    const { context } = this;
    context.font = `${weight} ${size}px ${FONT_FAMILY}`;
    context.fillStyle = this.color(color);
    const start = text.slice(0, 200);
    const width = context.measureText(start).width;
    const kept = Math.floor((start.length * room) / width) - 2;
    if (width <= room) context.fillText(start, x, y);
    else if (kept > 1) context.fillText(`${start.slice(0, kept)}…`, x, y, room);
    return Math.min(width, room);
  }
}
