// Reads a trace with the engine of Chrome's DevTools, and prints what that found in it.
// Usage: node trace_reader.mjs ENGINE_FOLDER TRACE
import fs from "node:fs";
import process from "node:process";

const [folder, path] = process.argv.slice(2);
globalThis.DOMRect = class {}; // Only browsers have it, and nothing here uses it.
const engine = await import(`${folder}/models/trace/trace.js`);
const processor = engine.Processor.TraceProcessor.createWithAllHandlers();
await processor.parse(JSON.parse(fs.readFileSync(path, "utf8")).traceEvents, {});

const nameOf = (pid) => processor.data.Meta.processNames.get(pid).args.name;
const slices = [];
for (const [pid, { threads }] of processor.data.Renderer.processes)
  for (const thread of threads.values())
    for (const { entry } of thread.tree?.roots ?? [])
      slices.push({ process: nameOf(pid), track: thread.name, ...entry });
const arrows = processor.data.Flows.flows.map((flow) => flow.map((event) => event.args.node));
process.stdout.write(JSON.stringify({ slices, arrows }));
