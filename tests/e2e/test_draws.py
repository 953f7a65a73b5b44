"""Render passes and draws beside dispatches and transfers."""

import pytest

from support.pairs import check_pair, each_pair

ATTACHMENTS = {
    "stored_color": (
        "RAW",
        "image I; render color=I load=clear { draw }; "
        "[barrier color/color_write compute/shader_read;] dispatch read_image I A",
    ),
    "color_over_a_read": (
        "WAR",
        "image I; dispatch read_image I A; [barrier compute color;] render color=I load=clear { }",
    ),
    "loaded_color": (
        "RAW",
        "image I; dispatch write_image I; "
        "barrier compute/shader_write color/color_write[+color_read]; render color=I { }",
    ),
    "stored_depth": (
        "RAW",
        "image I; image J format=depth; render color=I depth=J load=clear { draw }; "
        "barrier [color/color_write|early_tests+late_tests/depth_write] compute/shader_read; "
        "dispatch sample_image sampled@J A",
    ),
    "resolved": (
        "RAW",
        "image I samples=4; image J; render color=I resolve=J load=clear { draw }; "
        "[barrier color/color_write compute/shader_read;] dispatch read_image J A",
    ),
    "one_layer": ("RAW", "image I layers=2; render color=I:0:1 { draw }; copy I:0:[1|0] A"),
}

INPUTS = {
    "vertices": (
        "RAW",
        "fill A value=0; "
        "barrier transfer/transfer_write [vertex/shader_read|attribute_input/attribute_read]; "
        "render color=I { draw vertices=A }",
    ),
    "indices": (
        "RAW",
        "fill A value=0; barrier transfer/transfer_write "
        "[attribute_input/attribute_read|index_input/index_read]; "
        "render color=I { draw indices=A }",
    ),
    "vertex_shader": (
        "RAW",
        "dispatch write A; barrier compute/shader_write [fragment|vertex]/shader_read; "
        "render color=I { draw A vert=read }",
    ),
    "fragment_shader": (
        "RAW",
        "dispatch write A; barrier compute/shader_write [vertex|fragment]/shader_read; "
        "render color=I { draw A frag=read }",
    ),
    "fragment_shader_write": (
        "RAW",
        "render color=I { draw A frag=write }; "
        "barrier [color/color_write|fragment/shader_write] compute/shader_read; "
        "dispatch copy A B",
    ),
}

DEPENDENCIES = {
    "entering": (
        "RAW",
        "dispatch write A; "
        "render color=I enter=compute/shader_write>[vertex|fragment]/shader_read { draw A "
        "frag=read }",
    ),
    "leaving": (
        "RAW",
        "render color=I leave=color/color_write>[transfer/transfer_read|compute/shader_read] "
        "{ draw }; dispatch read_image I A",
    ),
    "initial_transition": (
        "WAR",
        "dispatch read_image I A; "
        "render color=I load=clear from=undefined enter=[transfer|compute]>color/color_write "
        "{ }",
    ),
    "implicit_entry_does_not_wait": (
        "WAR",
        "dispatch read_image I A; barrier compute color; "
        "render color=I load=clear from=undefined [enter=color>color/color_write] { }",
    ),
    "final_transition": (
        "RAW",
        "render color=I layout=color [leave=color/color_write>compute/shader_read] { draw }; "
        "dispatch read_image I A",
    ),
    "out_of_the_second_subpass": (
        "RAW",
        "render color=I between=color/color_write>color/color_read+color_write "
        "leave=[color/color_write|fragment/shader_write]>compute/shader_read { next_subpass; "
        "draw A frag=write }; dispatch copy A B",
    ),
}

