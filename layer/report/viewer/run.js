// How the run was made and measured.
import { audit, report } from "./data.js";
import { codeBlock, facts, h, section } from "./dom.js";
import { formatCount, formatTime, sentence } from "./format.js";
import { pageView } from "./parts.js";

const METHODS = new Map([
  [
    "host",
    "From each submission until the host saw it finish. Nothing was added to the work, and single dispatches have no times.",
  ],
  [
    "clock",
    "Each shader read the device's clock. Dispatches overlap as they do without the layer.",
  ],
  [
    "barriers",
    "Timestamps at the barriers that were there. Dispatches between two barriers share one time.",
  ],
  [
    "isolated",
    "Each dispatch ran alone between barriers. That gives its own cost, but hides overlap and races.",
  ],
]);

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
    Object.entries(members).map(([key, value]) => [memberTitle(key), anyValue(key, value)]),
  );
}

/** @param {string} title @param {...Child} children */
function runCard(title, ...children) {
  return section(title, "", h("div", "card padded", ...children));
}

export function runView() {
  const timing = report.timing ?? { method: String(report.settings?.timing ?? "host") };
  const devices = (report.devices ?? []).map((device) =>
    h(
      "div",
      "",
      `${device.name}, Vulkan ${device.api_version}`,
      device.software &&
        h(
          "div",
          "muted",
          "A software driver: races do not show in its results, and its times say little about a GPU.",
        ),
    ),
  );
  const others = Object.entries(report).filter(
    ([key, value]) => typeof value === "object" && !SHOWN_ELSEWHERE.has(key),
  );
  return pageView(
    runCard(
      "How the timing was measured",
      h("p", "", METHODS.get(timing.method)),
      anyFacts(timing),
      audit.estimate?.basis && h("p", "muted", sentence(audit.estimate.basis)),
      timing.method === "host" && h("p", "", "To time each dispatch, run again with:"),
      timing.method === "host" && codeBlock("VKDEPS_TIMING=clock"),
    ),
    runCard(
      "The run",
      facts([
        ["Program", `${report.program}, process ${report.pid}`],
        ["Devices", h("div", "", devices)],
        ["Graphs and audit", sentence(audit.coverage?.message ?? "")],
        ["vkdeps", report.version],
      ]),
    ),
    runCard("Totals", anyFacts(report.totals)),
    others.map(([key, value]) => runCard(memberTitle(key), anyValue(key, value))),
    runCard("Settings", anyFacts(report.settings ?? {})),
  );
}
