// The frame of the page: tabs, the address, the theme and the keys.
import { barriersView } from "./barriers.js";
import { findings, isRace, pipelines, report, toneOf } from "./data.js";
import { badge, byId, fill, link } from "./dom.js";
import { findingsView } from "./findings.js";
import { formatCount } from "./format.js";
import { graphView } from "./graph_view.js";
import { hostView } from "./host_view.js";
import { overviewView } from "./overview.js";
import { pipelinesView } from "./pipelines.js";
import { runView } from "./run.js";
import { Search } from "./search.js";
import { timelineView } from "./timeline_view.js";

/** @type {{ name: string, title: string, make: () => View, mark?: Child, view?: View }[]} */
const TABS = [
  { name: "overview", title: "Overview", make: overviewView },
  {
    name: "findings",
    title: "Findings",
    make: findingsView,
    mark:
      findings.length > 0 &&
      badge(formatCount(findings.filter(isRace).length || findings.length), toneOf(findings[0])),
  },
  { name: "graph", title: "Graph", make: graphView },
  { name: "timeline", title: "Timeline", make: timelineView },
  { name: "host", title: "Host", make: hostView },
  { name: "barriers", title: "Barriers", make: barriersView },
  {
    name: "pipelines",
    title: "Pipelines",
    make: pipelinesView,
    mark: pipelines.length > 0 && badge(formatCount(pipelines.length)),
  },
  { name: "run", title: "Run", make: runView },
];
const tabLinks = TABS.map(({ name, title, mark }) => link(name, title, mark));
const keyHelp = /** @type {HTMLDialogElement} */ (byId("keys"));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @type {View | undefined} */
let activeView;
const search = new Search(() => activeView?.redraw?.());

/** An address is a tab's name and numbers, as in #graph/0/12. */
function followAddress() {
  const [name, ...place] = location.hash.slice(1).split("/");
  const tab = TABS.find((each) => each.name === name) ?? TABS[0];
  tabLinks.forEach((each, index) => (each.ariaCurrent = TABS[index] === tab ? "page" : null));
  tab.view ??= tab.make();
  if (activeView !== tab.view) {
    activeView = tab.view;
    activeView.element.tabIndex = -1;
    fill(byId("view"), activeView.element);
    activeView.element.focus();
  }
  activeView.show?.(place.map(Number));
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  activeView?.redraw?.();
}

function toggleTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
}

const GLOBAL_KEYS = new Map([
  ["/", () => search.input.focus()],
  ["n", () => search.open(search.current + 1)],
  ["p", () => search.open(search.current - 1)],
  ["t", toggleTheme],
  ["?", () => keyHelp.showModal()],
]);
TABS.forEach(({ name }, index) => GLOBAL_KEYS.set(String(index + 1), () => (location.hash = name)));

/** @param {KeyboardEvent} event */
function onKey(event) {
  const isTyping = event.target === search.input || event.target instanceof HTMLSelectElement;
  if (isTyping || keyHelp.open || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = GLOBAL_KEYS.get(event.key);
  action?.();
  if (action || activeView?.key?.(event)) event.preventDefault();
}

document.title = `${report.program ?? "Report"} · vkdeps`;
fill(byId("program"), report.program);
fill(byId("device"), [...new Set(report.devices?.map(({ name }) => name))].join(", "));
fill(byId("tabs"), tabLinks);
byId("theme").addEventListener("click", toggleTheme);
byId("help").addEventListener("click", () => keyHelp.showModal());
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
addEventListener("hashchange", followAddress);
addEventListener("keydown", onKey);
setTheme(prefersDark.matches);
followAddress();
