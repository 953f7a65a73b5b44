"""Invalid and unusual Vulkan: no crash, and no certain race that rests on something unseen."""

import pytest

from support.machine import FAULT_LAYER
from support.modes import each_blend
from support.scenarios import RACE, TOUR

# The null driver survives anything, so a crash is the layer's.
CARELESS = {"driver": "null", "validation": None}

INVALID = {
    "never_written_descriptor": "dispatch copy none none; dispatch copy none none",
    "destroyed_before_submit": "bind after_bind; dispatch write A; destroy A memory=1; fill B",
    "destroyed_while_bound": "dispatch write A; barrier; destroy A memory=1; redispatch; fill B",
    "destroyed_image": "image I; dispatch write_image I; barrier; destroy I memory=1; redispatch",
    "replaced_while_bound": "dispatch write A; barrier; destroy A memory=1; fill B; redispatch",
    "no_pipeline": "redispatch; redispatch indirect=A",
    "too_few_bindings": "dispatch copy A; dispatch copy A",
    "wrong_descriptor_types": "image I; dispatch copy I I; barrier; dispatch read_image A B",
    "array_index_out_of_range": "dispatch copy_element A,B src=7 dst=4000000000; redispatch",
    "range_past_the_end": "fill A:8000:4096; barrier; dispatch write A:4096:0xffffffffffffff00",
    "shader_runs_past_its_range": "dispatch write A:0:16; dispatch write A:16:16",
    "subresource_out_of_range": "image I; clear I:9:9; barrier all all I:99:0 from=undefined",
    "wild_pointers": "dispatch copy_pointer src=0 dst=0; dispatch copy_pointer pointer@A:99999:4",
    "huge_dispatch": "dispatch write A n=0xffffffff groups=0xffffffff,0xffffffff,0xffffffff",
    "wait_for_an_event_never_set": "wait_event E; fill A",
    "wait_for_a_semaphore_never_signalled": "fill A; submit wait=S; fill B; submit wait=T:9",
    "draw_outside_a_pass": "draw vertices=A indices=B; clear_attachment; next_subpass",
    "dispatch_inside_a_pass": "image I; render color=I { dispatch write A; render color=I { } }",
    "one_subpass_too_many": "image I; render style=classic color=I { next_subpass; draw }",
    "submitted_after_reset": "dispatch write A; submit; wait queue; reset_pool; resubmit",
    "reset_while_waiting": "dispatch write A; submit wait=T:1; reset_pool; host_signal T:1",
    "freed_while_waiting": "dispatch write A; submit wait=T:1; free_submitted; host_signal T:1",
    "secondary_in_a_secondary": "secondary { secondary { dispatch write A } }",
    "timeline_goes_back": "submit signal=T:5; submit signal=T:2; host_signal T:1; submit wait=T:3",
}


@each_blend
@pytest.mark.parametrize("scenario", INVALID.values(), ids=INVALID.keys())
def test_invalid_use(lab, scenario, settings):
    result = lab.play(f"{scenario}; new_device {{ fill A }}", **settings, **CARELESS)
    assert "certain" not in result.verdict


@each_blend
@pytest.mark.parametrize("damage", ["truncated", "garbage", "empty"])
def test_broken_spirv_is_unresolved(lab, damage, settings):
    path = lab.shader(
        "broken.comp",
        "#version 450\nlayout(binding = 0) buffer B { uint b; };\nvoid main() { b = 1; }",
    )
    code = path.read_bytes()
    path.write_bytes(
        {"truncated": code[:-24], "garbage": code[:20] + b"\xff" * 400, "empty": b""}[damage]
    )
    result = lab.play("dispatch broken A; redispatch", **settings, **CARELESS)
    assert result.totals["unresolved_dispatches"] == 2
    assert "certain" not in result.verdict


@each_blend
def test_unknown_structures_hide_no_race(lab, settings):
    assert (
        lab.play(f"device unknown_structures=1; {RACE}", **settings, **CARELESS).verdict
        == "certain RAW"
    )


@each_blend
def test_unknown_structure_in_a_barrier_may_be_the_cure(lab, settings):
    scenario = "device unknown_structures=1; dispatch write A; barrier none none; dispatch copy A B"
    result = lab.play(scenario, **settings, **CARELESS)
    assert result.verdict == "possible RAW"
    assert "unknown_barrier" in [item["kind"] for item in result.report["not_checked"]]


