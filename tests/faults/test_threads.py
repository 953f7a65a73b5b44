"""Eight threads record, update and submit at once. CI also runs this under ThreadSanitizer."""

import pytest

from support.modes import each_blend, each_mode
from support.scenarios import TOUR

THREADS, ROUNDS = 8, 25
WORK = f"""image I
repeat {ROUNDS} {{
    label round {{ dispatch write A value=1*i; dispatch copy A B bind=after_bind }}
    rebind 1 C; barrier
    buffer Z; name Z scratch; dispatch write_image I bind=push; dispatch write Z bind=template
    secondary {{ barrier; dispatch copy_pointer pointer@Z pointer@D }}; barrier
    submit fence=F signal=T:1*i+1; poll timeline T:1*i+1; wait fence F; destroy Z memory=1
}}"""


def check(result):
    assert result.totals["dispatches"] == THREADS * ROUNDS * 5
    assert result.verdict == "certain RAW"
    assert sum(race["count"] for race in result.races) == THREADS * ROUNDS


@each_mode
def test_one_device(lab, settings):
    check(lab.play(f"device; threads {THREADS} {{ {WORK} }}", validation=None, **settings))


@each_blend
@pytest.mark.parametrize(
    "scenario",
    ["threads {} {{ {} }}", "device; threads {} {{ new_device {{ {} }} }}"],
    ids=["instances", "devices"],
)
def test_a_device_each(lab, scenario, settings):
    check(lab.play(scenario.format(THREADS, WORK), validation=None, **settings))


@each_mode
def test_a_queue_each(lab, settings):
    work = f"""queue 1*i; repeat {ROUNDS} {{ dispatch write A; barrier; submit }}
        dispatch write A; copy A B"""
    scenario = f"device queues=7; threads 7 {{ {work} }}"
    result = lab.play(scenario, driver="null", validation=None, **settings)
    assert [(race["kind"], race["count"]) for race in result.races] == [("RAW", 7)]


@each_blend
@pytest.mark.uninstrumented
def test_a_small_stack(lab, settings):
    """As job systems give their workers. The last instance ends on it, so the report does too."""
    scenario = f"threads 1 stack_kib=128 {{ {TOUR} }}"
    result = lab.play(scenario, driver="null", validation=None, **settings)
    assert result.verdict == "certain RAW"
