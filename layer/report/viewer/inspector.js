// The side panel: all about the selected command.
import { at, audit, findings, isRace, nodeColor } from "./data.js";
import { badge, facts, h, link, swatch } from "./dom.js";
import {
  formatBytes,
  formatCount,
  formatSize,
  formatTime,
  plural,
  resourceName,
  shaderName,
} from "./format.js";
import { nodeName } from "./names.js";
import { callStack } from "./parts.js";
import { RELATIONS } from "./relations.js";

/** @typedef {import("./relations.js").Relations} GraphRelations */

const LISTED = 8;
const NEAREST_LISTED = 3;
const EFFECTS = new Map([
  ["r", "read"],
  ["w", "write"],
  ["a", "atomic"],
]);

/** @param {string} title @param {Child[]} rows @param {number} total */
function panelList(title, rows, total) {
  if (!total) return undefined;
  const rest = total - rows.length;
  return h(
    "div",
    "group",
    h("h4", "", title),
    rows,
    rest > 0 && h("div", "muted", `${formatCount(rest)} more`),
  );
}

/** @param {GraphNode} node */
function accessList(node) {
  const rows = (node.accesses ?? []).map(([resource, effect, begin, end]) => {
    const part =
      typeof begin === "string"
        ? begin
        : `${formatCount(begin)}–${formatCount(end)} (${formatBytes((end ?? begin) - begin)})`;
    return h(
      "div",
      "item",
      badge(EFFECTS.get(effect[0]) ?? effect, effect[0] === "r" ? "plain" : "info"),
      h(
        "span",
        "title",
        resourceName(at(audit.resources, resource)),
        h("div", "muted", effect.endsWith("?") && "within ", part),
      ),
    );
  });
  return panelList("Accesses", rows, node.access_count ?? rows.length);
}

/** @param {GraphNode} node @param {string} base */
function nodeLink(node, base) {
  return link(`${base}/${node.id}`, nodeName(node), h("span", "muted", ` #${node.id}`));
}

/** @param {string} title @param {Graph} graph @param {Edge[]} edges @param {"from" | "to"} end @param {string} base */
function edgeList(title, graph, edges, end, base) {
  const first = edges.toSorted(
    (a, b) => Number(!!a.ordered) - Number(!!b.ordered) || a.kind.localeCompare(b.kind),
  );
  const rows = first
    .slice(0, LISTED)
    .map((edge) =>
      h(
        "div",
        "item",
        badge(edge.kind, edge.ordered ? "plain" : "bad"),
        h(
          "span",
          "title",
          nodeLink(graph.nodes[edge[end]], base),
          h(
            "div",
            "muted",
            resourceName(at(audit.resources, edge.resource)),
            " · ",
            edge.ordered
              ? `ordered by ${edge.by?.replace("_", " ") ?? "synchronization"}`
              : h("b", "bad", "not ordered"),
          ),
        ),
      ),
    );
  return panelList(title, rows, edges.length);
}

/** @param {GraphRelations} relations @param {GraphNode} node @param {string} base */
function overlapList(relations, node, base) {
  const classes = relations.classify(node);
  const rows = RELATIONS.flatMap((relation, rank) => {
    const members = relations.graph.nodes.filter(({ id }) => classes[id] === relation);
    const nearest = members.sort((a, b) => Math.abs(a.id - node.id) - Math.abs(b.id - node.id));
    const examples = rank < 3 ? nearest.slice(0, NEAREST_LISTED) : [];
    return members.length
      ? [
          h(
            "div",
            "item relation",
            swatch(relation.color),
            h(
              "span",
              "title",
              relation.name,
              examples.map((each) => h("div", "", nodeLink(each, base))),
            ),
            h("span", "count", formatCount(members.length)),
          ),
        ]
      : [];
  });
  return panelList("Could it overlap with the other dispatches?", rows, rows.length);
}

/** A finding describes one occurrence of a cause, so this goes by shader and call. @param {GraphNode} node */
function cureLink(node) {
  const call = JSON.stringify(at(audit.sites, node.site)?.[0]);
  const hash = at(audit.shaders, node.shader)?.hash;
  /** @param {Side | undefined} side */
  const fits = (side) => side?.shader?.hash === hash && JSON.stringify(side?.site?.[0]) === call;
  const index = findings.findIndex(
    (each) => isRace(each) && (fits(each.first) || fits(each.second)),
  );
  return (
    index >= 0 && h("p", "note", link(`findings/${index}`, "The cause, and the barrier to paste"))
  );
}

