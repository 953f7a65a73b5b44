// What fix and relax modes did: the barriers that they inserted, and the races that they left.
import { report } from "./data.js";
import { h, section, table } from "./dom.js";
import { formatCount, sentence, shaderName } from "./format.js";
import { callStack } from "./parts.js";

/** @param {string} title @param {string} note @param {Insertion[]} [rows] */
function insertionSection(title, note, rows = []) {
  return (
    rows.length > 0 &&
    section(
      title,
      note,
      table(rows, [
        {
          title: "Command",
          cell: ({ command }) => shaderName(command?.shader) || command?.command,
        },
        { title: "Call", cell: ({ command }) => callStack(command?.site, 2) },
        {
          title: "Why",
          cell: ({ message, code }) =>
            h(
              "div",
              "",
              sentence(message),
              code && h("details", "", h("summary", "", "Code"), h("pre", "message", code)),
            ),
        },
        { title: "Times", value: (row) => row.count, cell: (row) => formatCount(row.count) },
      ]),
    )
  );
}

export function steeringSections() {
  const { insertions, not_cured: notCured } = report.steering ?? {};
  return [
    insertionSection("Races that no barrier has cured", "These ran unordered.", notCured),
    insertionSection("Inserted barriers", "By the command that needed them.", insertions),
  ].filter(Boolean);
}
