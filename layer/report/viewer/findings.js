// Each finding in full: both sides, the cause, and the code to paste.
import { findings, graphAddress, isRace, toneOf } from "./data.js";
import { codeBlock, emptyNote, facts, h, link, section } from "./dom.js";
import { baseName, formatGain, formatTime, resourceName, sentence, shaderName } from "./format.js";
import { callStack, findingLine, pageView } from "./parts.js";

const OPEN_AT_FIRST = 3;

/** @param {string} order @param {Finding} finding @param {Side} side */
function sideCard(order, finding, side) {
  const address = graphAddress(finding, side);
  const { source, resource } = side;
  const binding = side.set !== undefined && `set ${side.set}, binding ${side.binding}`;
  const position = [
    side.index !== undefined && `command ${side.index}`,
    side.command_buffer && `“${side.command_buffer}”`,
    side.submission && `submission ${side.submission}`,
    side.queue !== undefined && `queue ${side.queue}`,
  ];
  return h(
    "div",
    "side",
    h(
      "header",
      "",
      h("span", "eyebrow", order, side.effect && `: ${side.effect}`),
      address && link(address, "Show in graph"),
    ),
    h(
      "h3",
      "",
      shaderName(side.shader) || side.command || "A command that has since been reset",
      side.shader && h("span", "muted", ` ${side.command}`),
    ),
    facts([
      ["Call", callStack(side.site, 4)],
      ["Label", side.label],
      ["Touches", resource && [resourceName(resource), resource.part].filter(Boolean).join(", ")],
      ["Through", [binding, side.variable].filter(Boolean).join(", ")],
      ["Invocation", side.invocation && `(${side.invocation.join(", ")})`],
      ["Position", position.filter(Boolean).join(", ")],
    ]),
    source &&
      h(
        "div",
        "source",
        h("span", "muted", `${baseName(source.file) || "line"}:${source.line}`),
        source.text,
      ),
  );
}

/** A cure is a sentence, and then perhaps code. @param {string | undefined} cure */
function cureBlock(cure) {
  if (!cure) return undefined;
  const [words, ...code] = cure.split("\n");
  return h("div", "", sentence(words), code.length > 0 && codeBlock(code.join("\n")));
}

/** After its title, a message has sentences, and code that is indented further. */
function messageBlock(message = "") {
  const lines = message.split("\n").slice(1);
  /** @param {string} line */
  const isCode = (line) => line.startsWith("    ");
  const code = lines.filter(isCode).map((line) => line.trim());
  const words = lines.filter((line) => !isCode(line)).join(" ");
  return h("div", "", words, code.length > 0 && codeBlock(code.join("\n")));
}

/** @param {Finding} finding */
function findingBody(finding) {
  const { first, second, cause, cure, evidence } = finding;
  const isExplained = Boolean(cause ?? evidence ?? cure);
  return h(
    "div",
    "body",
    first &&
      second &&
      h("div", "sides", sideCard("First", finding, first), sideCard("Second", finding, second)),
    !isExplained && messageBlock(finding.message),
    facts([
      ["Call", callStack(finding.site)],
      ["Label", finding.label],
      ["Both touch", finding.shared && sentence(finding.shared)],
      ["Not certain", finding.doubt && sentence(finding.doubt)],
      ["To find out", finding.settle && `Run with ${finding.settle}`],
      [
        "Evidence",
        evidence &&
          sentence(evidence) + (finding.sampled ? ". The count is from a sample of the run." : ""),
      ],
      ["Cause", cause && sentence(cause)],
      ["Cure", cureBlock(cure)],
      ["At stake", formatGain(finding.gain) || formatTime(finding.at_stake_ns)],
      [
        "To silence it",
        finding.fingerprint && h("code", "muted", `VKDEPS_SUPPRESS=${finding.fingerprint}`),
      ],
    ]),
  );
}

/** @param {Finding} finding @param {number} index */
function findingCard(finding, index) {
  const card = h(
    "details",
    `card finding ${toneOf(finding)}`,
    h("summary", "", findingLine(finding)),
  );
  const open = () => {
    if (card.children.length === 1) card.append(findingBody(finding));
    card.open = true;
  };
  card.addEventListener("toggle", () => card.open && open());
  if (index < OPEN_AT_FIRST) open();
  return { finding, card, open };
}

/** @returns {View} */
export function findingsView() {
  const cards = findings.map(findingCard);
  /** @param {boolean} races */
  const group = (races) =>
    cards.filter(({ finding }) => isRace(finding) === races).map(({ card }) => card);
  const [races, advice] = [group(true), group(false)];
  return {
    ...pageView(
      !cards.length && emptyNote("No races and no advice."),
      races.length > 0 && section("Races", "One for each cause, however often it occurred.", races),
      advice.length > 0 &&
        section(
          "Advice",
          "None of these is a race. Those with the most time at stake come first.",
          advice,
        ),
    ),
    show([index]) {
      const chosen = cards[index];
      chosen?.open();
      chosen?.card.querySelector("summary")?.focus({ preventScroll: true });
      chosen?.card.scrollIntoView({ block: "nearest" });
    },
  };
}
