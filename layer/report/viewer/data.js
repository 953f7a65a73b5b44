// The report, and look-ups in its tables.
import { byId } from "./dom.js";

/** @type {RunReport} */
export const report = JSON.parse(byId("report").textContent ?? "");
export const audit = report.audit ?? {};
export const graphs = (report.graphs ?? []).filter((graph) => graph.nodes.length);
export const notChecked = report.not_checked ?? [];

/** @param {Finding} finding */
export function isRace(finding) {
  return ["RAW", "WAR", "WAW", "host_overwrite"].includes(finding.kind);
}

/** @param {Finding} finding */
export function stakeOf(finding) {
  return finding.at_stake_ns ?? finding.gain?.estimated_ns;
}

/** @param {Finding} finding @returns {"bad" | "warn" | "info"} */
export function toneOf(finding) {
  if (!isRace(finding)) return "info";
  return finding.certainty === "certain" ? "bad" : "warn";
}

const TONE_ORDER = { bad: 0, warn: 1, info: 2 };

/** Certain races, possible races, then advice by the time at stake. */
export const findings = report.findings.toSorted(
  (a, b) => TONE_ORDER[toneOf(a)] - TONE_ORDER[toneOf(b)] || (stakeOf(b) ?? 0) - (stakeOf(a) ?? 0),
);

/** The busiest first. */
export const pipelines = (report.pipelines ?? []).toSorted(
  (a, b) => (b.time_ns ?? 0) - (a.time_ns ?? 0) || b.dispatches - a.dispatches,
);

/** The graph to open on: one with a race, else the one that stands for the most work. */
export const mainGraph =
  graphs
    .map((graph, index) => ({
      index,
      races: Number(graph.edges.some((edge) => !edge.ordered)),
      work: graph.nodes.length * (graph.count ?? 1),
    }))
    .sort((a, b) => b.races - a.races || b.work - a.work)[0]?.index ?? 0;

/**
 * @template Item
 * @param {Item[] | undefined} list
 * @param {number | undefined} index
 */
export function at(list, index) {
  return index === undefined ? undefined : list?.[index];
}

const SERIES = 8;

/** A CSS variable: each shader has its colour. @param {GraphNode} node */
export function nodeColor(node) {
  return node.shader === undefined ? "other" : `series${node.shader % SERIES}`;
}

/** The address of a command of a finding, if a graph has it. @param {Finding} finding @param {Side | undefined} side */
export function graphAddress(finding, side) {
  for (const [index, graph] of graphs.entries()) {
    const submission = graph.submissions?.find(({ number }) => number === side?.submission);
    if (!submission || (graph.device ?? 0) !== (finding.device ?? 0)) continue;
    const node = graph.nodes
      .slice(submission.first_node, submission.first_node + submission.node_count)
      .find(
        (each) =>
          each.index === side?.index && at(audit.shaders, each.shader)?.hash === side?.shader?.hash,
      );
    if (node) return `graph/${index}/${node.id}`;
  }
  return undefined;
}
