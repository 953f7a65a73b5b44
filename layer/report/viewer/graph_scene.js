// Draws the dependency graph, and only the part of it that is in sight.
import { at, audit, nodeColor } from "./data.js";
import { formatSize, formatTime } from "./format.js";
import { layOut, NODE_HEIGHT, NODE_WIDTH } from "./layout.js";
import { nodeName } from "./names.js";
import { matchesSearch } from "./search.js";

/** @typedef {import("./surface.js").Surface} GraphSurface */

const GUTTER = 48;
const MAP_WIDTH = 44;
const PADDING = 20;
const DETAIL_SCALE = 0.4;
const MAX_QUIET_EDGES = 4000;

/** @param {GraphNode} node */
function nodeCaption(node) {
  const time = node.duration?.median_ns ?? (node.end_ns && node.end_ns - (node.start_ns ?? 0));
  const work = node.groups
    ? `${formatSize(node.groups)} ${formatSize(node.groups) === "1" ? "group" : "groups"}`
    : node.kind.replace("_", " ");
  return [time && formatTime(time), at(audit.texts, node.label)?.split(" / ").at(-1) ?? work]
    .filter(Boolean)
    .join(" · ");
}

export class GraphScene {
  scale = 1;
  /** The point of the graph in the middle of the view. */
  centre = { x: 0, y: 0 };
  size = { width: 0, height: 0 };
  showsReuse = false;
  /** @type {number | undefined} */
  selected;
  /** @type {(import("./relations.js").Relation | undefined)[]} */
  classes = [];

  /** @param {import("./relations.js").Relations} relations @param {(id: number | undefined) => void} onPick */
  constructor(relations, onPick) {
    this.relations = relations;
    this.onPick = onPick;
    this.layout = layOut(relations);
  }

  /** Starts at a readable size, on the first race if there is one. @param {number} width @param {number} height */
  open(width, height) {
    this.size = { width, height };
    this.scale = Math.max(0.8, Math.min(1, this.roomAcross() / this.layout.width));
    this.pan(0, 0);
    const [race] = this.relations.racing;
    if (race !== undefined) this.reveal(race);
  }

  roomAcross() {
    return this.size.width - GUTTER - MAP_WIDTH - 2 * PADDING;
  }

  /** @param {number | undefined} id */
  select(id) {
    this.selected = id;
    this.classes = id === undefined ? [] : this.relations.classify(this.relations.graph.nodes[id]);
    if (id !== undefined) this.reveal(id);
  }

  /** @param {number} id */
  reveal(id) {
    const { x, y } = this.layout;
    if (this.scale < DETAIL_SCALE) this.scale = 1;
    if (
      (Math.abs(x[id] - this.centre.x) + NODE_WIDTH / 2) * this.scale >
      this.roomAcross() / 2 + PADDING
    )
      this.centre.x = x[id];
    if ((Math.abs(y[id] - this.centre.y) + NODE_HEIGHT) * this.scale > this.size.height / 2)
      this.centre.y = y[id];
    this.pan(0, 0);
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const { width, height } = this.layout;
    const slackX = Math.max(0, (width - this.roomAcross() / this.scale) / 2);
    const slackY = Math.max(0, (height - (this.size.height - 2 * PADDING) / this.scale) / 2);
    this.centre.x = Math.max(-slackX, Math.min(slackX, this.centre.x - dx / this.scale));
    this.centre.y = Math.max(
      height / 2 - slackY,
      Math.min(height / 2 + slackY, this.centre.y - dy / this.scale),
    );
  }

  fittingScale() {
    return Math.min(
      1,
      this.roomAcross() / this.layout.width,
      (this.size.height - 2 * PADDING) / this.layout.height,
    );
  }

  /** @param {number} factor @param {number} x @param {number} y */
  zoom(factor, x, y) {
    const before = this.scale;
    this.scale = Math.max(this.fittingScale(), Math.min(2.5, before * factor));
    const grown = this.scale / before - 1;
    this.pan((this.size.width / 2 - x) * grown, (this.size.height / 2 - y) * grown);
  }

  fit() {
    this.zoom(0, 0, 0);
  }

  /** @param {number} id */
  screenX(id) {
    // Seen from afar, a long thin graph would vanish: columns keep some width.
    const across = Math.max(this.scale, Math.min(0.25, this.roomAcross() / this.layout.width));
    return (this.layout.x[id] - this.centre.x) * across + this.size.width / 2;
  }

  /** @param {number} y */
  screenY(y) {
    return (y - this.centre.y) * this.scale + this.size.height / 2;
  }

  nodeWidth() {
    return NODE_WIDTH * Math.max(this.scale, Math.min(0.25, this.roomAcross() / this.layout.width));
  }

  visibleBands() {
    return this.layout.bands.filter(
      (band) => this.screenY(band.bottom) > 0 && this.screenY(band.top) < this.size.height,
    );
  }

