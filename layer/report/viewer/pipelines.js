// Each compute shader: its shape, how much of the device it uses, and the advice on it.
import { findings, pipelines } from "./data.js";
import { badge, emptyNote, facts, h, link, meter, section, table } from "./dom.js";
import {
  formatBytes,
  formatCount,
  formatShare,
  formatSize,
  formatTime,
  sentence,
  shaderName,
} from "./format.js";
import { dispatchersOf } from "./names.js";
import { findingTitle, pageView } from "./parts.js";

/** @param {Pipeline} pipeline */
function nameCell(pipeline) {
  const { occupancy, statistics = [] } = pipeline;
  const advice = findings.flatMap((finding, index) =>
    finding.shader?.hash === pipeline.hash &&
    finding.shader?.name === pipeline.name &&
    finding.device === pipeline.device
      ? [
          h(
            "div",
            "advice",
            link(`findings/${index}`, badge("Advice", "info"), " ", findingTitle(finding)),
          ),
        ]
      : [],
  );
  return h(
    "div",
    "",
    h(
      "details",
      "",
      h(
        "summary",
        "",
        shaderName(pipeline),
        !pipeline.name && h("span", "muted", ` ${dispatchersOf(pipeline).slice(0, 2).join(", ")}`),
      ),
      facts([
        ["Hash", h("code", "", pipeline.hash)],
        ["Subgroup size", pipeline.subgroup_size],
        ["Groups per core", occupancy && `at most ${occupancy.groups_per_core}`],
        ["Groups to fill the device", formatCount(pipeline.groups_to_fill)],
        ...statistics.map(({ name, value }) => /** @type {[string, Child]} */ ([name, value])),
      ]),
    ),
    advice,
  );
}

/** @param {Pipeline} pipeline */
function fillCell({ mean_fill: filled }) {
  if (filled === undefined) return "";
  return meter(filled, filled > 1.5 ? `${formatCount(filled)}×` : formatShare(filled), "good");
}

/** @returns {View} */
export function pipelinesView() {
  if (!pipelines.length)
    return pageView(emptyNote("This report has no dispatched compute shader with SPIR-V."));
  const total = pipelines.reduce((sum, each) => sum + (each.time_ns ?? 0), 0) || 1;
  const cells = new Map(pipelines.map((each) => [each, nameCell(each)]));
  const list = table(pipelines, [
    { title: "Shader", cell: (each) => cells.get(each) },
    {
      title: "Time",
      value: (each) => each.time_ns,
      cell: (each) => each.time_ns && meter(each.time_ns / total, formatTime(each.time_ns)),
    },
    {
      title: "Dispatches",
      value: (each) => each.dispatches,
      cell: (each) => formatCount(each.dispatches),
    },
    {
      title: "Workgroup",
      value: (each) => each.workgroup_size?.reduce((a, b) => a * b),
      cell: (each) => formatSize(each.workgroup_size),
    },
    {
      title: "Mean groups",
      value: (each) => each.mean_groups,
      cell: (each) => formatCount(each.mean_groups),
    },
    {
      title: "Shared",
      value: (each) => each.shared_bytes,
      cell: (each) => each.shared_bytes > 0 && formatBytes(each.shared_bytes),
    },
    { title: "Registers", value: (each) => each.registers, cell: (each) => each.registers },
    { title: "Spills", value: (each) => each.spills, cell: (each) => each.spills },
    {
      title: "Occupancy",
      value: (each) => each.occupancy?.share,
      cell: ({ occupancy }) =>
        occupancy &&
        h(
          "span",
          "",
          `≤ ${formatShare(occupancy.share)}`,
          h("div", "muted small", occupancy.limit),
        ),
    },
    { title: "Fills the device", value: (each) => each.mean_fill, cell: fillCell },
  ]);
  const unknown = [...new Set(pipelines.flatMap((each) => each.unknown ?? []))];
  return {
    ...pageView(
      section(
        "Pipelines",
        "Those with the same SPIR-V, specialization and name count as one.",
        list,
      ),
      unknown.length > 0 &&
        section(
          "Figures that are missing",
          "",
          h(
            "div",
            "card rows",
            unknown.map((text) => h("div", "", sentence(text))),
          ),
        ),
    ),
    show([index]) {
      const details = cells.get(pipelines[index])?.querySelector("details");
      if (details) details.open = true;
      details?.querySelector("summary")?.focus();
    },
  };
}
