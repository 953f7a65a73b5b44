// Numbers and names as text.

const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ROUNDED = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number | undefined} value */
export function formatCount(value) {
  return value === undefined ? "" : GROUPED.format(value);
}

/** @param {number} count @param {string} one @param {string} [many] */
export function plural(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** @param {number | undefined} ns @param {number} [step] Values this far apart get different texts. */
export function formatTime(ns, step) {
  if (ns === undefined) return "";
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(ns) + 0.5) / 3)));
  const value = ns / 1000 ** power;
  const decimals = step && Math.max(0, Math.ceil(power * 3 - Math.log10(step) - 1e-9));
  const digits = decimals === undefined ? ROUNDED.format(value) : value.toFixed(decimals);
  return `${digits} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${ROUNDED.format(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {number} share */
export function formatShare(share) {
  return share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`;
}

/** @param {Gain | undefined} gain */
export function formatGain(gain) {
  if (!gain) return "";
  const [likely, low, high] = [gain.estimated_ns, gain.low_ns, gain.high_ns].map((ns) =>
    formatTime(ns),
  );
  return low === high ? likely : `${likely} (${low} to ${high})`;
}

/** @param {Triple | undefined} size */
export function formatSize(size) {
  return size?.join("×").replace(/(×1)+$/, "") ?? "";
}

/** @param {string} text */
export function sentence(text) {
  return /^vk[A-Z]/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {Frame} frame */
export function framePlace(frame) {
  if (frame.file) return `${baseName(frame.file)}:${frame.line ?? 0}`;
  return `${baseName(frame.module ?? "?")}+0x${(frame.offset ?? 0).toString(16)}`;
}

/** The shortest text that a reader can find the code by. @param {Frame} frame */
export function frameTitle(frame) {
  return frame.file || !frame.function ? framePlace(frame) : frame.function;
}

/** @param {ShaderName | undefined} shader */
export function shaderName(shader) {
  return shader ? shader.name || `shader ${shader.hash?.slice(0, 8) ?? "without SPIR-V"}` : "";
}

/** @param {ResourceName | undefined} resource */
export function resourceName(resource) {
  if (!resource) return "unknown resource";
  return (
    resource.name || `${resource.kind} ${resource.handle?.replace(/^0*/, "0x") ?? "(destroyed)"}`
  );
}
