// Each queue's submissions and the host's waits on one timeline, and where the host waits.
import { report } from "./data.js";
import { emptyNote, meter, section, table } from "./dom.js";
import { formatCount, formatTime, plural } from "./format.js";
import { LaneScene } from "./lanes.js";
import { callStack, pageView } from "./parts.js";
import { Surface } from "./surface.js";
import { hostTracks } from "./tracks.js";

const MAX_HOST_HEIGHT = 480;

/** @param {WaitSite[]} sites */
function waitTable(sites) {
  const longest = Math.max(1, ...sites.map((site) => site.blocked_ns));
  return table(
    sites.toSorted((a, b) => b.blocked_ns - a.blocked_ns),
    [
      { title: "Wait", cell: (site) => site.command },
      { title: "Call", cell: (site) => callStack(site.site, 4) },
      { title: "Times", value: (site) => site.calls, cell: (site) => formatCount(site.calls) },
      {
        title: "Host blocked",
        value: (site) => site.blocked_ns,
        cell: (site) => meter(site.blocked_ns / longest, formatTime(site.blocked_ns)),
      },
      {
        title: "Left the device idle",
        value: (site) => site.stalls,
        cell: (site) => `${formatCount(site.stalls)}×`,
      },
      {
        title: "For at least",
        value: (site) => site.idle_ns,
        cell: (site) => formatTime(site.idle_ns),
      },
    ],
  );
}

/** @returns {View} */
export function hostView() {
  const timelines = report.timelines ?? [];
  if (!timelines.length) return pageView(emptyNote("This report has no submissions to show."));
  const parts = timelines.map((timeline) => {
    const scene = new LaneScene(
      hostTracks(timeline, timelines.length > 1 ? `Device ${timeline.device}: ` : ""),
      formatTime,
    );
    const surface = new Surface("Submissions and host waits along time", scene);
    surface.element.classList.add("card");
    surface.element.style.height = `${Math.min(scene.naturalHeight(), MAX_HOST_HEIGHT)}px`;
    const leftOut = timeline.left_out_submissions;
    const note = `On the host's clock. ${leftOut ? `Not drawn: ${plural(leftOut, "further submission")}.` : ""}`;
    return { surface, element: section("Queues and the host", note, surface.element) };
  });
  const sites = timelines.flatMap((timeline) => timeline.wait_sites);
  return {
    ...pageView(
      parts.map(({ element }) => element),
      sites.length > 0 && section("Where the host waits", "Over the whole run.", waitTable(sites)),
    ),
    redraw: () => parts.forEach(({ surface }) => surface.redraw()),
    key: (event) =>
      (parts.find(({ surface }) => surface.canvas === event.target) ?? parts[0]).surface.key(event),
  };
}
