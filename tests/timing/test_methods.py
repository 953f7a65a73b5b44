"""The four timing methods, with synchronization validation beneath them."""

import pytest

from support import machine
from support.timing import count, driver_calls, figures, untimed

ON_DEVICE = ["clock", "barriers", "isolated"]
CHAIN = "dispatch write A; barrier; dispatch copy A B; barrier; dispatch increment B"
SPIN = """#version 450
    #include "kernel.glsl"
    layout(binding = 0) buffer To { uint to[]; };
    void work(uint i) {
        uint x = i;
        for (uint round = 0; round < value; round++)
            x = x * 1664525u + (x >> 7);
        to[i] = x;
    }"""
each_method = pytest.mark.parametrize("method", ["host", *ON_DEVICE])
each_device_method = pytest.mark.parametrize("method", ON_DEVICE)


def timed(lab, scenario, method, dispatches, **options):
    """Checks that the method changes no result, and times so many dispatches."""
    result = lab.play(scenario, timing=method, **{"syncval": True} | options)
    assert result.report["timing"]["method"] == method
    assert result.checksums == lab.play(scenario, layer=False, validation=None).checksums
    assert figures(result)["timed_dispatches"] == dispatches, untimed(result)
    return result


@each_method
def test_every_figure_says_how_it_was_measured(lab, method):
    result = lab.play(f"repeat 9 {{ {CHAIN}; submit; wait queue }}", timing=method, syncval=True)
    timing, device = result.report["timing"], figures(result)
    assert timing["method"] == timing["requested"] == device["method"] == method
    assert timing["changes_schedule"] == (method == "isolated")
    assert timing["software_driver"]
    assert timing["resolution_ns"] == device["clock"]["resolution_ns"] >= 1
    assert device["clock"]["valid_bits"] in ((32, 64) if method == "clock" else (64,))
    assert device["overhead"]["adds_commands"] == (method != "host")
    times = device["submissions"]
    assert (times["samples"], times["warm_up_samples"], device["untimed_submissions"]) == (8, 1, 0)
    spread = [
        times[f"{key}_ns"] for key in ("min", "lower_quartile", "median", "upper_quartile", "max")
    ]
    assert spread == sorted(spread)
    assert spread[0] > 0
    if method == "host":
        assert device["calibration"] == {"method": "none", "error_ns": 0}
        return
    assert device["calibration"]["method"] == "calibrated_timestamps"
    assert device["overhead"]["host_ns_per_submission"] > 0
    assert device["overhead"]["device_per_submission"]["median_ns"] > 0
    assert [count(shader["duration"]) for shader in device["shaders"]] == [9, 9, 9]


@each_device_method
def test_time_goes_to_the_dispatch_that_took_it(lab, method):
    lab.shader("spin.comp", SPIN)
    body = "dispatch write A; barrier; secondary { dispatch spin B value=6000 groups=256 n=1024 }"
    result = timed(
        lab, f"repeat 6 {{ {body}; barrier; dispatch copy A C; submit; wait queue }}", method, 18
    )
    medians = {s["name"]: s["duration"]["median_ns"] for s in figures(result)["shaders"]}
    assert max(medians, key=medians.get) == "spin"
    assert medians["spin"] <= figures(result)["submissions"]["max_ns"]


@pytest.mark.parametrize("method", ["clock", "isolated"])
def test_the_graph_has_the_times_in_order(lab, method):
    (graph,) = timed(lab, CHAIN, method, 3).report["graphs"]
    nodes = [node for node in graph["nodes"] if node["kind"] == "dispatch"]
    times = [node[key] for node in nodes for key in ("start_ns", "end_ns")]
    assert len(times) == 6
    assert times == sorted(times)
    assert times[0] < times[-1]


def test_lavapipe_overlaps_nothing(lab):
    device = figures(
        timed(lab, "repeat 20 { dispatch write A dst=32*i n=32 }", "clock", 20, syncval=False)
    )
    assert (device["overlapping_dispatches"], device["most_in_flight"]) == (0, 1)
    assert device["calibration"]["shader_clock"] == "same_as_timestamps"
    assert device["clock"]["resolution_measured"]


