"""Each kind of advice, beside a twin that gets none."""

import pytest

KINDS = ("partial_subgroup", "idle_invocations", "out_of_bounds", "small_dispatches", "host_stall")

SIZED = """#version 450
#include "common.glsl"
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(binding = 0) buffer To { uint to[]; };
void main() { if (gl_GlobalInvocationID.x < n) to[gl_GlobalInvocationID.x] = value; }
"""
BUFFER_KERNEL = """#version 450
#include "common.glsl"
layout(local_size_x = 64) in;
layout(binding = 0) buffer To { uint to[]; };
void main() { uint i = gl_GlobalInvocationID.x; %s }
"""
UNCHECKED_IMAGE = """#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform writeonly image2D to;
void main() { imageStore(to, ivec2(gl_GlobalInvocationID.xy), vec4(1)); }
"""
FROM_CONSTANTS = """#version 450
#include "kernel.glsl"
layout(binding = 0) uniform From { uint constant; };
layout(binding = 1) buffer To { uint to[]; };
void work(uint i) { to[dst + i] = constant; }
"""
RUN = "repeat 16 { dispatch write A dst=64*i }"
ROUND_TRIPS = "repeat 32 { dispatch write A; submit fence=F; wait fence F }"


def kinds(result):
    return sorted(finding["kind"] for finding in result.findings(*KINDS))


def only(result, kind):
    assert kinds(result) == [kind]
    return result.findings(kind)[0]


@pytest.mark.parametrize("options", [(), ("--target-env=vulkan1.3",)], ids=["builtin", "size_id"])
@pytest.mark.parametrize(
    ("size", "wasted", "better"),
    [("4,1", 0.5, [64, 1, 1]), ("33,1", 7 / 40, [64, 1, 1]), ("3,3", 7 / 16, [8, 8, 1])],
)
def test_a_partial_subgroup_gets_its_waste_and_a_better_size(lab, options, size, wasted, better):
    lab.shader("sized.comp", SIZED, *options)
    result = lab.play(f"dispatch sized A spec={size} groups=4,1,1 n=200")
    advice = only(result, "partial_subgroup")
    assert result.report["pipelines"][0]["subgroup_size"] == 8
    assert advice["wasted_share"] == pytest.approx(wasted, abs=0.001)
    assert advice["better_size"] == better


@pytest.mark.parametrize("dispatch", ["spec=64,1 groups=2,1,1", "spec=1,1 groups=1,1,1"])
def test_full_subgroups_and_a_lone_workgroup_are_fine(lab, dispatch):
    lab.shader("sized.comp", SIZED)
    assert not kinds(lab.play(f"dispatch sized A {dispatch}"))


def test_a_group_for_each_element_is_mostly_discarded(lab):
    advice = only(lab.play("dispatch write A n=1000 groups=1000,1,1"), "idle_invocations")
    assert advice["better_groups"] == [16, 1, 1]
    assert "start 64000 invocations, and at most 1000 pass" in advice["evidence"]
    assert not kinds(lab.play("dispatch write A n=1000 groups=16,1,1"))


def test_one_active_invocation_in_each_group_is_fine(lab):
    body = "if (gl_LocalInvocationID.x == 0) to[gl_WorkGroupID.x] = value;"
    lab.shader("leader.comp", BUFFER_KERNEL % body)
    assert not kinds(lab.play("dispatch leader A groups=1000,1,1"))


def test_an_unchecked_dispatch_that_runs_past_its_range(lab):
    lab.shader("unchecked.comp", BUFFER_KERNEL % "to[i] = value;")
    result = lab.play("dispatch unchecked A:0:256 groups=8,1,1")
    advice = only(result, "out_of_bounds")
    assert 'writes past the end of set 0, binding 0 ("A")' in advice["title"]
    assert "256 bytes are bound" in advice["evidence"]
    assert result.verdict == "clean"
    assert not kinds(lab.play("dispatch unchecked A:0:256 groups=1,1,1"))


