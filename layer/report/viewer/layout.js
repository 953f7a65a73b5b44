// Places a graph's nodes: a band for each level, top to bottom, wrapped where a level is wide.

export const NODE_WIDTH = 184;
export const NODE_HEIGHT = 38;
export const COLUMN_PITCH = NODE_WIDTH + 18;
const ROW_PITCH = NODE_HEIGHT + 8;
const BAND_MARGIN = 12;
const MIN_COLUMNS = 5;

/** @typedef {{ level: number, top: number, bottom: number, ids: number[] }} Band */

/** @param {import("./relations.js").Relations} relations */
export function layOut({ graph, incoming }) {
  const x = new Float64Array(graph.nodes.length);
  const y = new Float64Array(graph.nodes.length);
  /** @type {number[][]} */
  const levels = [];
  for (const node of graph.nodes) (levels[node.level] ??= []).push(node.id);
  /** @type {Band[]} */
  const bands = [];
  let height = 0;
  let width = 0;
  levels.forEach((ids, level) => {
    // Under the mean of its parents in the level above, so that few edges cross.
    for (const id of ids) {
      const edges = incoming[id].filter((edge) => graph.nodes[edge.from].level === level - 1);
      x[id] = edges.reduce((sum, edge) => sum + x[edge.from], 0) / (edges.length || 1);
    }
    ids.sort((a, b) => x[a] - x[b] || a - b);
    const columns = Math.min(
      ids.length,
      Math.max(MIN_COLUMNS, Math.ceil(Math.sqrt(ids.length / 4))),
    );
    ids.forEach((id, place) => {
      x[id] = ((place % columns) - (columns - 1) / 2) * COLUMN_PITCH;
      y[id] = height + BAND_MARGIN + (Math.floor(place / columns) + 0.5) * ROW_PITCH;
    });
    const bottom = height + 2 * BAND_MARGIN + Math.ceil(ids.length / columns) * ROW_PITCH;
    bands.push({ level, top: height, bottom, ids });
    height = bottom;
    width = Math.max(width, columns * COLUMN_PITCH);
  });
  return { x, y, bands, width, height };
}