  /** @param {number} x @param {number} y */
  nodeAt(x, y) {
    const band = this.visibleBands().find(({ bottom }) => this.screenY(bottom) > y);
    return band?.ids.find(
      (id) =>
        Math.abs(this.screenX(id) - x) <= this.nodeWidth() / 2 &&
        Math.abs(this.screenY(this.layout.y[id]) - y) <=
          Math.max(2, (NODE_HEIGHT * this.scale) / 2),
    );
  }

  /** @param {number} x @param {number} y */
  click(x, y) {
    if (x > this.size.width - MAP_WIDTH && this.hasMap()) {
      this.centre.y = (y / this.size.height) * this.layout.height;
      this.pan(0, 0);
      this.onPick(this.selected);
    } else {
      this.onPick(this.nodeAt(x, y));
    }
  }

  /** @param {number} x @param {number} y */
  describe(x, y) {
    const node = at(this.relations.graph.nodes, this.nodeAt(x, y));
    return (
      node &&
      [`${nodeName(node)} #${node.id}`, nodeCaption(node), this.classes[node.id]?.name]
        .filter(Boolean)
        .join("\n")
    );
  }

  /** The node that an arrow key leads to. @param {number} across @param {number} down */
  neighbour(across, down) {
    const { bands, x } = this.layout;
    const from = this.selected;
    if (from === undefined) return this.visibleBands()[0]?.ids[0];
    const index = bands.findIndex(({ level }) => level === this.relations.graph.nodes[from].level);
    if (across) return bands[index].ids[bands[index].ids.indexOf(from) + across] ?? from;
    const { incoming, outgoing } = this.relations;
    const joined = new Set(
      down > 0 ? outgoing[from].map((edge) => edge.to) : incoming[from].map((edge) => edge.from),
    );
    /** @param {number} id */
    const distance = (id) => Math.abs(x[id] - x[from]) + (joined.has(id) ? 0 : this.layout.width);
    return bands[index + down]?.ids.toSorted((a, b) => distance(a) - distance(b))[0] ?? from;
  }

  /** @param {GraphSurface} surface */
  draw(surface) {
    this.size = { width: surface.width, height: surface.height };
    this.pan(0, 0);
    const bands = this.visibleBands();
    this.drawBands(surface, bands);
    this.drawEdges(surface);
    for (const band of bands) for (const id of band.ids) this.drawNode(surface, id);
    surface.context.globalAlpha = 1;
    if (this.hasMap()) this.drawMap(surface);
  }

  /** @param {GraphSurface} surface @param {import("./layout.js").Band[]} bands */
  drawBands(surface, bands) {
    let labelled = -Infinity;
    for (const band of bands) {
      const [top, bottom] = [this.screenY(band.top), this.screenY(band.bottom)];
      if (band.level % 2 && bottom - top > 6)
        surface.box("stripe", 0, top, surface.width, bottom - top);
      const middle = (Math.max(top, 0) + Math.min(bottom, surface.height)) / 2;
      if (middle - labelled < 24) continue;
      surface.text(String(band.level), 14, middle, { color: "faint" });
      labelled = middle;
    }
  }

