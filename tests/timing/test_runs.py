"""What the timing methods put around a submission, and what they spare it."""

import itertools

import pytest

from support import machine
from support.timing import count, driver_calls, figures, untimed

WRAPPER_CALLS = ("CmdFillBuffer", "CmdWriteTimestamp", "BeginCommandBuffer")


def play_as_on_a_gpu(lab, scenario, **options):
    """Runs again if it took so long that the widened clock wrapped."""
    env = {"FAULT_TRACE": "1", "FAULT_WIDE_CLOCK": "1"}
    for _ in range(10):
        result = lab.play(scenario, timing="clock", beneath=machine.FAULT_LAYER, env=env, **options)
        if figures(result)["calibration"]["shader_clock"] == "same_as_timestamps":
            break
    return result


def added_to_each_submission(result):
    """The layer's calls of WRAPPER_CALLS, if the application records nothing after the first."""
    groups = itertools.groupby(result.printed("call"), lambda call: "Submit" in call)
    added = [[c for c in calls if c in WRAPPER_CALLS] for _, calls in groups]
    return [calls for calls in added if calls][1:]


def test_most_submissions_of_dispatches_get_only_a_copy_behind_them(lab):
    scenario = """begin plain; barrier; dispatch increment A; barrier; dispatch copy A B
        submit fence=F; repeat 39 { wait fence F; resubmit fence=F }; wait fence F"""
    result = play_as_on_a_gpu(lab, scenario, syncval=True)
    assert result.checksums == lab.play(scenario, layer=False).checksums
    assert figures(result)["timed_dispatches"] == 80
    assert figures(result)["untimed_submissions"] == 0
    added = added_to_each_submission(result)[7:39]
    assert added.count(["BeginCommandBuffer"]) == 28
    assert not any("CmdFillBuffer" in calls for calls in added)


WORK = "barrier; dispatch increment A; barrier; dispatch copy A B"
# The shader clock proves itself in the first four, and the ninth is the next to get timestamps.
NINE_AWAITED = f"repeat 9 {{ {WORK}; submit fence=F; wait fence F }}"


@pytest.mark.parametrize(
    "wait",
    [
        "submit fence=G; wait fence G",
        "submit fence=G v=1; poll fence G",
        "submit signal=T:1; wait timeline T:1",
        "submit signal=T:1@compute v=2; poll timeline T:1",
        "wait queue",
        "wait device",
    ],
)
def test_submissions_share_a_copy_that_comes_before_any_wait(lab, wait):
    work = f"{NINE_AWAITED}; repeat 6 {{ {WORK}; submit }}; {wait}"
    result = play_as_on_a_gpu(lab, f"{work}; stop exit", syncval=True)
    assert figures(result)["timed_dispatches"] == 30
    assert figures(result)["untimed_submissions"] == 0
    calls = result.printed("call")
    assert calls.count("CmdCopyBuffer") == 15
    assert calls.count("CmdSetEvent") == 9 + 1


def test_a_submission_that_signals_has_its_own_copy(lab):
    scenario = f"""{NINE_AWAITED}; repeat 2 {{ {WORK}; submit }}; {WORK}; submit signal=T:1
        {WORK}; submit wait=U:1; wait timeline T:1; stop exit"""
    result = play_as_on_a_gpu(lab, scenario)
    assert figures(result)["timed_dispatches"] == 24
    assert figures(result)["untimed_submissions"] == 1


def test_a_host_that_never_waits_gets_its_results_too(lab):
    scenario = f"{NINE_AWAITED}; repeat 200 {{ {WORK}; submit }}"
    result = play_as_on_a_gpu(lab, scenario, syncval=True)
    assert result.checksums == lab.play(scenario, layer=False).checksums
    assert figures(result)["timed_dispatches"] == 418
    assert 200 / 17 < result.printed("call").count("CmdSetEvent") < 200 / 3


def test_a_shared_copy_comes_before_its_blocks_are_used_again(lab):
    only_once = "barrier; dispatch write C indirect=D; barrier; dispatch write D value=0; barrier"
    scenario = f"""{NINE_AWAITED}; host_write D 1 1 1; begin simultaneous; {only_once}
        submit wait=T:1; resubmit; host_signal T:1"""
    result = play_as_on_a_gpu(lab, scenario)
    assert figures(result)["timed_dispatches"] == 18 + 3
    assert untimed(result) == {"none of its invocations ran": 1}


@pytest.mark.parametrize(
    "submits",
    [
        "submit; repeat 19 { wait queue; resubmit }",
        "submit wait=T:1; repeat 19 { resubmit }; host_signal T:1",
    ],
    ids=["idle", "pending"],
)
def test_no_execution_finds_the_times_of_the_one_before(lab, submits):
    only_once = "dispatch write A indirect=D; barrier; fill D value=0; barrier"
    scenario = f"host_write D 1 1 1; begin simultaneous; {only_once}; {submits}"
    result = play_as_on_a_gpu(lab, scenario)
    assert figures(result)["timed_dispatches"] == 1
    assert untimed(result) == {"none of its invocations ran": 19}


def test_the_device_zeroes_blocks_that_the_host_cannot_reach(lab):
    # Each command buffer takes 4 KiB, and 1 MiB is mapped.
    scenario = "repeat 300 { barrier; dispatch write A n=1; submit }"
    options = {"beneath": machine.FAULT_LAYER, "env": {"FAULT_TRACE": "1"}, "validation": None}
    result = lab.play(scenario, timing="clock", **options)
    assert "CmdFillBuffer" in result.printed("call")
    assert figures(result)["timed_dispatches"] == 300


@pytest.mark.parametrize(
    ("method", "work", "least", "most"),
    [
        ("clock", "copy A B", 64 + 25, 64 + 75),
        ("clock", "fill L", 464, 464),
        ("clock", "render color=I { draw }", 464, 464),
        ("barriers", "copy A B", 464, 464),
    ],
)
def test_clock_samples_small_copies(lab, method, work, least, most):
    # Making the image takes the first submission.
    scenario = f"buffer L size=2097152; image I; repeat 463 {{ {work}; submit; wait queue }}"
    device = figures(lab.play(scenario, timing=method))
    assert least <= count(device["submissions"]) <= most
    assert count(device["submissions"]) + device["untimed_submissions"] == 464


def test_outside_the_window_a_submission_without_dispatches_gets_nothing(lab):
    scenario = "repeat 6 { fill A; submit; wait queue }"
    calls = driver_calls(lab, scenario, timing="clock", capture_submissions="2-2")
    assert calls.count("BeginCommandBuffer") == 6 + 2
