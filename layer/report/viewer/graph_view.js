// The graph's tab: a toolbar, the drawing and the side panel.
import { graphs, mainGraph } from "./data.js";
import { fill, h } from "./dom.js";
import { GraphScene } from "./graph_scene.js";
import { inspect, inspectGraph } from "./inspector.js";
import { graphPicker, noGraphNote, pageView } from "./parts.js";
import { Relations } from "./relations.js";
import { Surface } from "./surface.js";

const ARROWS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

/** Selects without adding to the browser's history. @param {string} base @param {number | undefined} id */
export function pickNode(base, id) {
  location.replace(id === undefined ? `#${base}` : `#${base}/${id}`);
}

/** @param {string} style @param {string} text */
export function legendKey(style, text) {
  return h("span", "key", h("i", style), text);
}

/** @returns {View} */
export function graphView() {
  if (!graphs.length) return pageView(noGraphNote());
  let shown = mainGraph;
  const makeScene = () =>
    new GraphScene(new Relations(graphs[shown]), (id) => {
      pickNode(`graph/${shown}`, id);
      surface.redraw();
    });
  let scene = makeScene();
  const surface = new Surface("The dependency graph. Arrow keys select a command.", scene);
  const picker = graphPicker("graph");
  const panel = h("aside", { id: "inspector", "aria-live": "polite" });
  const reuse = h("input", { type: "checkbox" });
  reuse.addEventListener("change", () => {
    scene.showsReuse = reuse.checked;
    surface.redraw();
  });
  const toolbar = h(
    "div",
    "toolbar",
    picker,
    h(
      "span",
      "legend",
      legendKey("race", "Race"),
      legendKey("critical", "Critical path"),
      legendKey("flow", "Data"),
      legendKey("reuse", "Memory reuse"),
      h("label", "key", reuse, "across levels"),
    ),
  );
  return {
    element: h("div", "workspace", h("div", "stage", toolbar, surface.element), panel),
    redraw: () => surface.redraw(),
    show([index = shown, id]) {
      if (index !== shown && graphs[index]) {
        shown = index;
        surface.scene = scene = makeScene();
        scene.showsReuse = reuse.checked;
      }
      picker.selectedIndex = shown;
      if (!scene.size.width && surface.measure()) scene.open(surface.width, surface.height);
      const node = graphs[shown].nodes[id];
      const base = `graph/${shown}`;
      scene.select(node?.id);
      fill(
        panel,
        node ? inspect(scene.relations, node, base) : inspectGraph(scene.relations, base),
      );
      surface.redraw();
    },
    key(event) {
      const arrow = ARROWS.get(event.key);
      const racing = [...scene.relations.racing].sort((a, b) => a - b);
      const base = `graph/${shown}`;
      if (arrow) pickNode(base, scene.neighbour(arrow[0], arrow[1]));
      else if (event.key === "r")
        pickNode(base, racing.find((id) => id > (scene.selected ?? -1)) ?? racing[0]);
      else if (event.key === "Escape") pickNode(base, undefined);
      else return surface.key(event);
      return true;
    },
  };
}