  /** @param {Path2D} path @param {Edge} edge @param {boolean} hasHead */
  traceEdge(path, edge, hasHead) {
    const { nodes } = this.relations.graph;
    const half = (NODE_HEIGHT * this.scale) / 2;
    const [x0, y0] = [this.screenX(edge.from), this.screenY(this.layout.y[edge.from]) + half];
    const [x1, y1] = [this.screenX(edge.to), this.screenY(this.layout.y[edge.to]) - half];
    const skipped = nodes[edge.to].level - nodes[edge.from].level - 1;
    const head = hasHead ? 4 * this.scale : 0;
    if (skipped > 0) {
      // Round the side, or it would hide behind the nodes between.
      const side = x0 + x1 < this.size.width - 1 ? -1 : 1;
      const [start, end] = [x0 + (side * this.nodeWidth()) / 2, x1 + (side * this.nodeWidth()) / 2];
      const bulge = side * (24 + 22 * Math.log2(1 + skipped)) * Math.max(this.scale, 0.25);
      const outer = side > 0 ? Math.max(start, end) + bulge : Math.min(start, end) + bulge;
      path.moveTo(start, y0 - half);
      path.bezierCurveTo(outer, y0 - half, outer, y1 + half, end, y1 + half);
    } else {
      path.moveTo(x0, y0);
      path.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1);
      path.moveTo(x1 - head, y1 - head * 1.3);
      path.lineTo(x1, y1);
      path.lineTo(x1 + head, y1 - head * 1.3);
    }
  }

  /** @param {Edge} edge @returns {"race" | "selected" | "critical" | "flow" | "reuse" | undefined} */
  styleOf(edge) {
    const { graph, critical } = this.relations;
    if (!edge.ordered) return "race";
    if (edge.from === this.selected || edge.to === this.selected) return "selected";
    const isShort = graph.nodes[edge.to].level === graph.nodes[edge.from].level + 1;
    if (isShort && critical.has(edge.from) && critical.has(edge.to)) return "critical";
    if (edge.kind === "RAW") return "flow";
    return isShort || this.showsReuse ? "reuse" : undefined;
  }

  /** @param {GraphSurface} surface */
  drawEdges(surface) {
    /** @param {string} color @param {number} width @param {number[]} dash */
    const pen = (color, width, dash = []) => ({ color, width, dash, path: new Path2D(), count: 0 });
    const pens = {
      reuse: pen("edge", 1, [3, 3]),
      flow: pen("edge", 1.2),
      critical: pen("accent", 1.8),
      selected: pen("text", 1.4),
      race: pen("bad", 2.4),
    };
    const { y } = this.layout;
    for (const edge of this.relations.graph.edges) {
      const [top, bottom] = [this.screenY(y[edge.from]), this.screenY(y[edge.to])];
      const style = bottom > 0 && top < surface.height && this.styleOf(edge);
      if (!style || pens[style].count >= MAX_QUIET_EDGES) continue;
      const isQuiet = style !== "race" && style !== "selected";
      if (isQuiet && (this.scale < DETAIL_SCALE / 4 || (top < 0 && bottom > surface.height)))
        continue;
      pens[style].count++;
      this.traceEdge(pens[style].path, edge, style !== "flow" && style !== "reuse");
    }
    const { context } = surface;
    for (const { color, width, dash, path } of Object.values(pens)) {
      context.strokeStyle = surface.color(color);
      context.lineWidth = width;
      context.setLineDash(dash);
      context.stroke(path);
    }
  }

  /** @param {GraphSurface} surface @param {number} id */
  drawNode(surface, id) {
    const { context } = surface;
    const { graph, racing, critical } = this.relations;
    const { scale } = this;
    const node = graph.nodes[id];
    const [width, height] = [this.nodeWidth(), NODE_HEIGHT * scale];
    const [left, top] = [
      this.screenX(id) - width / 2,
      this.screenY(this.layout.y[id]) - height / 2,
    ];
    if (left > surface.width || left < -width || top > surface.height || top < -height) return;
    context.globalAlpha = matchesSearch(node) === false ? 0.25 : 1;
    if (scale < DETAIL_SCALE) {
      surface.box(racing.has(id) ? "bad" : nodeColor(node), left, top, width, Math.max(height, 1));
      return;
    }
    const relation = this.classes[id]?.color;
    const tint = racing.has(id)
      ? "bad"
      : ["good", "warn", "info"].find((each) => each === relation);
    const border = racing.has(id) ? "bad" : critical.has(id) ? "accent" : "edge";
    context.beginPath();
    context.roundRect(left, top, width, height, 7 * scale);
    context.fillStyle = surface.color(tint ? `${tint}-soft` : "card");
    context.fill();
    context.strokeStyle = surface.color(id === this.selected ? "text" : border);
    context.lineWidth = id === this.selected ? 2.5 : border === "edge" ? 1 : 1.4;
    context.setLineDash(node.unresolved === undefined ? [] : [4, 3]);
    context.stroke();
    context.beginPath();
    context.roundRect(left + 8 * scale, top + 8 * scale, 4 * scale, height - 16 * scale, 2);
    context.fillStyle = surface.color(nodeColor(node));
    context.fill();
    const [x, room] = [left + 19 * scale, width - 26 * scale];
    surface.text(nodeName(node), x, top + 13 * scale, {
      color: "text",
      size: 12 * scale,
      weight: 600,
      room,
    });
    surface.text(nodeCaption(node), x, top + 27 * scale, { size: 10.5 * scale, room });
  }

  hasMap() {
    return this.layout.height * this.scale > this.size.height;
  }

  /** The whole graph in a strip: each level's width, the races, and the part in sight. @param {GraphSurface} surface */
  drawMap(surface) {
    const { bands, height, y } = this.layout;
    const left = surface.width - MAP_WIDTH;
    const ratio = surface.height / height;
    const widest = bands.reduce((most, band) => Math.max(most, band.ids.length), 1);
    surface.box("card", left, 0, MAP_WIDTH, surface.height);
    surface.box("line", left, 0, 1, surface.height);
    const seen = surface.height / this.scale;
    surface.box(
      "info-soft",
      left + 1,
      (this.centre.y - seen / 2) * ratio,
      MAP_WIDTH,
      Math.max(seen * ratio, 4),
    );
    for (const band of bands) {
      const width = Math.max(2, ((MAP_WIDTH - 12) * band.ids.length) / widest);
      surface.box(
        "other",
        left + (MAP_WIDTH - width) / 2,
        band.top * ratio,
        width,
        Math.max((band.bottom - band.top) * ratio * 0.6, 0.5),
      );
    }
    for (const id of this.relations.racing)
      surface.box("bad", left + 3, y[id] * ratio - 1, MAP_WIDTH - 6, 2);
  }
}