@pytest.mark.parametrize(
    "way",
    [
        *(
            f"bind {way}"
            for way in ("dynamic", "push", "push+template", "set+2", "after_bind", "buffer")
        ),
        *(f"shaders {way}" for way in ("inline", "object")),
        "device api=1.0 features=0",
        "device api=1.1 features=0",
        "device api=1.2",
    ],
)
@pytest.mark.parametrize("loader", machine.LOADERS)
def test_clock_with_every_way_to_bind(lab, way, loader):
    timed(lab, f"{way}; {CHAIN}; barrier; redispatch", "clock", 4, loader=loader)


@each_device_method
def test_indirect_base_and_pointers(lab, method):
    scenario = """host_write D 2 1 1; dispatch write A n=128 indirect=D; barrier
        dispatch write B n=256 groups=1 base=2; barrier
        dispatch copy_pointer pointer@A pointer@C"""
    timed(lab, scenario, method, 3)


def test_a_dispatch_that_never_ran_has_no_time(lab):
    scenario = """buffer D usage=condition; dispatch write A indirect=D
        if_nonzero D { dispatch write B }; dispatch write C"""
    assert untimed(timed(lab, scenario, "clock", 1)) == {"none of its invocations ran": 2}


@each_device_method
@pytest.mark.parametrize(
    "submits",
    [
        "begin plain; BODY; submit fence=F; repeat 11 { wait fence F; resubmit fence=F }",
        "begin simultaneous; BODY; submit; repeat 11 { resubmit }",
        "BODY; submit v=1 wait=T:1; repeat 11 { resubmit v=1 }; host_signal T:1",
        "repeat 12 { begin once reuse=1; BODY; submit signal=S@compute fence=F; "
        "wait fence F; submit wait=S }",
        "repeat 12 { BODY; next }",
        "repeat 12 { BODY; submit; wait queue; free_submitted }",
    ],
)
def test_each_execution_has_its_own_times(lab, method, submits):
    timed(lab, submits.replace("BODY", "barrier; dispatch increment A"), method, 12)


@pytest.mark.parametrize("method", ["clock", "isolated"])
def test_a_secondary_that_runs_twice_is_left_out(lab, method):
    scenario = "secondary times=2 { barrier; dispatch increment A }; dispatch write B"
    (reason, number), *_ = untimed(timed(lab, scenario, method, 1)).items()
    assert "another execution" in reason
    assert number == 2


@each_device_method
def test_more_dispatches_than_one_chunk_holds(lab, method):
    timed(lab, "dispatch increment A; repeat 599 { barrier; redispatch }", method, 600)


@each_device_method
def test_queries_and_render_passes_stay_right(lab, method):
    scenario = """image I; timestamp; count_invocations C { dispatch write A }; barrier
        render color=I suspend=1 { draw }; next; render color=I resume=1 { draw }
        barrier; dispatch copy A B; timestamp"""
    result = lab.play(scenario, timing=method)
    assert result.checksums == lab.play(scenario, layer=False).checksums
    assert figures(result)["timed_dispatches"] >= 1


def test_barriers_times_only_what_is_alone(lab):
    scenario = "dispatch write A; dispatch write B; barrier; barrier; dispatch copy A C"
    result = timed(lab, scenario, "barriers", 1)
    assert list(untimed(result).values()) == [2]
    assert count(figures(result)["segments"]) == 2


def test_push_constants_survive_twins(lab):
    result = lab.run([machine.BUILD / "tests/timing/full_push"], timing="clock")
    assert result.words == [[*range(100, 164), 100, 7]]
    assert figures(result)["timed_dispatches"] == 2
    assert untimed(result) == {"the shader's push constants leave no 8 bytes free at their end": 1}


def test_clock_puts_nothing_that_waits_between_dispatches(lab):
    calls = driver_calls(lab, "dispatch write A; redispatch; redispatch", timing="clock")
    first, _, last = (i for i, call in enumerate(calls) if call == "CmdDispatch")
    assert set(calls[first:last]) == {"CmdDispatch", "CmdPushConstants"}
    assert calls.count("CmdBindPipeline") == 1


