"""Each allocation of the layer fails in turn."""

import pytest

from support.machine import BUILD
from support.scenarios import RACE, TOUR

LIBRARY = BUILD / "tests/faults/liblayer_short_of_memory.so"
SHORT = f"fill A; barrier; {RACE}"
ACTIVE = {
    "relax-clock": {"mode": "relax", "timing": "clock"},
    "fix-observed": {"mode": "fix", "access": "observed"},
}


def play(lab, scenario, failing, **options):
    env = {"FAULT_ALLOCATION": failing}
    return lab.play(scenario, layer=LIBRARY, env=env, **{"validation": None, **options})


def fail_each(lab, scenario, suffix="", **options):
    expected = lab.play(scenario, layer=False, **options).checksums
    normal = play(lab, scenario, "count", **options)
    assert normal.verdict == "certain RAW"
    for number in range(1, len(normal.printed("allocation")) + 1):
        result = play(lab, scenario, f"{number}{suffix}", **options)
        assert result.checksums == expected
        assert_admitted(result)
        if result.reports:
            assert not [
                r for r in result.races if r["certainty"] == "certain" and r["kind"] != "RAW"
            ]


def assert_admitted(result):
    if not result.printed("failed"):
        return
    kinds = [item["kind"] for report in result.reports for item in report["not_checked"]]
    is_whole = result.reports and result.verdict == "certain RAW"
    assert is_whole or "out_of_memory" in kinds or "out of memory" in result.stderr


def test_one_allocation_fails(lab):
    fail_each(lab, TOUR, driver="null")


@pytest.mark.parametrize("settings", [{}, *ACTIVE.values()], ids=["defaults", *ACTIVE])
def test_memory_runs_out_for_good(lab, settings):
    fail_each(lab, SHORT, "-", driver="null", **settings)


@pytest.mark.parametrize("settings", ACTIVE.values(), ids=ACTIVE.keys())
def test_results_are_unchanged(lab, settings):
    fail_each(lab, SHORT, **settings)