@pytest.mark.parametrize("check", ["i < to.length()", "i < to[0]"])
def test_a_check_that_depends_on_memory_is_judged_by_the_bound_data(lab, check):
    lab.shader("checked.comp", BUFFER_KERNEL % f"if ({check}) to[i] = 0;")
    advice = only(lab.play("dispatch checked A groups=1024,1,1"), "idle_invocations")
    assert (advice["certainty"], advice["better_groups"]) == ("possible", [16, 1, 1])
    assert not kinds(lab.play("dispatch checked A:0:4000 groups=16,1,1"))


def test_a_check_against_the_size_of_an_image(lab):
    check = "if (all(lessThan(gl_GlobalInvocationID.xy, imageSize(to)))) imageStore"
    lab.shader("paint.comp", UNCHECKED_IMAGE.replace("imageStore", check))
    advice = only(lab.play("image I size=20; dispatch paint I groups=20,20,1"), "idle_invocations")
    assert advice["better_groups"] == [3, 3, 1]


def test_many_invocations_may_add_to_a_small_table(lab):
    lab.shader("histogram.comp", BUFFER_KERNEL % "atomicAdd(to[i % to.length()], 1);")
    assert not kinds(lab.play("dispatch histogram A groups=1024,1,1"))


def test_a_slight_overrun_matters_only_without_robust_access(lab):
    lab.shader("unchecked.comp", BUFFER_KERNEL % "to[i] = value;")
    scenario = "dispatch unchecked A:0:400 groups=2,1,1"
    only(lab.play(f"device features=0; {scenario}"), "out_of_bounds")
    assert not kinds(lab.play(scenario))


def test_an_image_may_be_overshot_by_rounding_only(lab):
    lab.shader("paint.comp", UNCHECKED_IMAGE)
    only(lab.play("image I size=20; dispatch paint I groups=20,20,1"), "out_of_bounds")
    assert not kinds(lab.play("image I size=20; dispatch paint I groups=3,3,1"))


@pytest.mark.parametrize(
    "scenario",
    [
        RUN,
        "repeat 16 { dispatch write A dst=64*i; barrier }",
        "repeat 16 { dispatch write A:256*i:256 }",
        "repeat 8 { dispatch write A dst=64*i; dispatch write A dst=64*i+512 }",
        "repeat 8 { dispatch write A dst=128*i; dispatch write A dst=128*i+64 shader=inline }",
        "repeat 16 { fill B:0:4; barrier; dispatch constants uniform@B A dst=64*i; barrier }",
    ],
    ids=["constants", "barriers", "offsets", "out of order", "two pipelines", "updates"],
)
def test_independent_small_dispatches_could_be_one(lab, scenario):
    lab.shader("constants.comp", FROM_CONSTANTS)
    advice = only(lab.play(scenario), "small_dispatches")
    assert (advice["run_length"], advice["better_groups"]) == (16, [16, 1, 1])


@pytest.mark.parametrize(
    "scenario",
    [
        "dispatch write A n=1024",
        "repeat 4 { dispatch write A dst=64*i }",
        "repeat 16 { dispatch increment A; barrier }",
        "repeat 15 { dispatch copy A A src=64*i dst=64*i+64; barrier }",
        "repeat 16 { dispatch atomic A; barrier }",
        "buffer X size=1048576; repeat 16 { dispatch write X dst=16384*i n=16384 }",
        "repeat 16 { copy A:0:4 B:0:4; barrier; dispatch constants uniform@B A dst=64*i; barrier }",
    ],
    ids=["one", "few", "in place", "chain", "ordered atomics", "large", "through the constants"],
)
def test_other_runs_are_left_alone(lab, scenario):
    lab.shader("constants.comp", FROM_CONSTANTS)
    assert not kinds(lab.play(scenario))


@pytest.mark.parametrize("wait", ["wait fence F", "wait queue", "wait device", "poll fence F"])
def test_waiting_after_each_submission_stalls(lab, wait):
    result = lab.play(ROUND_TRIPS.replace("wait fence F", wait))
    advice = only(result, "host_stall")
    assert 5 <= advice["count"] <= 31
    assert advice["blocked_ns"] > 0
    assert 'the mapped buffer "A"' in advice["evidence"]


