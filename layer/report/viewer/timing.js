// How the times were measured, and how far to trust them.
import { audit, report } from "./data.js";
import { codeBlock, facts, h, section } from "./dom.js";
import { formatCount, formatTime, plural, sentence } from "./format.js";

/** @param {Samples | undefined} samples */
function spread(samples) {
  if (!samples?.samples) return "";
  const median = formatTime(samples.median_ns);
  if (samples.samples === 1) return `${median}, measured once`;
  const quartiles = `${formatTime(samples.lower_quartile_ns)} to ${formatTime(samples.upper_quartile_ns)}`;
  return `${median}, the median of ${formatCount(samples.samples)} (the middle half: ${quartiles})`;
}

/** @param {DeviceTiming} device */
function addedCost({ overhead }) {
  if (!overhead?.adds_commands) return "No command is added to the work";
  const onDevice = overhead.device_per_submission;
  return [
    `For each submission, ${formatTime(overhead.host_ns_per_submission ?? 0)} on the host`,
    onDevice && ` and ${formatTime(onDevice.median_ns)} on the device`,
    overhead.rewritten_shaders &&
      `. Compiling ${plural(overhead.rewritten_shaders, "shader")} again took ${formatTime(overhead.compile_ns)}`,
  ]
    .filter(Boolean)
    .join("");
}

/** @param {DeviceTiming} device */
function deviceCard(device) {
  const { calibration, timed_dispatches: timed, overlapping_dispatches: overlapping } = device;
  const untimed = (device.untimed_dispatches ?? []).map(
    ({ count, reason }) => `${plural(count, "dispatch", "dispatches")}: ${reason}`,
  );
  if (device.untimed_submissions) untimed.push(plural(device.untimed_submissions, "submission"));
  const refusal =
    device.refused_for_lack_of &&
    `, as “${report.timing?.requested}” needs ${device.refused_for_lack_of}`;
  const error =
    calibration?.error_ns && `; within ${formatTime(calibration.error_ns)} of the host's`;
  return h(
    "div",
    "card padded",
    facts([
      ["Device", device.name],
      ["Method", h("span", "", h("b", "", device.method), refusal)],
      ["Measures", device.caveat],
      ["Clock", `Steps of ${formatTime(device.resolution_ns)}${error || ""}`],
      ["Cost of timing", addedCost(device)],
      ["Schedule", device.changes_schedule && h("b", "bad", "Changed by the measurement")],
      ["A submission", spread(device.submissions)],
      [
        "Dispatches",
        timed !== undefined &&
          `${formatCount(timed)} timed` +
            (overlapping === undefined ? "" : `; ${formatCount(overlapping)} overlapped another`),
      ],
      [
        "Not timed",
        untimed.length > 0 &&
          h(
            "div",
            "",
            untimed.map((text) => h("div", "", text)),
          ),
      ],
      ["Estimates", sentence(audit.estimate?.basis ?? "")],
      ["Caution", device.software_driver && "A software driver's times say little about a GPU."],
    ]),
    device.method === "host" &&
      h("div", "", "To time each dispatch, run again with:", codeBlock("VKDEPS_TIMING=clock")),
  );
}

export function timingSection() {
  const devices = report.timing?.devices ?? [];
  return section(
    "How the timing was measured",
    !devices.length && "Nothing was timed.",
    devices.map(deviceCard),
  );
}
