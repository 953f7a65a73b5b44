// The timeline's tab: one graph as run beside how it could run.
import { graphs, mainGraph, report } from "./data.js";
import { fill, h, link } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { legendKey, pickNode } from "./graph_view.js";
import { inspect, inspectGraph } from "./inspector.js";
import { LaneScene } from "./lanes.js";
import { graphPicker, noGraphNote, pageView } from "./parts.js";
import { Relations } from "./relations.js";
import { Surface } from "./surface.js";
import { graphTracks, isTimed } from "./tracks.js";

/** @param {number} index */
function timelineOf(index) {
  const relations = new Relations(graphs[index]);
  const base = `timeline/${index}`;
  const tick = isTimed(relations.graph) ? formatTime : formatCount;
  return {
    index,
    relations,
    base,
    scene: new LaneScene(graphTracks(relations), tick, (node) => pickNode(base, node?.id)),
  };
}

/** @param {Graph} graph */
function timingNote(graph) {
  if (!isTimed(graph))
    return ["Order only: each command takes one step. ", link("run", "Measure it")];
  const caveat = report.timing?.changes_schedule ? ", which changes the schedule. " : ". ";
  return [`Timed by “${report.timing?.method}”${caveat}`, link("run", "How")];
}

/** @returns {View} */
export function timelineView() {
  if (!graphs.length) return pageView(noGraphNote());
  let shown = timelineOf(mainGraph);
  const surface = new Surface("The commands along time. Left and right select one.", shown.scene);
  const picker = graphPicker("timeline");
  const note = h("span", "muted");
  const panel = h("aside", { "aria-live": "polite" });
  return {
    element: h(
      "div",
      "workspace",
      h(
        "div",
        "stage",
        h(
          "div",
          "toolbar",
          picker,
          h(
            "span",
            "legend",
            legendKey("mark", "Barrier"),
            legendKey("mark removable", "Removable"),
            note,
          ),
        ),
        surface.element,
      ),
      panel,
    ),
    redraw: () => surface.redraw(),
    show([index = shown.index, id]) {
      if (index !== shown.index && graphs[index]) shown = timelineOf(index);
      const { relations, base, scene } = shown;
      const node = relations.graph.nodes[id];
      surface.scene = scene;
      picker.selectedIndex = shown.index;
      scene.select(node);
      fill(note, timingNote(relations.graph));
      fill(panel, node ? inspect(relations, node, base) : inspectGraph(relations, base));
      surface.redraw();
    },
    key(event) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const next = step && (shown.scene.selected?.id ?? -step) + step;
      if (next !== undefined)
        pickNode(shown.base, Math.max(0, Math.min(next, shown.relations.graph.nodes.length - 1)));
      else if (event.key === "Escape") pickNode(shown.base, undefined);
      else return surface.key(event);
      return true;
    },
  };
}