@pytest.mark.uninstrumented
def test_the_summary_tells_like_advice_apart_by_a_caller(lab):
    trips = "repeat 20 { fill A; submit; %s }"
    result = lab.play(f"{trips % 'wait queue'}; {trips % 'label x { wait queue }'}")
    assert "from verb_repeat" in result.stderr
    assert "from verb_label" in result.stderr


@pytest.mark.parametrize(
    "scenario",
    [
        "repeat 32 { dispatch write A; barrier; submit }",
        "dispatch write A; barrier; submit signal=T:1;"
        "repeat 32 { dispatch write A; barrier; submit signal=T:1*i+2; wait timeline T:1*i+1 }",
        "repeat 3 { dispatch write A; submit fence=F; wait fence F }",
    ],
    ids=["one wait", "two in flight", "set-up"],
)
def test_keeping_the_device_fed_is_no_stall(lab, scenario):
    assert not kinds(lab.play(scenario))


def test_the_timeline_has_each_submission_and_wait(lab):
    (timeline,) = lab.play(ROUND_TRIPS).report["timelines"]
    submissions, waits = timeline["submissions"], timeline["waits"]
    assert [each["number"] for each in submissions[:32]] == list(range(1, 33))
    for submission, wait, following in zip(submissions, waits, submissions[1:], strict=False):
        assert submission["submit_ns"] <= wait["begin_ns"] <= wait["end_ns"]
        assert wait["end_ns"] == submission["seen_ns"] <= following["submit_ns"]
    assert timeline["wait_sites"][0]["calls"] == 32


def test_advice_is_no_race_and_can_be_suppressed(lab):
    scenario = f"label setup {{ {RUN} }}"
    result = lab.play(scenario)
    advice = only(result, "small_dispatches")
    assert result.verdict == "clean"
    assert advice["title"] in result.stderr
    assert advice["site"][0]["file"].endswith(".c")
    for pattern in (advice["fingerprint"], "small_dispatches", "setup", advice["shader"]["hash"]):
        assert not kinds(lab.play(scenario, suppress=pattern))


def test_a_long_run_is_counted_whole_and_examined_in_part(lab):
    result = lab.play(f"begin simultaneous; {RUN}; barrier; submit; repeat 1999 {{ resubmit }}")
    (pipeline,) = result.report["pipelines"]
    assert pipeline["dispatches"] == 32000
    assert 8000 < pipeline["examined_dispatches"] < 10000
    assert only(result, "small_dispatches")["sampled"]


def test_figures_that_the_driver_lacks_are_not_invented(lab):
    (pipeline,) = lab.play("dispatch write A").report["pipelines"]
    assert not {"occupancy", "registers", "spills", "mean_fill"} & pipeline.keys()
    assert "occupancy: the driver does not describe its cores" in pipeline["unknown"]


def test_with_timing_advice_is_ranked_by_the_time_at_stake(lab):
    lab.shader("sized.comp", SIZED)
    scenario = f"{RUN}; dispatch sized B spec=4,1 groups=2,1,1; "
    scenario += "dispatch sized C spec=1,1 groups=1024,1,1 n=1024"
    result = lab.play(scenario, timing="clock")
    stakes = [each.get("at_stake_ns", 0) for each in result.findings(*KINDS)]
    assert len(stakes) == 3
    assert stakes == sorted(stakes, reverse=True)
    times = {pipeline["hash"]: pipeline["time_ns"] for pipeline in result.report["pipelines"]}
    for advice in result.findings("partial_subgroup"):
        expected = times[advice["shader"]["hash"]] * advice["wasted_share"]
        assert advice["at_stake_ns"] == pytest.approx(expected, rel=0.01)
    assert not any("at_stake_ns" in each for each in lab.play(scenario).findings(*KINDS))


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("many_dispatches", {"small_dispatches"}),
        ("workgroup_sizes", {"partial_subgroup", "idle_invocations"}),
        ("particles", {"small_dispatches", "host_stall"}),
    ],
)
def test_each_sample_gets_its_advice_and_its_cure_none(lab, sample, expected):
    result = lab.sample(sample)
    assert set(kinds(result)) == expected
    assert result.verdict == "clean"
    assert not lab.sample(sample, "--fixed").report["findings"]