def test_the_own_pipeline_goes_back_at_once_if_other_commands_can_use_it(lab):
    scenario = "device extension=VK_EXT_device_generated_commands; dispatch write A; redispatch"
    calls = driver_calls(lab, scenario, timing="clock")
    steps = [call for call in calls if call in ("CmdBindPipeline", "CmdDispatch")]
    assert steps == ["CmdBindPipeline", *["CmdBindPipeline", "CmdDispatch", "CmdBindPipeline"] * 2]


def test_barriers_stamps_only_at_barriers(lab):
    scenario = "dispatch write A; redispatch; barrier; barrier; redispatch"
    calls = driver_calls(lab, scenario, timing="barriers")
    first, _, last = (i for i, call in enumerate(calls) if call == "CmdDispatch")
    assert [call[3:] for call in calls[first:last] if call.startswith("Cmd")] == [
        *["Dispatch"] * 2,
        "WriteTimestamp",
        *["PipelineBarrier2"] * 2,
    ]


@each_device_method
def test_the_layer_never_waits(lab, method):
    scenario = f"repeat 9 {{ {CHAIN}; submit fence=F; wait fence F }}; stop exit"
    plain, calls = (driver_calls(lab, scenario, timing=m) for m in ("host", method))
    assert [c for c in calls if "Wait" in c] == [c for c in plain if "Wait" in c]
    assert "GetQueryPoolResults" not in calls


def test_on_a_gpu_the_host_fetches_the_stamps_of_a_run_without_a_copy(lab):
    scenario = "repeat 3 { fill A; submit; wait queue }"
    calls = driver_calls(lab, scenario, timing="barriers", driver="null")
    assert calls.count("GetQueryPoolResults") == 3


@each_method
def test_work_that_is_pending_at_exit_is_counted(lab, method):
    scenario = f"{CHAIN}; submit; wait queue; {CHAIN}; submit wait=T:1; stop exit"
    device = figures(lab.play(scenario, timing=method, validation=None))
    assert (count(device["submissions"]), device["untimed_submissions"]) == (1, 1)


@each_method
def test_only_the_capture_window_is_timed(lab, method):
    scenario = f"repeat 6 {{ {CHAIN}; submit; wait queue }}"
    result = lab.play(scenario, timing=method, capture_submissions="2-3")
    assert count(figures(result)["submissions"]) == 2


@each_device_method
@pytest.mark.parametrize("mode", ["fix", "relax", "serialize"])
def test_with_inserted_barriers(lab, method, mode):
    scenario = "dispatch write A; secondary { dispatch copy A B }; next; dispatch copy B C"
    result = lab.play(scenario, timing=method, mode=mode, syncval=True)
    assert result.checksums == lab.play(scenario, layer=False).checksums
    assert figures(result)["timed_dispatches"] + sum(untimed(result).values()) == 3
    assert figures(result)["timed_dispatches"] >= (1 if method == "barriers" else 3)


@pytest.mark.parametrize(
    ("method", "options", "lack"),
    [
        ("clock", {"driver": "swiftshader"}, "shaderDeviceClock"),
        ("barriers", {"access": "observed"}, "static access tracking"),
    ],
)
def test_a_method_is_refused_by_name(lab, method, options, lack):
    result = lab.play(CHAIN, timing=method, **options)
    timing = result.report["timing"]
    assert (timing["requested"], timing["method"]) == (method, "host")
    assert lack in timing["refused_for_lack_of"]
    assert result.stderr.count(f"timing by '{method}' is refused") == 1
    assert lack in result.stderr


def test_without_calibrated_timestamps_submissions_bound_the_clock(lab):
    device = figures(lab.play(CHAIN, timing="isolated", driver="swiftshader"))
    assert device["calibration"]["method"] == "submission_bounds"
    assert device["calibration"]["error_ns"] > 0
    assert device["timed_dispatches"] == 3
