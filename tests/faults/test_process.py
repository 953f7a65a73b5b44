"""However the process ends, forks or reloads the layer, no finding is lost."""

import signal
import subprocess

import pytest

from support.machine import COMMAND, FAULT_LAYER, SANITIZED
from support.scenarios import RACE

OTHER_RACE = "fill A; fill A"
# Mesa's exit handlers hang in a forked child, with or without the layer.
FORKING = {"driver": "null", "validation": None}


def shown(result):
    command = [COMMAND, "show", *result.report_paths]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def kinds_by_report(result):
    races = [[f["kind"] for f in r["findings"] if "certainty" in f] for r in result.reports]
    return sorted(races)


@pytest.mark.parametrize(
    ("how", "status"), [("kill", -signal.SIGKILL), ("abort", -signal.SIGABRT), ("_exit", 0)]
)
def test_sudden_end(lab, how, status):
    result = lab.play(f"{RACE}; submit; fill C; fill C; submit; stop {how}", check=False)
    assert result.status == status
    assert result.verdict == "certain RAW, certain WAW"
    assert not result.report["complete"]
    assert "read after write" in shown(result)


def test_killed_after_many_findings(lab):
    races = [f"dispatch write A spec={i}; dispatch copy A B; barrier; submit" for i in range(60)]
    source = """#version 450
        layout(constant_id = 0) const uint value = 0;
        layout(binding = 0) buffer To { uint to; };
        void main() { to = value; }"""
    lab.shader("write.comp", source)
    result = lab.play(";".join([*races, "stop kill"]), check=False, driver="null")
    assert len(result.races) == 60


def test_killed_with_a_race_still_waiting_for_its_signal(lab):
    result = lab.play(f"{RACE}; submit wait=T:1; host_signal T:1; stop kill", check=False)
    assert result.verdict == "certain RAW"


@pytest.mark.parametrize("submission", [1, 2])
def test_device_lost(lab, submission):
    result = lab.play(
        f"{RACE}; submit; fill C; submit",
        beneath=FAULT_LAYER,
        env={"FAULT_LOSE_AT": str(submission)},
        validation=None,
        check=False,
    )
    assert "failed with VkResult -4" in result.stderr
    assert result.verdict == "certain RAW"
    assert "read after write" in shown(result)


@pytest.mark.parametrize(
    "scenario", [f"device leave_alive=1; {RACE}", f"{RACE}; submit; stop exit"]
)
def test_nothing_is_destroyed(lab, scenario):
    result = lab.play(scenario, driver="null", validation=None)
    assert result.report["complete"]
    assert result.totals["dispatches"] == 2
    assert result.stderr.count("1 certain") == 1


def test_no_work_leaves_no_report(lab):
    result = lab.play("dispatch write A; discard")
    assert not result.out.exists()
    assert result.stderr == ""


def test_installs_no_signal_handler(lab):
    scenario = f"{RACE}; submit; print_signal_handlers"
    with_layer, without = (lab.play(scenario, layer=layer) for layer in (True, False))
    assert with_layer.printed("handlers") == without.printed("handlers")
    assert SANITIZED or with_layer.printed("handlers") == [""]


def test_idle_child_leaves_the_report_alone(lab):
    result = lab.play(f"{RACE}; submit; fork {{ }}; fill C; fill C", **FORKING)
    assert kinds_by_report(result) == [["RAW", "WAW"]]
    assert result.stderr.count("dispatches in") == 1


def test_idle_child_does_not_report_work_that_waits_in_its_parent(lab):
    result = lab.play(f"{RACE}; submit wait=T:1; fork {{ }}; host_signal T:1", **FORKING)
    assert kinds_by_report(result) == [["RAW"]]


@pytest.mark.parametrize("child", [OTHER_RACE, f"exec '{OTHER_RACE}'"])
def test_child_has_a_report_of_its_own(lab, child):
    result = lab.play(f"{RACE}; submit; fork {{ {child} }}", **FORKING)
    assert kinds_by_report(result) == [["RAW"], ["WAW"]]
    assert sorted(report["totals"]["dispatches"] for report in result.reports) == [0, 2]


def test_exec_keeps_the_earlier_report(lab):
    result = lab.play(f"{RACE}; submit; exec '{OTHER_RACE}'", **FORKING)
    assert kinds_by_report(result) == [["RAW"], ["WAW"]]


@pytest.mark.parametrize("loader", ["debian", "current"])
def test_reloading_keeps_one_report(lab, loader):
    result = lab.play(f"repeat 3 {{ new_instance {{ {RACE} }} }}; {OTHER_RACE}", loader=loader)
    assert [(race["kind"], race["count"]) for race in result.races] == [("RAW", 3), ("WAW", 1)]
    assert result.totals["dispatches"] == 6


@pytest.mark.parametrize("second", ["new_device", "new_instance"])
def test_devices_are_kept_apart(lab, second):
    scenario = f"dispatch write A; submit; {second} {{ dispatch copy A B; fill B }}; copy A B"
    result = lab.play(scenario, driver="null")
    assert [(race["kind"], race["device"]) for race in result.races] == [("WAW", 1), ("RAW", 0)]


def test_many_devices_at_once(lab):
    depth = 100
    scenario = "new_instance { dispatch write A; " * depth + "}" * depth
    result = lab.play(scenario, driver="null", validation=None)
    assert len(result.checksums) == depth
    assert result.totals["dispatches"] == depth or result.report["not_checked"]
