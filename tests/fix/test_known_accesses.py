"""Random programs whose accesses are all known in time, so that fix has no excuse."""

import pytest

from support.programs import Program, seeds

NULL = {"driver": "null", "validation": None}


@pytest.mark.parametrize("mode", ["fix", "relax"])
@pytest.mark.parametrize("seed", seeds(30))
def test_no_race_is_left_on_one_queue(steer, seed, mode):
    steered = steer(Program(seed, 30).text, mode, **NULL)
    assert (steered.beneath.verdict, steered.not_cured) == ("clean", [])


@pytest.mark.parametrize("mode", ["fix", "relax"])
@pytest.mark.parametrize("seed", seeds(20))
def test_what_is_left_on_two_queues_is_admitted(steer, seed, mode):
    steered = steer(Program(seed, 20, queues=2).text, mode, **NULL)
    assert set(steered.not_cured) <= {"queues"}
    assert steered.not_cured or steered.beneath.verdict == "clean"
    assert all(race["first"]["queue"] != race["second"]["queue"] for race in steered.beneath.races)


def clean_program(lab, seed):
    """The first of a series of short programs that has dependencies and no race."""
    for attempt in range(200):
        text = Program(seed * 200 + attempt, 4, queues=1 + seed % 2).text
        plain = lab.play(text, **NULL)
        if plain.verdict == "clean" and any(graph["edges"] for graph in plain.report["graphs"]):
            return text, plain
    raise AssertionError("no program without a race")


@pytest.mark.parametrize("seed", seeds(12))
def test_a_program_without_a_race_gets_no_barrier_and_loses_no_order(lab, steer, seed):
    text, plain = clean_program(lab, seed)
    assert steer(text, **NULL).inserted == 0
    relaxed = steer(text, "relax", **NULL)
    assert (relaxed.inserted, relaxed.beneath.verdict) == (0, "clean")
    assert plain.findings("unnamed_write") or not relaxed.beneath.findings("unnamed_write")
