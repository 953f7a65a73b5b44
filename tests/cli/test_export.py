"""Each export is read by the real tool, or checked against the format's schema."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from support.machine import TOOLS, require

NAME = '</script> "q" \\N \\ &lt; {0} [a](b) é'
INVALID_UTF8 = "\udcff"
SCENARIO = f"""name A '{NAME}{INVALID_UTF8}'; label '{NAME}' {{ dispatch write A }}
               dispatch write D; barrier; dispatch copy A B; dispatch copy B C"""


def export(vkdeps, form, *settings):
    report = vkdeps.report(SCENARIO, *settings)
    path = report.with_name("exported")
    assert vkdeps("export", "--format", form, "-o", path, report).stdout == ""
    return path


def test_graphviz_draws_the_graph_with_names_as_text(vkdeps):
    drawn = subprocess.run(["dot", "-Tsvg", export(vkdeps, "dot")], capture_output=True, check=True)
    assert drawn.stderr == b""
    texts = {
        group.findtext("{*}title"): [text.text.strip() for text in group.findall("{*}text")]
        for group in ElementTree.fromstring(drawn.stdout).findall(".//{*}g")
    }
    assert NAME in texts["g0n0"]
    assert texts["g0n0->g0n2"] == ["RAW", f'"{NAME}\ufffd", bytes 0-256']
    assert texts["g0n2->g0n3"][0] == "unordered RAW"
    assert sum("->" in title for title in texts) == 2


def test_sarif_is_valid_and_points_at_both_commands(vkdeps):
    schema = json.loads(require(TOOLS / "sarif/sarif-2.1.0-rtm.5.json").read_text())
    log = json.loads(export(vkdeps, "sarif").read_text())
    jsonschema.validate(log, schema)
    (race,) = [result for result in log["runs"][0]["results"] if result["level"] == "error"]
    assert race["ruleId"] == "RAW"
    place = race["locations"][0]["physicalLocation"]
    source = Path(place["artifactLocation"]["uri"].removeprefix("file://"))
    assert "Dispatch" in source.read_text().splitlines()[place["region"]["startLine"] - 1]
    assert race["relatedLocations"][0]["message"]["text"] == "The earlier command"
    assert len(race["stacks"]) == 2


def read_trace(path):
    engine = require(TOOLS / "javascript/node_modules/@paulirish/trace_engine")
    reader = Path(__file__).with_name("trace_reader.mjs")
    return json.loads(subprocess.check_output(["node", reader, engine, path]))


@pytest.mark.parametrize(
    ("timing", "view"),
    [("host", "in the order of submission, not to scale")],
)
def test_devtools_reads_the_trace(vkdeps, timing, view):
    trace = read_trace(export(vkdeps, "perfetto", "--timing", timing))
    events = [event for event in trace["slices"] if event["process"] == f"graph 0: {view}"]
    work = {event["args"]["node"]: event for event in events if "node" in event["args"]}
    assert sorted(work) == [0, 1, 2, 3]
    assert work[0]["args"]["label"] == NAME
    assert work[0]["track"] == "queue 0"
    (barrier,) = [event for event in events if event["track"] == "queue 0 barriers"]
    assert work[0]["ts"] + work[0]["dur"] <= barrier["ts"] + 1e-6 <= work[2]["ts"] + 2e-6
    assert [0, 2] in trace["arrows"]


def test_a_full_disk_is_an_error(vkdeps):
    result = vkdeps("export", "-f", "sarif", "-o", "/dev/full", vkdeps.report(SCENARIO), status=3)
    assert "No space left" in result.stderr


def test_a_measured_trace_has_the_reports_times_and_its_method(vkdeps):
    path = export(vkdeps, "perfetto", "--timing", "clock")
    (report,) = path.parent.glob("*.vkdeps.json")
    nodes = json.loads(report.read_text())["graphs"][0]["nodes"]
    slices = read_trace(path)["slices"]
    durations = {
        event["args"]["node"]: event["dur"] * 1000
        for event in slices
        if event["process"] == "graph 0: as run (timing: clock)" and "node" in event["args"]
    }
    expected = {node["id"]: node["end_ns"] - node["start_ns"] for node in nodes if "end_ns" in node}
    assert expected
    assert durations == pytest.approx(expected)
