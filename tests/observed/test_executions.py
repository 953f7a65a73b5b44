"""Each execution has results of its own, however it is submitted and whenever the process ends."""

import pytest

from support.pairs import check_pair, each_pair
from support.scenarios import TOUR

INDICES = "host_write A first=[63|64] step=1"
WORK = "dispatch scatter A B; dispatch copy B C"
RACE = f"host_write A step=1; {WORK}"
# Moves all indices down by one, so only a later execution reaches what the copy reads.
DRIFT = f"{WORK}; barrier; dispatch increment A value=4294967295; barrier"

PAIRS = {
    "two_command_buffers": f"{INDICES}; dispatch scatter A B; next; dispatch copy B C",
    "two_submissions": f"{INDICES}; dispatch scatter A B; submit; dispatch copy B C",
    "first_submit_command": f"{INDICES}; {WORK}; submit v=1",
    "secondary": f"{INDICES}; secondary {{ dispatch scatter A B }}; dispatch copy B C",
    "resubmitted": f"host_write A first=64 step=1; {WORK}; submit; wait queue; {INDICES}; resubmit",
    "resubmitted_in_flight": f"host_write A first=[65|66] step=1; begin simultaneous; {DRIFT}; "
    "submit; resubmit; resubmit",
    "recorded_again": f"host_write A first=64 step=1; {WORK}; submit; wait queue; reset_pool; "
    f"{INDICES}; {WORK}",
    "many_submissions": f"{INDICES}; repeat 40 {{ dispatch scatter A D; barrier; submit }}; {WORK}",
    "polled_fence": f"{INDICES}; {WORK}; submit fence=F; poll fence F; stop exit",
    "polled_timeline": f"{INDICES}; {WORK}; submit signal=T:1; poll timeline T:1; stop exit",
    "wait_before_signal": f"{INDICES}; {WORK}; submit wait=T:1; host_signal T:1",
    "device_never_destroyed": f"device leave_alive=1; {INDICES}; {WORK}",
    "killed_after_a_wait": f"{INDICES}; {WORK}; submit; wait queue; stop _exit",
    "threads": f"threads 3 {{ {INDICES}; {WORK} }}",
    "two_devices": f"{INDICES}; dispatch scatter A B; new_device {{ {INDICES}; {WORK} }}",
}


@each_pair({name: ("certain RAW", pair) for name, pair in PAIRS.items()})
def test_pair(lab, expected, pair):
    check_pair(lab, expected, pair)


def test_work_that_never_ran_keeps_its_prediction(lab):
    result = lab.play(f"{RACE}; submit wait=T:1; stop exit", validation=None)
    assert result.verdict == "possible RAW"
    assert "was not observed, as the host had not seen it finish" in result.races[0]["doubt"]


def test_a_polled_event_may_come_before_the_record(lab):
    result = lab.play(
        f"{RACE}; set_event E compute/shader_write host/host_read v=1; submit; poll event E"
    )
    (race,) = result.races
    assert race["certainty"] == "certain" or "had not seen it finish" in race["doubt"]


def test_a_secondary_that_runs_twice_gets_the_union(lab):
    twice = f"secondary times=2 {{ {DRIFT} }}"
    assert lab.play(f"host_write A first=65 step=1; {twice}").verdict == "clean"
    result = lab.play(f"host_write A first=64 step=1; {twice}")
    assert result.verdict == "possible RAW"
    assert "several executions of its command buffer ran together" in result.races[0]["doubt"]


def test_a_process_that_is_killed_before_any_wait_leaves_a_report(lab):
    assert lab.play(f"{RACE}; submit; stop kill", check=False).totals["submissions"] == 1


@pytest.mark.parametrize("validation", ["below", "above"])
def test_results_do_not_change(lab, validation):
    result = lab.play(TOUR, check_prediction=True, validation=validation)
    assert result.checksums == lab.play(TOUR, layer=False).checksums
    assert result.verdict == "certain RAW"
    assert result.report["observation"]["predictions_wrong"] == 0


def test_the_layers_own_commands_are_synchronized(lab):
    lab.play("repeat 6 { dispatch scatter A B; barrier; submit }", syncval=True)


def test_bindings_and_push_constants_outlast_a_twin(lab):
    scenario = """host_write A 1 1 1; dispatch increment B value=5 indirect=A; barrier
        redispatch; barrier; redispatch indirect=A; submit; wait queue; print B:0:4"""
    result = lab.play(scenario)
    assert result.words == [[15]]
    assert result.report["observation"]["watched"] == 2


@pytest.mark.parametrize("mode", ["fix", "serialize", "relax"])
def test_with_inserted_barriers(lab, mode):
    result = lab.play(RACE, mode=mode, syncval=True)
    assert result.checksums == lab.play(RACE, layer=False).checksums
    assert result.verdict == "certain RAW"
    assert result.report["observation"]["watched"] == 1
    assert lab.play(f"host_write A first=64; {WORK}", mode=mode).verdict == "clean"


@pytest.mark.parametrize("method", ["clock", "barriers", "isolated"])
def test_timing_on_the_device_gives_way(lab, method):
    result = lab.play(RACE, timing=method)
    assert result.verdict == "certain RAW"
    assert result.report["timing"]["method"] == "host"
    assert f"timing by '{method}' is refused" in result.stderr
