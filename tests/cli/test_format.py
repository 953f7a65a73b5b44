"""The report's JSON Schema, and files of format 1, which every later release must read."""

import json
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from support.machine import BUILD, SOURCE
from support.scenarios import RACE, TOUR

SCHEMA = json.loads((SOURCE / "docs/report.schema.json").read_text())
STORED = Path(__file__).with_name("format1")
REPORT, BASELINE = STORED / "player.vkdeps.json", STORED / "baseline.txt"
# With the tour: a possible race, an unresolved dispatch, a needless barrier and repeated work.
EVERYTHING = f"""{TOUR}
barrier; dispatch scatter A B; dispatch copy B C; submit; wait queue
repeat 4 {{ dispatch write A; barrier; dispatch write B; barrier; submit }}; wait queue
host_pointer D E; dispatch write_table D"""


def closed(definition):
    """The published schema allows members that it does not know. The layer must write none."""
    return (
        definition | {"additionalProperties": False} if "properties" in definition else definition
    )


STRICT = Draft202012Validator(
    closed(SCHEMA) | {"$defs": {name: closed(each) for name, each in SCHEMA["$defs"].items()}}
)


def faults(report):
    return {f"{error.json_path}: {error.message}" for error in STRICT.iter_errors(report)}


def test_the_schema_is_one_and_refuses_damage():
    Draft202012Validator.check_schema(SCHEMA)
    report = json.loads(REPORT.read_text())
    del report["findings"][0]["certainty"]
    report["graphs"][0]["nodes"][0]["level"] = "0"
    assert len(faults(report)) == 2


@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"mode": mode} for mode in ("fix", "serialize", "relax")),
        *({"timing": timing} for timing in ("clock", "barriers", "isolated")),
        {"access": "observed", "check_prediction": 1},
        {"capture_submissions": "2-3", "suppress": "RAW"},
        {"driver": "null", "timing": "clock"},
    ],
    ids=str,
)
def test_reports_of_every_mode_fit_the_schema(lab, options):
    assert not faults(lab.play(EVERYTHING, validation=None, **options).report)


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        (f"{RACE}; submit; stop kill", {}),
        (f"{RACE}; submit; wait queue; stop kill", {"mode": "fix", "access": "observed"}),
        (
            "device queues=2; dispatch write A; submit; queue 1; dispatch copy A B",
            {"driver": "null", "mode": "fix"},
        ),
        ("dispatch copy A B; submit; host_write A 7; wait queue", {"access": "observed"}),
    ],
)
def test_unusual_reports_fit_the_schema(lab, scenario, options):
    assert not faults(lab.play(scenario, validation=None, check=False, **options).report)


@pytest.mark.parametrize("sample", ["racy", "overlap", "workgroup_sizes", "particles"])
def test_reports_of_the_samples_fit_the_schema(lab, sample):
    result = lab.sample(sample, validation=None, timing="clock", graph_nodes=100)
    assert not faults(result.report)


def test_a_stored_report_is_read_whole(vkdeps):
    report = json.loads(REPORT.read_text())
    assert not faults(report)
    shown = vkdeps("show", "--all", REPORT).stdout
    assert all(finding["fingerprint"] in shown for finding in report["findings"])
    assert all(omission["message"] in shown for omission in report["not_checked"])
    assert "1 certain race and 1 possible race in " in shown
    assert "None came or went" in vkdeps("diff", REPORT, REPORT).stdout

    def exported(form):
        return vkdeps("export", "-f", form, REPORT).stdout

    assert len(json.loads(exported("sarif"))["runs"][0]["results"]) == len(report["findings"])
    assert exported("dot").count(" -> ") == sum(len(graph["edges"]) for graph in report["graphs"])
    events = json.loads(exported("perfetto"))["traceEvents"]
    assert any(event["name"] == "copy" and event["dur"] > 0 for event in events)


def test_a_stored_baseline_still_accepts_its_races(vkdeps):
    vkdeps("check", "--fail-on", "possible", REPORT, status=1)
    vkdeps("check", "--fail-on", "possible", "--baseline", BASELINE, REPORT)
    # A new run, so that fingerprints cannot change unnoticed.
    vkdeps("check", "--baseline", BASELINE, "--", BUILD / "samples/racy")


def test_the_schema_is_installed(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path], check=True)
    assert json.loads((tmp_path / "share/doc/vkdeps/report.schema.json").read_text()) == SCHEMA
