// The first page: the verdict, what it does not cover, and where to go next.
import { audit, findings, graphs, isRace, mainGraph, notChecked, report, toneOf } from "./data.js";
import { h, link, meter, section } from "./dom.js";
import { formatCount, formatGain, plural, sentence, shaderName } from "./format.js";
import { callStack, findingLinks, pageView } from "./parts.js";

/** @returns {[tone: string, headline: string, detail: string]} */
function verdict() {
  const certain = findings.filter((each) => toneOf(each) === "bad").length;
  const possible = findings.filter((each) => toneOf(each) === "warn").length;
  if (certain) {
    const more = possible ? ` and ${plural(possible, "possible one")}` : "";
    return [
      "bad",
      plural(certain, "certain race") + more,
      "Commands touch the same memory, one writes it, and nothing orders them.",
    ];
  }
  if (possible) {
    return [
      "warn",
      plural(possible, "possible race"),
      "Nothing orders the commands, and a common byte could not be ruled out.",
    ];
  }
  if (report.complete === false) {
    return [
      "warn",
      "No race found before the report was cut short",
      "Later work may not have been checked.",
    ];
  }
  if (notChecked.length || report.totals.suppressed_findings) {
    return [
      "warn",
      "No race found in what was checked",
      "Part of the run is not covered: see below.",
    ];
  }
  const { dispatches = 0, submissions = 0 } = report.totals;
  return [
    "good",
    "No race found",
    `Checked ${plural(dispatches, "dispatch", "dispatches")} in ${plural(submissions, "submission")}.`,
  ];
}

function verdictBanner() {
  const [tone, headline, detail] = verdict();
  const mode = report.settings?.mode;
  return h(
    "div",
    { class: `verdict ${tone}`, id: "verdict" },
    h("span", { class: "sign", "aria-hidden": "true" }, tone === "good" ? "✓" : "!"),
    h(
      "div",
      "",
      h("h1", "", headline),
      h(
        "p",
        "",
        detail,
        typeof mode === "string" &&
          mode !== "report" &&
          ` This run was in ${mode} mode, which changes the barriers; findings describe the application's own.`,
      ),
    ),
  );
}

function figures() {
  const { totals } = report;
  /** @type {[string, number | undefined, string][]} */
  const all = [
    ["Dispatches", totals.dispatches, "graph"],
    ["Submissions", totals.submissions, "timeline"],
    ["Pipelines", report.pipelines?.length, "pipelines"],
    ["Barriers audited", audit.barriers?.audited, "barriers"],
    ["Removable barriers", totals.removable_barriers, "barriers"],
    ["Inserted barriers", totals.inserted_barriers || undefined, "barriers"],
  ];
  const tiles = all
    .filter(([, value]) => value !== undefined)
    .map(([name, value, address]) =>
      link(address, h("span", "muted", name), h("strong", "", formatCount(value))),
    );
  return h("div", "card figures", tiles);
}

/** @param {string} count @param {string} text @param {Side} [first] */
function gapRow(count, text, first) {
  return h(
    "div",
    "",
    h(
      "span",
      "title",
      sentence(text),
      first &&
        h(
          "div",
          "muted",
          [first.command, first.label, shaderName(first.shader)].filter(Boolean).join(" · "),
        ),
      callStack(first?.site, 1),
    ),
    h("span", "count", count),
  );
}

function gaps() {
  const rows = notChecked.map((item) =>
    gapRow(`${formatCount(item.count)}×`, item.message, item.first),
  );
  const { suppressed_findings: suppressed, occurrences_left_out: leftOut } = report.totals;
  if (report.complete === false) {
    rows.unshift(
      gapRow(
        "",
        "The process was still running, or had died: counts may be too low, and there are no graphs",
      ),
    );
  }
  if (suppressed)
    rows.push(
      gapRow(
        `${formatCount(suppressed)}×`,
        "Findings that VKDEPS_SUPPRESS keeps out of this report",
      ),
    );
  if (leftOut)
    rows.push(
      gapRow(`${formatCount(leftOut)}×`, "Occurrences of causes for which the report had no room"),
    );
  if (!rows.length)
    return section(
      "Not checked",
      "The accesses of every command were worked out." +
        (report.settings?.access === "observed"
          ? ""
          : " Writes by the host to data in flight are checked only with VKDEPS_ACCESS=observed."),
    );
  return section("Not checked", "", h("div", { class: "card rows", id: "not-checked" }, rows));
}

function parallelism() {
  const graph = graphs[mainGraph];
  if (!graph?.positions?.now) return undefined;
  const { now, without_removable: without, fewest, reordered } = graph.positions;
  // With a race the graph needs more barriers than it has, which the findings say better.
  if ((fewest ?? 0) > now || Math.min(without, reordered ?? now) === now) return undefined;
  /** @type {[string, number | undefined][]} */
  const steps = [
    ["As recorded", now],
    ["Without the removable ones", without],
    ["Placed as well as this order allows", fewest],
    ["With the work reordered by level", reordered],
  ];
  const most = Math.max(...steps.map(([, value]) => value ?? 0));
  const rows = steps.flatMap(([name, value], index) =>
    value === undefined
      ? []
      : [h("span", "", name), meter(value / most, formatCount(value), index ? "accent" : "other")],
  );
  const gain = audit.estimate?.gain;
  return section(
    "Barrier positions",
    h(
      "span",
      "",
      "Where the device drains, in ",
      link(`graph/${mainGraph}`, `the main graph of ${plural(graph.nodes.length, "command")}`),
      ". ",
      !!gain?.estimated_ns &&
        `Dropping the removable barriers would save the run about ${formatGain(gain)}.`,
    ),
    h("div", "card bars", rows),
  );
}

export function overviewView() {
  const races = findings.filter(isRace);
  const advice = findings.filter((each) => !isRace(each));
  return pageView(
    verdictBanner(),
    figures(),
    races.length > 0 && section("Races", "", findingLinks(races, 5)),
    gaps(),
    advice.length > 0 && section("Advice", "", findingLinks(advice, 6)),
    parallelism(),
  );
}
