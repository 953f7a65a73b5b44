// The audit: what became of each barrier, and which call sites cost the most.
import { at, audit, graphs } from "./data.js";
import { badge, emptyNote, h, link, meter, section, swatch, table } from "./dom.js";
import { formatCount, formatGain, formatTime, sentence } from "./format.js";
import { callStack, pageView } from "./parts.js";
import { steeringSections } from "./steering.js";

/** @type {Map<string, [color: string, meaning: string]>} */
const VERDICTS = new Map([
  ["removable", ["warn", "All of these can be dropped together"]],
  ["needed", ["good", "Orders a dependency, alone or in a chain"]],
  ["pinned", ["info", "Has a layout transition, a host stage or another job"]],
  ["race", ["bad", "Lies between the two commands of a race"]],
  ["unresolved", ["reuse", "Work with unknown accesses may need it"]],
  ["unseen", ["other", "Work that was not captured may need it"]],
]);

/** @param {Record<string, number>} counts */
function verdictChart(counts) {
  const present = [...VERDICTS].filter(([name]) => counts[name]);
  return h(
    "div",
    "card verdicts",
    h(
      "div",
      "stacked",
      present.map(([name, [color]]) =>
        h("i", { style: `flex: ${counts[name]}; background: var(--${color})` }),
      ),
    ),
    present.map(([name, [color, meaning]]) =>
      h(
        "div",
        "item",
        swatch(color),
        h("strong", "", `${formatCount(counts[name])} ${name}`),
        h("span", "muted", meaning),
      ),
    ),
  );
}

/** @param {Cost[]} costs */
function costTable(costs) {
  const most = Math.max(1, ...costs.map((cost) => cost.positions));
  return table(costs, [
    { title: "Call", cell: (cost) => callStack(at(audit.sites, cost.site), 3) },
    {
      title: "Removable",
      value: (cost) => cost.removable,
      cell: (cost) => `${formatCount(cost.removable)} of ${formatCount(cost.barriers)}`,
    },
    {
      title: "Drains saved in the run",
      value: (cost) => cost.positions,
      cell: (cost) => meter(cost.positions / most, formatCount(cost.positions), "warn"),
    },
    {
      title: "Measured idle",
      value: (cost) => cost.measured_idle_ns,
      cell: (cost) => formatTime(cost.measured_idle_ns),
    },
    {
      title: "Estimated gain",
      value: (cost) => cost.gain?.estimated_ns,
      cell: (cost) => formatGain(cost.gain),
    },
  ]);
}

/** The graphs' barriers, joined by call site, masks and verdict. */
function barrierGroups() {
  /** @type {Map<string, { first: Barrier, address: string, runs: number, idle?: number }>} */
  const groups = new Map();
  for (const [index, graph] of graphs.entries()) {
    for (const barrier of graph.barriers ?? []) {
      const key = `${barrier.site} ${barrier.masks} ${barrier.verdict}`;
      const address = `graph/${index}/${Math.min(barrier.before, graph.nodes.length - 1)}`;
      const group = groups.get(key) ?? { first: barrier, address, runs: 0 };
      group.runs += graph.count ?? 1;
      if (barrier.measured_idle_ns)
        group.idle = (group.idle ?? 0) + barrier.measured_idle_ns * (graph.count ?? 1);
      groups.set(key, group);
    }
  }
  return [...groups.values()].sort((a, b) => (b.idle ?? 0) - (a.idle ?? 0) || b.runs - a.runs);
}

/** @param {Masks | undefined} masks */
function maskLines(masks) {
  /** @param {string} name */
  const short = (name) =>
    (masks?.[name] ?? "").replace(/VK_(PIPELINE_STAGE|ACCESS)_(2_)?|_BIT\w*/g, "").toLowerCase() ||
    "none";
  return h(
    "div",
    "masks",
    ["src", "dst"].map((side) =>
      h(
        "div",
        "",
        h("span", "muted", `${side} `),
        short(`${side}StageMask`),
        h("span", "muted", ` / ${short(`${side}AccessMask`)}`),
      ),
    ),
  );
}

export function barriersView() {
  const coverage = sentence(audit.coverage?.message ?? "");
  if (!audit.barriers?.audited)
    return pageView(steeringSections(), emptyNote("No recorded barrier was audited. ", coverage));
  const { costs = [], estimate } = audit;
  const gain =
    estimate?.gain &&
    (estimate.gain.high_ns
      ? ` Dropping them all would save about ${formatGain(estimate.gain)} of ${formatTime(estimate.measured_ns)} measured.`
      : " No gain was found in the timed work.");
  return pageView(
    steeringSections(),
    section("Recorded barriers", coverage, verdictChart(audit.barriers)),
    costs.length > 0 &&
      section(
        "Removable barriers by cost",
        `Barriers with no work between them drain the device once.${gain ?? " Run with VKDEPS_TIMING=clock to price them."}`,
        costTable(costs),
      ),
    section(
      "All barriers in the graphs",
      "",
      table(barrierGroups(), [
        {
          title: "Verdict",
          cell: ({ first }) => badge(sentence(first.verdict), VERDICTS.get(first.verdict)?.[0]),
        },
        { title: "Call", cell: ({ first }) => callStack(at(audit.sites, first.site), 2) },
        {
          title: "Stages / accesses",
          cell: ({ first }) => maskLines(at(audit.masks, first.masks)),
        },
        {
          title: "Executions",
          value: (group) => group.runs,
          cell: (group) => link(group.address, formatCount(group.runs)),
        },
        {
          title: "Measured idle",
          value: (group) => group.idle,
          cell: (group) => formatTime(group.idle),
        },
      ]),
    ),
  );
}
