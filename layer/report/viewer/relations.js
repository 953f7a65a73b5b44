// What follows from a graph's edges: neighbours, and what one command could overlap with.
import { at } from "./data.js";

/** @typedef {{ name: string, color: string }} Relation */

/** From the most free to the most bound. @type {Relation[]} */
export const RELATIONS = [
  { name: "Already free to overlap", color: "good" },
  { name: "Kept apart by a removable barrier", color: "warn" },
  { name: "Free after a reordering", color: "info" },
  { name: "Dependent only as memory is reused", color: "reuse" },
  { name: "Truly dependent", color: "other" },
];
const [FREE, BEHIND_BARRIER, REORDERABLE, REUSING, DEPENDENT] = RELATIONS;

export class Relations {
  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    /** @type {Edge[][]} */
    this.incoming = graph.nodes.map(() => []);
    /** @type {Edge[][]} */
    this.outgoing = graph.nodes.map(() => []);
    /** @type {Set<number>} */
    this.racing = new Set();
    for (const edge of graph.edges) {
      this.incoming[edge.to].push(edge);
      this.outgoing[edge.from].push(edge);
      if (!edge.ordered) this.racing.add(edge.from).add(edge.to);
    }
    this.critical = new Set(graph.critical_path);
  }

  /** @param {GraphNode} node */
  queueOf(node) {
    return at(this.graph.submissions, node.submission)?.queue ?? 0;
  }

  /** Marks what a path of accepted edges joins to a node. Ids rise along every edge.
   * @param {number} id @param {(edge: Edge) => boolean} accepts */
  reach(id, accepts) {
    const reached = new Uint8Array(this.graph.nodes.length);
    reached[id] = 1;
    for (let later = id + 1; later < reached.length; later++) {
      reached[later] = Number(
        this.incoming[later].some((edge) => edge.from >= id && reached[edge.from] && accepts(edge)),
      );
    }
    for (let earlier = id - 1; earlier >= 0; earlier--) {
      reached[earlier] = Number(
        this.outgoing[earlier].some((edge) => edge.to <= id && reached[edge.to] && accepts(edge)),
      );
    }
    return reached;
  }

  /** For two dispatches that no path joins. @param {GraphNode} first @param {GraphNode} second */
  ordering(first, second) {
    if (this.queueOf(first) !== this.queueOf(second)) {
      const follows = at(this.graph.submissions, second.submission)?.follows;
      return first.id >= (follows?.[this.queueOf(first)] ?? 0) ? FREE : REORDERABLE;
    }
    const free = second.free_from ?? 0;
    if (first.id >= free) return FREE;
    return first.id >= (second.relaxed_from ?? free) ? BEHIND_BARRIER : REORDERABLE;
  }

  /** By id: how each other dispatch stands to this one, where that is known.
   * @param {GraphNode} node @returns {(Relation | undefined)[]} */
  classify(node) {
    /** @param {GraphNode} each */
    const isKnown = (each) => each.kind === "dispatch" && each.unresolved === undefined;
    if (!isKnown(node)) return [];
    const flows = this.reach(node.id, (edge) => edge.kind === "RAW");
    const joined = this.reach(node.id, () => true);
    return this.graph.nodes.map((other) => {
      if (other === node || !isKnown(other)) return undefined;
      if (joined[other.id]) return flows[other.id] ? DEPENDENT : REUSING;
      return other.id < node.id ? this.ordering(other, node) : this.ordering(node, other);
    });
  }
}
