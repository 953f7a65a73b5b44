// Pieces that several views show.
import { findings, graphs, isRace, stakeOf, toneOf } from "./data.js";
import { badge, emptyNote, h, link } from "./dom.js";
import { formatCount, formatTime, framePlace, frameTitle, plural, sentence } from "./format.js";

/** @param {Frame[] | undefined} frames @param {number} [depth] */
export function callStack(frames, depth = Infinity) {
  if (!frames?.length) return undefined;
  const lines = frames
    .slice(0, depth)
    .map((frame) =>
      h(
        "li",
        { title: [frame.file ?? frame.module, frame.function].filter(Boolean).join("\n") },
        h("span", "place", frameTitle(frame)),
        " ",
        h("span", "muted", frame.file ? frame.function : frame.function && framePlace(frame)),
      ),
    );
  return h("ol", "stack", lines);
}

/** Without what the badge and the place beside it say. @param {Finding} finding */
export function findingTitle(finding) {
  const title = (finding.title ?? finding.kind)
    .replace(/^advice: /, "")
    .replace(/^(?:certain|possible) race \(\w+, ([^)]*)\)/, "$1");
  const frame = finding.site?.[0];
  if (!frame) return sentence(title);
  const place = frame.file ? `${frame.file}:${frame.line}` : framePlace(frame);
  const isCalled = title.includes(", called from ");
  return sentence(
    title
      .replace(` at ${place} (${frame.function})`, () =>
        isCalled || !frame.file ? ` in ${frame.function}` : "",
      )
      .replace(` at ${place}`, ""),
  );
}

/** The badge, title and figures of a finding. @param {Finding} finding */
export function findingLine(finding) {
  const frame = (finding.second?.site ?? finding.site)?.[0];
  const title = findingTitle(finding);
  const stake = stakeOf(finding);
  return [
    badge(
      isRace(finding)
        ? `${sentence(finding.certainty ?? "")} race`
        : sentence(finding.kind.replaceAll("_", " ")),
      toneOf(finding),
    ),
    h("span", "title", title),
    frame && !title.includes(frameTitle(frame)) && h("span", "place muted", frameTitle(frame)),
    !!stake &&
      h("span", { class: "stake", title: "Estimated time at stake" }, `≈ ${formatTime(stake)}`),
    h("span", { class: "count", title: "Occurrences" }, `${formatCount(finding.count)}×`),
  ];
}

/** @param {Finding[]} list @param {number} limit */
export function findingLinks(list, limit) {
  const rows = list
    .slice(0, limit)
    .map((each) => link(`findings/${findings.indexOf(each)}`, findingLine(each)));
  if (list.length > limit) {
    const next = findings.indexOf(list[limit]);
    rows.push(
      link(`findings/${next}`, h("span", "muted", `${formatCount(list.length - limit)} more`)),
    );
  }
  return h("div", "card rows", rows);
}

/** @param {string} view Its name in the address. */
export function graphPicker(view) {
  const options = graphs.map((graph, index) => {
    const numbers = (graph.submissions ?? []).map(({ number }) => number);
    const range =
      numbers.length > 1
        ? `Submissions ${numbers[0]}–${numbers.at(-1)}`
        : `Submission ${numbers[0] ?? index}`;
    const repeats = (graph.count ?? 1) > 1 ? `, run ${formatCount(graph.count)} times` : "";
    const race = graph.edges.some((edge) => !edge.ordered) ? ", has a race" : "";
    return h("option", "", `${range}: ${plural(graph.nodes.length, "command")}${repeats}${race}`);
  });
  const picker = h("select", { "aria-label": "Graph" }, options);
  picker.addEventListener("change", () => (location.hash = `${view}/${picker.selectedIndex}`));
  return picker;
}

/** @param {...(Child | Child[])} children @returns {View} */
export function pageView(...children) {
  return { element: h("div", "page", h("div", "column", ...children)) };
}

export function noGraphNote() {
  return emptyNote(
    "This report has no graph. Graphs are added when the process ends normally, and hold the commands ",
    "in the capture window, up to VKDEPS_GRAPH_NODES.",
  );
}
