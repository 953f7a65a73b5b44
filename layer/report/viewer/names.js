// What to call a command. Release builds often name no shader, and a hash tells a reader nothing.
import { at, audit, graphs } from "./data.js";
import { baseName, shaderName } from "./format.js";

const TELLING_FRAMES = 3;

/** By call site: the function that tells its dispatches apart best, and is not a common helper. */
function findDispatchers() {
  /** @type {Map<number | undefined, Set<number>>} */
  const shadersOfSite = new Map();
  /** @type {Map<string | undefined, Set<number>>} */
  const shadersOfFunction = new Map();
  /** @param {Frame} frame */
  const plain = (frame) => frame.function?.replace(/<.*>$/, "");
  for (const { site, shader } of graphs.flatMap((graph) => graph.nodes)) {
    if (shader === undefined || shadersOfSite.get(site)?.has(shader)) continue;
    shadersOfSite.set(site, (shadersOfSite.get(site) ?? new Set()).add(shader));
    for (const name of at(audit.sites, site)?.map(plain) ?? [])
      shadersOfFunction.set(name, (shadersOfFunction.get(name) ?? new Set()).add(shader));
  }
  /** @param {string | undefined} name */
  const breadth = (name) => shadersOfFunction.get(name)?.size ?? 0;
  const shaderCount = new Set([...shadersOfSite.values()].flatMap((each) => [...each])).size;
  return new Map(
    [...shadersOfSite].map(([site, shaders]) => {
      // Stacks are cut short, so an outer function looks rarer than it is.
      const names = at(audit.sites, site)?.slice(0, TELLING_FRAMES).map(plain) ?? [];
      const telling = names.filter((name) => name && breadth(name) <= shaderCount / 2);
      return [site, { shaders, name: telling.sort((a, b) => breadth(a) - breadth(b))[0] }];
    }),
  );
}

/** @type {ReturnType<typeof findDispatchers> | undefined} */
let dispatchers;

/** The functions that dispatch a shader in the graphs. @param {ShaderName} shader */
export function dispatchersOf({ hash }) {
  const names = [...(dispatchers ??= findDispatchers()).values()]
    .filter(({ shaders }) => [...shaders].some((each) => at(audit.shaders, each)?.hash === hash))
    .map(({ name }) => name);
  return [...new Set(names)].filter(Boolean);
}

/** @param {GraphNode} node */
export function nodeName(node) {
  const shader = at(audit.shaders, node.shader);
  if (shader?.name) return /^\S+\.\w+$/.test(shader.name) ? baseName(shader.name) : shader.name;
  if (shader) return (dispatchers ??= findDispatchers()).get(node.site)?.name ?? shaderName(shader);
  if (node.kind === "barrier" || node.kind === "wait_events") return "Layout transition";
  return (at(audit.texts, node.command) ?? node.kind).replace(/^vkCmd/, "");
}