PAIRS = {
    "multi_draw": (
        "certain RAW",
        "image I; fill A:256:64 value=0; render color=I { draw vertices=A multi=1 first=[64|8] }",
    ),
    "multi_draw_indexed": (
        "certain RAW",
        "image I; fill A:256:64 value=0; render color=I { draw indices=A multi=1 first=[64|8] }",
    ),
    "indirect": (
        "certain RAW",
        "image I; fill A value=0; "
        "[barrier transfer/transfer_write indirect/indirect_read;] render color=I { draw "
        "indirect=A }",
    ),
    "indexed_indirect_is_twenty_bytes": (
        "certain RAW",
        "image I; fill A:[16|20]:4 value=0; render color=I { draw indices=B indirect=A }",
    ),
    "indirect_count": (
        "certain RAW",
        "image I; fill B:[8|12]:4 value=0; render color=I { draw indirect=A count=B:8 }",
    ),
    "vertices_overwritten": (
        "WAR",
        "image I; render color=I { draw vertices=A }; "
        "[barrier vertex_input compute;] dispatch write A",
    ),
    "vertex_binding_size": (
        "RAW",
        "image I; fill A:[8|16]:16 value=0; render color=I { draw vertices=A:0:16 indices=B v=2 }",
    ),
    "vertex_binding_offset": (
        "RAW",
        "image I; fill A:0:64 value=0; render color=I { draw vertices=A:[60|64] }",
    ),
    "first_index": (
        "certain RAW",
        "image I; fill A:0:64 value=0; render color=I { draw indices=A first=[15|16] }",
    ),
    "sampled": (
        "RAW",
        "image I; image J; dispatch write_image J; "
        "[barrier compute/shader_write fragment/sampled_read;] render color=I { draw "
        "sampled@J frag=sample }",
    ),
    "pushed_descriptors": (
        "RAW",
        "image I; dispatch write A; render color=I { draw [A|B] frag=read bind=push+2 }",
    ),
    "draw_in_a_secondary": (
        "RAW",
        "image I; dispatch write A; "
        "[barrier compute/shader_write fragment/shader_read;] render color=I { secondary { "
        "draw A frag=read } }",
    ),
    "draw_in_a_classic_secondary": (
        "RAW",
        "image I; dispatch write A; "
        "[barrier compute/shader_write fragment/shader_read;] render style=classic color=I { "
        "secondary { draw A frag=read } }",
    ),
    "resumed": (
        "RAW",
        "image I; render color=I suspend=1 { draw }; next; render color=I resume=1 { draw }; "
        "[barrier color/color_write compute/shader_read;] dispatch read_image I A",
    ),
}


STYLES = ["dynamic", "classic", "classic2", "imageless"]


@pytest.mark.parametrize("style", STYLES)
@each_pair(ATTACHMENTS)
def test_attachment(lab, expected, pair, style):
    check_pair(lab, expected, pair.replace("render ", f"render style={style} "))


@pytest.mark.parametrize("shaders", ["module", "inline", "library", "object"])
@each_pair(INPUTS)
def test_input(lab, expected, pair, shaders):
    check_pair(lab, expected, "image I; " + pair.replace("draw ", f"draw shader={shaders} "))


@pytest.mark.parametrize("style", STYLES[1:])
@each_pair(DEPENDENCIES)
def test_subpass_dependency(lab, expected, pair, style):
    check_pair(lab, expected, "image I; " + pair.replace("render ", f"render style={style} "))


@each_pair(PAIRS)
def test_pair(lab, expected, pair):
    check_pair(lab, expected, pair)


@pytest.mark.parametrize(("store", "is_certain"), [("store", True), ("none", False)])
def test_depth_that_is_only_tested(lab, store, is_certain):
    scenario = f"""image I; image J format=depth; dispatch sample_image sampled@J A
        render color=I depth=J store={store} {{ draw depth_write=0 }}"""
    assert (lab.play(scenario).verdict == "certain WAR") == is_certain


def test_draws_are_not_checked_against_draws(lab):
    scenario = "image I; render color=I { draw A frag=write }; render color=I { draw A frag=read }"
    assert lab.play(scenario).verdict == "clean"
