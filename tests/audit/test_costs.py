"""The overlap sample, timed by each method."""

import pytest

SAMPLE = ("overlap", "2", "8", "--runs", "6")


@pytest.mark.parametrize("method", ["clock", "barriers", "isolated"])
def test_device_timing_prices_the_barriers(lab, method):
    result = lab.sample(*SAMPLE, timing=method)
    (graph,) = result.report["graphs"]
    (cost,) = result.report["audit"]["costs"]
    assert (graph["count"], cost["removable"], cost["positions"]) == (6, 8, 6 * 7)
    assert result.report["audit"]["estimate"]["method"] == method
    assert ("measured_idle_ns" in cost) == (method == "clock")
    # A software driver overlaps nothing, so only idle time can be saved.
    assert cost["gain"]["high_ns"] == pytest.approx(cost.get("measured_idle_ns", 0), abs=2)
    assert all(("start_ns" in node) == (method != "barriers") for node in graph["nodes"])
    starts, ends = zip(*(node["relaxed"] for node in graph["nodes"]), strict=True)
    assert max(ends) - min(starts) <= graph["estimate"]["measured_ns"] + 2


@pytest.mark.parametrize("settings", [{}, {"timing": "clock", "mode": "relax"}])
def test_no_estimate_without_times_of_the_recorded_barriers(lab, settings):
    result = lab.sample(*SAMPLE, **settings)
    (finding,) = result.findings("removable_barrier")
    assert finding["site"][0]["file"].endswith("overlap.c")
    assert "gain" not in finding
    assert "estimate" not in result.report["audit"]


def test_the_cure_changes_no_result_and_leaves_no_finding(lab):
    cured = lab.sample(*SAMPLE, "--no-barriers")
    assert cured.checksums == lab.sample(*SAMPLE).checksums
    assert cured.verdict == "clean"
    assert not cured.findings("removable_barrier", "broad_barrier")
