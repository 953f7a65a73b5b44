// Bars along a shared axis, in tracks: both timelines are drawn by this.

/**
 * @typedef {object} Bar
 * @property {number} start
 * @property {number} end
 * @property {string} color
 * @property {string} name
 * @property {string} [detail]
 * @property {GraphNode} [node]
 * @property {number} [row]
 * @property {boolean} [isNotable] Drawn however crowded its pixel is.
 *
 * @typedef {{ at: number, color: string }} Mark
 * @typedef {{ title: string, note?: string, bars: Bar[], marks?: Mark[] }} Track
 * @typedef {import("./surface.js").Surface} LaneSurface
 */
import { matchesSearch } from "./search.js";

const AXIS_HEIGHT = 34;
const TITLE_HEIGHT = 38;
const TRACK_GAP = 14;
const TOOLS_HEIGHT = 40;
const SIDE = 18;
const MAX_ROWS = 48;
const ROW_HEIGHT = 22;
const MAX_ROW_HEIGHT = 44;
const TICK_SPACING = 110;

/** Gives each bar the first row that is free, and returns how many rows there are. @param {Bar[]} bars */
function packRows(bars) {
  /** @type {number[]} */
  const ends = [];
  for (const [index, bar] of bars.sort((a, b) => a.start - b.start).entries()) {
    const free = ends.findIndex((end) => end <= bar.start);
    bar.row = free >= 0 ? free : ends.length < MAX_ROWS ? ends.length : index % MAX_ROWS;
    ends[bar.row] = Math.max(ends[bar.row] ?? 0, bar.end);
  }
  return Math.max(ends.length, 1);
}

export class LaneScene {
  from = 0;
  width = 1;
  rowHeight = ROW_HEIGHT;
  /** @type {GraphNode | undefined} */
  selected;

  /**
   * @param {Track[]} tracks
   * @param {(value: number, step: number) => string} formatTick
   * @param {(node: GraphNode | undefined) => void} [onPick]
   */
  constructor(tracks, formatTick, onPick) {
    this.tracks = tracks.map((track) => ({
      ...track,
      rows: packRows(track.bars),
      top: 0,
      end: track.bars.reduce((most, bar) => Math.max(most, bar.end), 0),
    }));
    this.formatTick = formatTick;
    this.onPick = onPick;
    this.total = Math.max(1, ...this.tracks.map(({ end }) => end));
    this.span = this.total;
  }

  /** The height at which no row is squeezed. */
  naturalHeight() {
    return this.tracks.reduce(
      (sum, { rows }) => sum + TITLE_HEIGHT + TRACK_GAP + rows * ROW_HEIGHT,
      AXIS_HEIGHT + TOOLS_HEIGHT,
    );
  }

  /** @param {number} value */
  xOf(value) {
    return SIDE + ((value - this.from) / this.span) * this.width;
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const moved = ((Math.abs(dx) > Math.abs(dy) ? dx : dy) / this.width) * this.span;
    this.from = Math.max(0, Math.min(this.total - this.span, this.from - moved));
  }

  /** @param {number} factor @param {number} x */
  zoom(factor, x) {
    const span = Math.max(Math.min(4, this.total), Math.min(this.total, this.span / factor));
    this.from += ((x - SIDE) / this.width) * (this.span - span);
    this.span = span;
    this.pan(0, 0);
  }

  fit() {
    this.zoom(0, 0);
  }

  /** @param {GraphNode | undefined} node */
  select(node) {
    this.selected = node;
    const bar = node && this.tracks[0]?.bars.find((each) => each.node === node);
    if (bar && (bar.end < this.from || bar.start > this.from + this.span))
      this.from = bar.start - this.span / 2;
    this.pan(0, 0);
  }

  /** @param {number} x @param {number} y */
  barAt(x, y) {
    const track = this.tracks.findLast(({ top }) => top <= y);
    const row = track && Math.floor((y - track.top) / this.rowHeight);
    return track?.bars.find(
      (bar) => bar.row === row && this.xOf(bar.start) <= x + 1 && this.xOf(bar.end) >= x - 1,
    );
  }

