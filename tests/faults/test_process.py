"""However the process ends, forks or reloads the layer, no finding is lost."""

import signal
import subprocess

import pytest

from support.machine import COMMAND, FAULT_LAYER, SANITIZED
from support.modes import each_blend, each_mode
from support.scenarios import RACE

OTHER_RACE = "fill A; fill A"
# Also for forks: Mesa's exit handlers hang in a forked child, with or without the layer.
NULL = {"driver": "null", "validation": None}


def submitted(settings):
    """Observed tracking has its findings once the host has seen the work finish."""
    return "submit; wait queue" if settings.get("access") == "observed" else "submit"


def shown(result):
    command = [COMMAND, "show", *result.report_paths]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def kinds_by_report(result):
    races = [[f["kind"] for f in r["findings"] if "certainty" in f] for r in result.reports]
    return sorted(races)


@each_mode
@pytest.mark.parametrize(
    ("how", "status"), [("kill", -signal.SIGKILL), ("abort", -signal.SIGABRT), ("_exit", 0)]
)
def test_sudden_end(lab, how, status, settings):
    scenario = f"{RACE}; submit; fill C; fill C; {submitted(settings)}; stop {how}"
    result = lab.play(scenario, check=False, validation=None, **settings)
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


@each_mode
@pytest.mark.parametrize("call", ["QueueSubmit", "WaitForFences", "QueueWaitIdle"])
@pytest.mark.parametrize("then", ["stop _exit", "fill C"], ids=["gives_up", "cleans_up"])
def test_device_lost(lab, call, then, settings):
    scenario = f"device may_be_lost=1; {RACE}; submit fence=F; wait fence F; wait queue; {then}"
    result = lab.play(
        scenario, beneath=FAULT_LAYER, env={"FAULT_LOSE_AT": call}, **settings, **NULL
    )
    assert result.printed("lost")
    assert result.verdict == "certain RAW"
    assert "read after write" in shown(result)


@each_mode
@pytest.mark.parametrize(
    "scenario", [f"device leave_alive=1; {RACE}", f"{RACE}; submit; stop exit"]
)
def test_nothing_is_destroyed(lab, scenario, settings):
    result = lab.play(scenario, **settings, **NULL)
    assert result.report["complete"]
    assert result.totals["dispatches"] == 2
    assert result.stderr.count("1 certain") == 1


def test_no_work_leaves_no_report(lab):
    result = lab.play("dispatch write A; discard")
    assert not result.out.exists()
    assert result.stderr == ""


@each_blend
def test_installs_no_signal_handler(lab, settings):
    scenario = f"{RACE}; submit; print_signal_handlers"
    with_layer, without = (lab.play(scenario, layer=layer, **settings) for layer in (True, False))
    assert with_layer.printed("handlers") == without.printed("handlers")
    assert SANITIZED or with_layer.printed("handlers") == [""]


@each_mode
def test_idle_child_leaves_the_report_alone(lab, settings):
    result = lab.play(f"{RACE}; submit; fork {{ }}; fill C; fill C", **settings, **NULL)
    assert kinds_by_report(result) == [["RAW", "WAW"]]
    assert result.stderr.count("dispatches in") == 1


@each_mode
def test_idle_child_does_not_report_work_that_waits_in_its_parent(lab, settings):
    result = lab.play(f"{RACE}; submit wait=T:1; fork {{ }}; host_signal T:1", **settings, **NULL)
    assert kinds_by_report(result) == [["RAW"]]


@each_mode
@pytest.mark.parametrize("child", [OTHER_RACE, f"exec '{OTHER_RACE}'"])
def test_child_has_a_report_of_its_own(lab, child, settings):
    result = lab.play(f"{RACE}; submit; fork {{ {child} }}", **settings, **NULL)
    assert kinds_by_report(result) == [["RAW"], ["WAW"]]
    assert sorted(report["totals"]["dispatches"] for report in result.reports) == [0, 2]


@each_mode
def test_exec_keeps_the_earlier_report(lab, settings):
    result = lab.play(f"{RACE}; {submitted(settings)}; exec '{OTHER_RACE}'", **settings, **NULL)
    assert kinds_by_report(result) == [["RAW"], ["WAW"]]


@each_mode
@pytest.mark.parametrize("loader", ["debian", "current"])
def test_reloading_keeps_one_report(lab, loader, settings):
    scenario = f"repeat 3 {{ new_instance {{ {RACE} }} }}; {OTHER_RACE}"
    result = lab.play(scenario, loader=loader, validation=None, **settings)
    assert [(race["kind"], race["count"]) for race in result.races] == [("RAW", 3), ("WAW", 1)]
    assert result.totals["dispatches"] == 6


@each_mode
@pytest.mark.parametrize("second", ["new_device", "new_instance"])
def test_devices_are_kept_apart(lab, second, settings):
    scenario = f"dispatch write A; submit; {second} {{ dispatch copy A B; fill B }}; copy A B"
    result = lab.play(scenario, **settings, **NULL)
    assert [(race["kind"], race["device"]) for race in result.races] == [("WAW", 1), ("RAW", 0)]


def test_many_devices_at_once(lab):
    depth = 100
    scenario = "new_instance { dispatch write A; " * depth + "}" * depth
    result = lab.play(scenario, **NULL)
    assert len(result.checksums) == depth
    assert result.totals["dispatches"] == depth
