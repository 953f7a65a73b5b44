"""Each allocation of the layer fails in turn."""

import itertools
import shutil

import pytest

from support.machine import BUILD, FAULT_LAYER
from support.modes import each_blend
from support.scenarios import RACE, TOUR

LIBRARY = BUILD / "tests/faults/liblayer_short_of_memory.so"
SHORT = f"fill A; barrier; {RACE}"
NULL = {"driver": "null"}


def play(lab, scenario, failing, **options):
    env = {"FAULT_ALLOCATION": failing}
    return lab.play(scenario, layer=LIBRARY, env=env, validation=None, check=False, **options)


def callers(lab, scenario, **options):
    return play(lab, scenario, "count", **options).printed("allocation")


def first_from_each_place(lab, scenario, driver, settings):
    """A mode leaves out the places that the defaults have too."""
    own = callers(lab, scenario, **driver, **settings)
    shared = set(callers(lab, scenario, **driver)) if settings else set()
    return [own.index(place) + 1 for place in dict.fromkeys(own) if place not in shared]


def substance(result):
    return [
        (
            [(race["certainty"], race["kind"], race["count"]) for race in result.races],
            [(len(graph["nodes"]), len(graph["edges"])) for graph in report.get("graphs", [])],
            report["totals"],
        )
        for report in result.reports
    ]


def admits_the_loss(result):
    kinds = [item["kind"] for report in result.reports for item in report["not_checked"]]
    return "out_of_memory" in kinds or "out of memory" in result.stderr


def fail_each(lab, scenario, numbers, suffix="", **options):
    expected = lab.play(scenario, layer=False, validation=None, **options).checksums
    normal = play(lab, scenario, "count", **options)
    assert normal.verdict == "certain RAW"
    failures = 0
    for number in numbers:
        result = play(lab, scenario, f"{number}{suffix}", **options)
        where = f"FAULT_ALLOCATION={number}{suffix}\n{result.stderr}"
        assert result.status == 0, where
        assert result.checksums == expected, where
        assert admits_the_loss(result) or substance(result) == substance(normal), where
        if result.reports:
            certain = [race["kind"] for race in result.races if race["certainty"] == "certain"]
            assert certain in ([], ["RAW"]), where
        failures += bool(result.printed("failed"))
        shutil.rmtree(result.out, ignore_errors=True)
    assert failures > len(numbers) / 2


@each_blend
@pytest.mark.uninstrumented
def test_every_allocation(lab, settings):
    """SwiftShader starts quickest of the drivers that compute results."""
    options = {"driver": "swiftshader", **settings}
    fail_each(lab, SHORT, range(1, len(callers(lab, SHORT, **options)) + 1), **options)


@each_blend
@pytest.mark.parametrize(
    ("scenario", "suffix"), [(TOUR, ""), (SHORT, "-")], ids=["once", "for_good"]
)
def test_every_place_that_allocates(lab, scenario, suffix, settings):
    """Only lavapipe has what the modes that rewrite shaders need."""
    driver = {"observe_mib": 4} if {"observed", "clock"} & set(settings.values()) else NULL
    numbers = first_from_each_place(lab, scenario, driver, settings)
    fail_each(lab, scenario, numbers, suffix, **driver, **settings)


@each_blend
def test_the_driver_refuses_each_object(lab, settings):
    """If it is the application's, the player exits, which lavapipe survives only when idle."""
    scenario = f"{SHORT}; submit; wait queue; barrier; dispatch scatter C D"
    options = {"beneath": FAULT_LAYER, "validation": None, "check": False, "observe_mib": 4}
    expected = lab.play(scenario, layer=False, **options).checksums
    for number in itertools.count(1):
        result = lab.play(scenario, env={"FAULT_REFUSE": str(number)}, **options, **settings)
        if result.status != 2 or "failed with VkResult -2" not in result.stderr:
            assert result.status == 0, result.printed("refused")
            assert result.checksums == expected
            assert "certain RAW" in result.verdict
        if not result.printed("refused"):
            break
    assert number > 20