  /** @param {number} x @param {number} y */
  click(x, y) {
    this.onPick?.(this.barAt(x, y)?.node);
  }

  /** @param {number} x @param {number} y */
  describe(x, y) {
    const bar = this.barAt(x, y);
    return bar && [bar.name, bar.detail].filter(Boolean).join("\n");
  }

  /** @param {LaneSurface} surface */
  drawAxis(surface) {
    const rough = Math.max(1, (this.span * TICK_SPACING) / this.width);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((each) => each * power >= rough) ?? 10);
    for (
      let tick = Math.ceil(this.from / step) * step;
      tick <= this.from + this.span;
      tick += step
    ) {
      const x = Math.round(this.xOf(tick));
      surface.box("stripe-line", x, 10, 1, surface.height);
      surface.text(tick ? this.formatTick(tick, step) : "0", x + 5, 17, {
        color: "faint",
        room: surface.width - x - 8,
      });
    }
  }

  /** @param {LaneSurface} surface @param {Bar} bar @param {number} top */
  drawBar(surface, bar, top) {
    const left = Math.max(this.xOf(bar.start), 0);
    const right = Math.min(this.xOf(bar.end), surface.width);
    if (right < left) return;
    const width = Math.max(right - left - (right - left > 4 ? 1 : 0), 1);
    const height = this.rowHeight - (this.rowHeight > 5 ? 2 : 0);
    const y = top + (bar.row ?? 0) * this.rowHeight;
    const { context } = surface;
    context.globalAlpha = bar.node && matchesSearch(bar.node) === false ? 0.2 : 1;
    surface.box(bar.color, left, y, width, height);
    if (width > 44 && height > 13)
      surface.text(bar.name, left + 5, y + height / 2 + 0.5, {
        color: "on-bar",
        weight: 500,
        room: width - 8,
      });
    context.globalAlpha = 1;
    if (!bar.node || bar.node !== this.selected) return;
    context.strokeStyle = surface.color("text");
    context.lineWidth = 2;
    context.strokeRect(left - 1, y - 1, width + 2, height + 2);
  }

  /**
   * Of the many bars or marks that may share a pixel, only the first is drawn, and any that stands out.
   * @param {LaneSurface} surface @param {Track} track @param {number} top
   */
  drawTrack(surface, { bars, marks = [] }, top) {
    /** By row. @type {number[]} */
    const drawnTo = [];
    for (const bar of bars) {
      const [row, right] = [bar.row ?? 0, Math.ceil(this.xOf(bar.end))];
      const standsOut =
        bar.isNotable || (bar.node && (bar.node === this.selected || matchesSearch(bar.node)));
      if (right <= drawnTo[row] && !standsOut) continue;
      drawnTo[row] = Math.max(drawnTo[row] ?? right, right);
      this.drawBar(surface, bar, top);
    }
    let marked = -Infinity;
    let isWarning = false;
    for (const { at, color } of marks) {
      const x = Math.round(this.xOf(at));
      if (x < 0 || x > surface.width || (x === marked && (isWarning || color !== "warn"))) continue;
      [marked, isWarning] = [x, color === "warn"];
      surface.box(color, x - 1, top - 9, 2, 7);
    }
  }

  /** @param {LaneSurface} surface */
  draw(surface) {
    this.width = Math.max(surface.width - 2 * SIDE, 1);
    const rows = this.tracks.reduce((sum, track) => sum + track.rows, 0);
    this.rowHeight = Math.max(
      0.5,
      Math.min(MAX_ROW_HEIGHT, ROW_HEIGHT + (surface.height - this.naturalHeight()) / rows),
    );
    this.drawAxis(surface);
    let top = AXIS_HEIGHT;
    for (const track of this.tracks) {
      surface.box("line", 0, top, surface.width, 1);
      const width = surface.text(track.title, SIDE, top + 16, {
        color: "text",
        size: 12,
        weight: 600,
      });
      surface.text(track.note ?? "", SIDE + width + 10, top + 16, { size: 12 });
      track.top = top + TITLE_HEIGHT;
      this.drawTrack(surface, track, track.top);
      top = track.top + track.rows * this.rowHeight + TRACK_GAP;
    }
  }
}
