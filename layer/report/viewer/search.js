// One search over findings, pipelines and commands. The drawings fade what it does not match.
import { at, audit, findings, graphs, pipelines } from "./data.js";
import { byId, fill, h, link } from "./dom.js";
import { formatCount, framePlace, resourceName, shaderName } from "./format.js";
import { nodeName } from "./names.js";
import { findingTitle } from "./parts.js";

const RESULTS_LISTED = 40;

/** @typedef {{ kind: string, name: string, text: string, address: string, node?: GraphNode }} Entry */

/** @type {Entry[] | undefined} */
let entries;
/** @type {Set<GraphNode | undefined> | undefined} */
let matchingNodes;

/** Undefined while nothing is searched for. @param {GraphNode} node */
export function matchesSearch(node) {
  return matchingNodes?.has(node);
}

/** @param {GraphNode} node */
function nodeWords(node) {
  return [
    `#${node.id}`,
    at(audit.texts, node.command),
    at(audit.texts, node.label),
    at(audit.shaders, node.shader)?.name,
    at(audit.shaders, node.shader)?.hash,
    ...(at(audit.sites, node.site) ?? []).map(
      (frame) => `${framePlace(frame)} ${frame.function ?? ""}`,
    ),
    ...(node.accesses ?? []).map(([resource]) => resourceName(at(audit.resources, resource))),
  ].join(" ");
}

/** @returns {Entry[]} */
function buildEntries() {
  /** @param {string} kind @param {string} name @param {string} more @param {string} address @param {GraphNode} [node] */
  const entry = (kind, name, more, address, node) => ({
    kind,
    name,
    text: `${name} ${more}`.toLowerCase(),
    address,
    node,
  });
  return [
    ...findings.map((each, index) =>
      entry(
        "Finding",
        findingTitle(each),
        `${each.kind} ${each.message} ${each.fingerprint}`,
        `findings/${index}`,
      ),
    ),
    ...pipelines.map((each, index) =>
      entry("Pipeline", shaderName(each), each.hash ?? "", `pipelines/${index}`),
    ),
    ...graphs.flatMap((graph, index) =>
      graph.nodes.map((node) =>
        entry(
          `#${node.id}`,
          [nodeName(node), at(audit.texts, node.label)].filter(Boolean).join(" · "),
          nodeWords(node),
          `graph/${index}/${node.id}`,
          node,
        ),
      ),
    ),
  ];
}

export class Search {
  input = /** @type {HTMLInputElement} */ (byId("search"));
  list = byId("results");
  /** @type {Entry[]} */
  results = [];
  current = 0;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    this.input.addEventListener("input", () => this.update());
    this.input.addEventListener("focus", () => this.update());
    this.input.addEventListener("blur", () => (this.list.hidden = true));
    this.input.addEventListener("keydown", (event) => this.key(event));
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  update() {
    const words = this.input.value.toLowerCase().split(/\s+/).filter(Boolean);
    this.results = words.length
      ? (entries ??= buildEntries()).filter(({ text }) =>
          words.every((word) => text.includes(word)),
        )
      : [];
    matchingNodes = words.length ? new Set(this.results.map(({ node }) => node)) : undefined;
    const rows = this.results.slice(0, RESULTS_LISTED).map(({ kind, name, address }, index) => {
      const row = link(address, h("span", "title", name), h("span", "count", kind));
      row.role = "option";
      row.addEventListener("click", (event) => {
        event.preventDefault();
        this.open(index);
      });
      return row;
    });
    const count = this.results.length;
    fill(
      this.list,
      rows,
      h(
        "p",
        "muted",
        count
          ? `${formatCount(count)} found. Afterwards, n and p step through them.`
          : "Nothing found.",
      ),
    );
    this.list.hidden = !words.length;
    this.mark(0);
    this.onChange();
  }

  /** @param {number} index */
  mark(index) {
    const rows = [...this.list.querySelectorAll("a")];
    this.current = Math.max(0, Math.min(index, rows.length - 1));
    rows.forEach((row, place) => (row.ariaSelected = String(place === this.current)));
    rows[this.current]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} index */
  open(index) {
    if (!this.results.length) return;
    this.current = (index + this.results.length) % this.results.length;
    const { address } = this.results[this.current];
    this.input.blur();
    location.hash = location.hash.startsWith("#timeline")
      ? address.replace(/^graph/, "timeline")
      : address;
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      this.mark(this.current + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Enter") {
      this.open(this.current);
    } else if (event.key === "Escape") {
      this.input.value = "";
      this.update();
      this.input.blur();
    } else {
      return;
    }
    event.preventDefault();
  }
}