/** @param {GraphNode} node */
function durationOf({ duration, start_ns: start, end_ns: end }) {
  if (duration && duration.samples > 1) {
    return `${formatTime(duration.median_ns)}, median of ${duration.samples} (${formatTime(duration.min_ns)} to ${formatTime(duration.max_ns)})`;
  }
  return end === undefined ? "" : formatTime(end - (start ?? 0));
}

/** @param {GraphRelations} relations @param {GraphNode} node @param {string} base The address of the graph. */
export function inspect(relations, node, base) {
  const { graph } = relations;
  const submission = at(graph.submissions, node.submission);
  const shader = at(audit.shaders, node.shader);
  const size = shader?.workgroup_size;
  const groups = node.groups ? formatSize(node.groups) : "indirect";
  return [
    h(
      "div",
      "eyebrow",
      `${at(audit.texts, node.command) ?? node.kind} · #${node.id} · level ${node.level}`,
    ),
    h("h3", "", swatch(nodeColor(node)), nodeName(node)),
    h(
      "div",
      "badges",
      relations.racing.has(node.id) && badge("In a race", "bad"),
      relations.critical.has(node.id) && badge("On the critical path", "info"),
      node.unresolved !== undefined && badge("Unresolved", "warn"),
    ),
    relations.racing.has(node.id) && cureLink(node),
    facts([
      ["Unresolved", at(audit.texts, node.unresolved)],
      ["Shader", shaderName(shader) !== nodeName(node) && (shader?.name ?? shader?.hash)],
      ["Label", at(audit.texts, node.label)],
      [
        "Groups",
        node.kind === "dispatch" &&
          (size ? `${groups}, of ${formatSize(size)} invocations each` : groups),
      ],
      ["Time", durationOf(node)],
      [
        "Position",
        submission &&
          `command ${node.index ?? 0}, submission ${submission.number}, queue ${submission.queue ?? 0}`,
      ],
      ["Call", callStack(at(audit.sites, node.site), 4)],
    ]),
    overlapList(relations, node, base),
    accessList(node),
    edgeList("Depends on", graph, relations.incoming[node.id], "from", base),
    edgeList("Needed by", graph, relations.outgoing[node.id], "to", base),
  ];
}

/** What the colours stand for, the longest or most frequent first. @param {Graph} graph @param {string} base */
function colorKey(graph, base) {
  /** @type {Map<string, { first: GraphNode, count: number, ns: number }>} */
  const kinds = new Map();
  for (const node of graph.nodes) {
    const key = `${node.shader} ${nodeName(node)}`;
    const kind = kinds.get(key) ?? { first: node, count: 0, ns: 0 };
    kind.count++;
    kind.ns += (node.end_ns ?? 0) - (node.start_ns ?? 0);
    kinds.set(key, kind);
  }
  const rows = [...kinds.values()]
    .sort((a, b) => b.ns - a.ns || b.count - a.count)
    .slice(0, 2 * LISTED)
    .map(({ first, count, ns }) =>
      h(
        "div",
        "item",
        swatch(nodeColor(first)),
        h("span", "title", link(`${base}/${first.id}`, nodeName(first))),
        ns > 0 && h("span", "number", formatTime(ns)),
        h("span", "count", `${formatCount(count)}×`),
      ),
    );
  return panelList("Commands", rows, kinds.size);
}

/** What the panel shows while nothing is selected. @param {GraphRelations} relations @param {string} base */
export function inspectGraph({ graph }, base) {
  const levels = graph.nodes.reduce((most, node) => Math.max(most, node.level + 1), 0);
  const unordered = graph.edges.filter((edge) => !edge.ordered);
  const races = unordered
    .slice(0, LISTED)
    .map(({ kind, from, to }) =>
      h(
        "div",
        "item",
        badge(kind, "bad"),
        h(
          "span",
          "title",
          nodeLink(graph.nodes[from], base),
          " → ",
          nodeLink(graph.nodes[to], base),
        ),
      ),
    );
  return [
    h("div", "eyebrow", "This graph"),
    h("h3", "", `${plural(graph.nodes.length, "command")} in ${plural(levels, "level")}`),
    h(
      "p",
      "muted",
      "Commands of one level could run together. Select one to see its accesses and what it could overlap with.",
    ),
    facts([
      ["Submitted", `${formatCount(graph.count ?? 1)}×`],
      ["Dependencies", formatCount(graph.edges.length)],
      ["Barriers", formatCount(graph.barriers?.length ?? 0)],
      ["In submissions", formatTime(graph.estimate?.measured_ns)],
      ["Critical path", formatTime(graph.critical_path_ns)],
    ]),
    panelList("Not ordered", races, unordered.length),
    colorKey(graph, base),
  ];
}
