// What the timelines show: a graph as it ran and as it could run, and the host beside the queues.
import { nodeColor } from "./data.js";
import { formatShare, formatTime, framePlace, plural } from "./format.js";
import { nodeName } from "./names.js";

/** @typedef {import("./lanes.js").Track} LaneTrack */
/** @typedef {import("./relations.js").Relations} TrackRelations */

/** @param {Graph} graph */
export function isTimed(graph) {
  return graph.nodes.some((node) => node.end_ns !== undefined);
}

/**
 * Without times, every command takes one step, and starts when what it must follow has ended.
 * @param {TrackRelations} relations @param {boolean} isRelaxed
 */
function stepsOf(relations, isRelaxed) {
  const { nodes, barriers = [] } = relations.graph;
  const fenced = new Set(
    barriers
      .filter((each) => !isRelaxed || each.verdict !== "removable")
      .map((each) => each.before),
  );
  const steps = new Uint32Array(nodes.length);
  /** By queue, then id: when all of the queue's work below that id has ended. @type {Uint32Array[]} */
  const ends = [];
  let lastFence = 0;
  for (const node of nodes) {
    const queue = relations.queueOf(node);
    ends[queue] ??= new Uint32Array(nodes.length + 1);
    if (fenced.has(node.id)) lastFence = node.id;
    const from = (isRelaxed ? node.relaxed_from : undefined) ?? node.free_from ?? lastFence;
    steps[node.id] = relations.incoming[node.id].reduce(
      (step, edge) => (edge.ordered ? Math.max(step, steps[edge.from] + 1) : step),
      ends[queue][from],
    );
    ends.forEach(
      (each, index) =>
        (each[node.id + 1] = Math.max(each[node.id], index === queue ? steps[node.id] + 1 : 0)),
    );
  }
  return steps;
}

/** @param {TrackRelations} relations @returns {[string, (node: GraphNode) => Span | undefined][]} */
function schedules(relations) {
  if (isTimed(relations.graph)) {
    // A graph's times start with its first submission, which may be long before any work.
    const origin = relations.graph.nodes.reduce(
      (least, node) =>
        Math.min(
          least,
          node.start_ns ?? least,
          node.relaxed?.[0] ?? least,
          node.reordered?.[0] ?? least,
        ),
      Infinity,
    );
    /** @param {Span | undefined} span @returns {Span | undefined} */
    const shift = (span) => span && [span[0] - origin, span[1] - origin];
    return [
      [
        "As run",
        (node) =>
          node.end_ns === undefined ? undefined : shift([node.start_ns ?? 0, node.end_ns]),
      ],
      ["Without the removable barriers", (node) => shift(node.relaxed)],
      ["Reordered by level", (node) => shift(node.reordered)],
    ];
  }
  const [recorded, relaxed] = [stepsOf(relations, false), stepsOf(relations, true)];
  return [
    ["As recorded", ({ id }) => [recorded[id], recorded[id] + 1]],
    ["Without the removable barriers", ({ id }) => [relaxed[id], relaxed[id] + 1]],
    ["Reordered by level", ({ level }) => [level, level + 1]],
  ];
}

/**
 * A mark where the work ahead of each barrier ends. Reordering would place barriers anew.
 * @param {Graph} graph @param {number} schedule @param {(node: GraphNode) => Span | undefined} spanOf
 */
function barrierMarks({ nodes, barriers = [] }, schedule, spanOf) {
  const kept = [barriers, barriers.filter((each) => each.verdict !== "removable"), []][schedule];
  let [passed, end] = [0, 0];
  return kept.map(({ before, verdict }) => {
    for (; passed < before; passed++) end = Math.max(end, spanOf(nodes[passed])?.[1] ?? 0);
    return { at: end, color: verdict === "removable" ? "warn" : "faint" };
  });
}

/** @param {TrackRelations} relations @returns {LaneTrack[]} */
export function graphTracks(relations) {
  const timed = isTimed(relations.graph);
  let actual = 0;
  const tracks = schedules(relations).map(([title, spanOf], index) => {
    const bars = relations.graph.nodes.flatMap((node) => {
      const span = spanOf(node);
      if (!span) return [];
      const isRacing = relations.racing.has(node.id);
      return [
        {
          start: span[0],
          end: span[1],
          color: isRacing ? "race-bar" : nodeColor(node),
          isNotable: isRacing,
          name: nodeName(node),
          node,
          detail: timed ? formatTime(span[1] - span[0]) : "",
        },
      ];
    });
    const end = bars.reduce((most, bar) => Math.max(most, bar.end), 0);
    actual ||= end;
    const length = timed
      ? `${index ? "estimated" : "measured"}: ${formatTime(end)}`
      : plural(end, "step");
    return {
      title,
      bars,
      marks: barrierMarks(relations.graph, index, spanOf),
      note: end < actual ? `${length}, ${formatShare(1 - end / actual)} less` : length,
    };
  });
  return tracks.filter(({ bars }) => bars.length);
}

/** @param {HostTimeline} timeline @param {string} prefix @returns {LaneTrack[]} */
export function hostTracks({ submissions, waits, wait_sites: sites }, prefix) {
  const queues = [...new Set(submissions.map(({ queue }) => queue))].sort((a, b) => a - b);
  const tracks = queues.map((queue) => ({
    title: `${prefix}Queue ${queue}`,
    note: "from submission until the host saw it finish",
    bars: submissions
      .filter((each) => each.queue === queue)
      .map((each) => ({
        start: each.submit_ns,
        end: each.seen_ns ?? each.submit_ns,
        color: each.dispatches ? "series0" : "other",
        name: `Submission ${each.number}`,
        detail:
          `${plural(each.dispatches, "dispatch", "dispatches")}, ` +
          (each.seen_ns === undefined
            ? "never seen to finish"
            : formatTime(each.seen_ns - each.submit_ns)),
      })),
  }));
  const bars = waits.map((wait) => {
    const { command, site } = sites[wait.site];
    const place = site?.length ? ` at ${framePlace(site[0])}` : "";
    return {
      start: wait.begin_ns,
      end: wait.end_ns,
      color: wait.stall ? "series2" : "other",
      isNotable: wait.stall,
      name: command,
      detail: `${formatTime(wait.end_ns - wait.begin_ns)}${place}${wait.stall ? "\nIt left the device idle" : ""}`,
    };
  });
  return [
    ...tracks,
    { title: `${prefix}Host`, note: "waits; those in amber left the device idle", bars },
  ];
}