def test_extension_newer_than_the_build(lab):
    scenario = "device extension=VK_KHR_device_address_commands; print_command vkCmdFillMemoryKHR"
    result = lab.play(f"{scenario}; fill A", **CARELESS)
    assert result.printed("command") == ["vkCmdFillMemoryKHR 1"]


@pytest.mark.parametrize(
    "name", ["vkCmdPipelineBarrier2KHR", "vkCmdBindShadersEXT", "vkNoSuchThing"]
)
@each_blend
def test_offers_no_command_that_is_not_enabled(lab, name, settings):
    scenario = f"device api=1.0 features=0; print_command {name}"
    assert lab.play(scenario, validation=None, **settings).printed("command") == [f"{name} 0"]


@each_blend
def test_repeated_handle_values(lab, settings):
    """The thread creates and destroys the very layouts that the main thread goes on using."""
    scenario = f"""dispatch copy C D; dispatch write E; threads 1 {{ {RACE}; barrier }}
        dispatch write A; dispatch copy A B"""
    result = lab.play(
        scenario, beneath=FAULT_LAYER, env={"FAULT_REPEAT": "1"}, **settings, **CARELESS
    )
    assert [(race["certainty"], race["kind"]) for race in result.races][:1] == [("certain", "RAW")]
    assert sum(race["count"] for race in result.races) == 2
    assert result.totals["unresolved_dispatches"] == 0


def test_a_new_buffer_has_no_past(lab):
    scenario = "repeat 20 { dispatch write A; submit fence=F; wait fence F; destroy A memory=1 }"
    assert lab.play(scenario).verdict == "clean"


@each_blend
def test_sparse_memory(lab, settings):
    set_up = "buffer A size=65536; buffer B sparse=1 memory=A; buffer C sparse=1"
    assert lab.play(f"{set_up}; fill B; dispatch copy B C", **settings).verdict.endswith("RAW")
    aliased = lab.play(f"{set_up}; fill B; fill A; fill C", **settings)
    assert aliased.races or "sparse_binding" in [i["kind"] for i in aliased.report["not_checked"]]


@pytest.mark.parametrize("access", ["static", "observed"])
def test_a_buffer_that_outlives_its_memory_gives_up_its_device_addresses(lab, access):
    read = "dispatch copy_pointer pointer@Z pointer@B; submit; wait queue"
    scenario = (
        f"fill B; barrier; repeat 8 {{ buffer Z; fill Z; {read}; destroy Z memory=1 keep=1 }}"
    )
    result = lab.play(scenario, access=access)
    assert result.verdict == "certain RAW"
    assert sum(race["count"] for race in result.races) == 8


def test_a_device_group_is_neither_judged_for_certain_nor_relaxed(lab):
    scenario = f"device group=1; {RACE}; barrier; fill C; barrier; fill D"
    result = lab.play(scenario, mode="relax", **CARELESS)
    assert result.verdict == "possible RAW"
    assert [item["kind"] for item in result.report["not_checked"]] == ["device_group"]
    assert result.report["steering"]["held_barriers"] == 0


@each_blend
def test_external_memory(lab, settings):
    assert lab.play(f"buffer A external=1; {RACE}", **settings).verdict.endswith("RAW")
    assert (
        lab.play("buffer A external=1; dispatch write A; barrier; copy A B", **settings).verdict
        == "clean"
    )


@each_blend
def test_more_parked_submissions_than_the_limit(lab, settings):
    scenario = "fill A; barrier; submit wait=T:1; repeat 5000 { resubmit }; host_signal T:1"
    result = lab.play(scenario, **settings, **CARELESS)
    assert result.verdict == "clean"
    assert "parked_limit" in [item["kind"] for item in result.report["not_checked"]]


def test_the_driver_gets_exactly_the_applications_calls(lab):
    options = {"beneath": FAULT_LAYER, "env": {"FAULT_TRACE": "1"}, "validation": None}
    with_layer, without = (lab.play(TOUR, layer=layer, **options) for layer in (True, False))
    assert "CmdDispatchIndirect" in without.printed("call")
    assert with_layer.printed("call") == without.printed("call")


@pytest.mark.uninstrumented
def test_vulkaninfo(lab):
    """It enables every instance extension that the loader lists."""
    result = lab.run(["vulkaninfo", "--summary"], validation=None)
    assert "llvmpipe" in result.stdout
