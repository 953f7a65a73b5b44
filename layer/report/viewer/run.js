// How the run was made and measured.
import { audit, report } from "./data.js";
import { facts, h, section } from "./dom.js";
import { formatCount, formatTime, sentence } from "./format.js";
import { pageView } from "./parts.js";
import { timingSection } from "./timing.js";

/** Members with a view of their own. Any other, such as a mode's section, is listed as it is. */
const SHOWN_ELSEWHERE = new Set([
  "settings",
  "devices",
  "not_checked",
  "totals",
  "findings",
  "graphs",
  "audit",
  "pipelines",
  "timelines",
  "timing",
  "insertions",
  "not_cured",
]);
const MAX_LISTED_ITEMS = 50;

/** @param {string} key @param {unknown} value @returns {Child} */
function anyValue(key, value) {
  if (typeof value === "number")
    return key.endsWith("_ns")
      ? formatTime(value)
      : Number.isInteger(value)
        ? formatCount(value)
        : value.toPrecision(3);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) {
    const rest = value.length - MAX_LISTED_ITEMS;
    return (
      value.length > 0 &&
      h(
        "div",
        "list",
        value.slice(0, MAX_LISTED_ITEMS).map((item) => h("div", "", anyValue(key, item))),
        rest > 0 && `${formatCount(rest)} more in the JSON report`,
      )
    );
  }
  return value && typeof value === "object" ? anyFacts(value) : String(value ?? "");
}

/** @param {string} key */
function memberTitle(key) {
  return sentence(key.replace(/_ns$/, "").replaceAll("_", " "));
}

/** @param {object} members */
function anyFacts(members) {
  return facts(
    Object.entries(members)
      .filter(([key]) => !SHOWN_ELSEWHERE.has(key))
      .map(([key, value]) => [memberTitle(key), anyValue(key, value)]),
  );
}

/** @param {string} title @param {...Child} children */
function runCard(title, ...children) {
  return section(title, "", h("div", "card padded", ...children));
}

export function runView() {
  const devices = (report.devices ?? []).map((device) =>
    h(
      "div",
      "",
      `${device.name}, Vulkan ${device.api_version}`,
      device.software && h("div", "muted", "A software driver: races seldom show in its results."),
    ),
  );
  const others = Object.entries(report).filter(
    ([key, value]) => typeof value === "object" && !SHOWN_ELSEWHERE.has(key),
  );
  return pageView(
    timingSection(),
    runCard(
      "The run",
      facts([
        ["Program", `${report.program}, process ${report.pid}`],
        ["Devices", h("div", "", devices)],
        ["Graphs and audit", sentence(audit.coverage?.message ?? "")],
        ["vkdeps", report.version],
      ]),
    ),
    h(
      "div",
      "sides",
      runCard("Totals", anyFacts(report.totals)),
      runCard("Settings", anyFacts(report.settings ?? {})),
      others.map(([key, value]) => runCard(memberTitle(key), anyValue(key, value))),
    ),
  );
}
