"""Every form of dispatch, and what its shader really touches."""

from support.pairs import check_pair, each_pair

PAIRS = {
    "read_after_write": (
        "certain RAW",
        "dispatch write A; [barrier compute/shader_write compute/shader_read;] dispatch copy A B",
    ),
    "write_after_read": (
        "certain WAR",
        "dispatch copy A B; [barrier compute compute;] dispatch write A",
    ),
    "write_after_write": (
        "certain WAW",
        "dispatch write A; [barrier compute/shader_write compute/shader_write;] dispatch write A",
    ),
    "same_bindings_again": (
        "certain WAW",
        "dispatch write A; [barrier compute/shader_write compute/shader_write;] redispatch",
    ),
    "base": ("certain WAW", "dispatch write A n=256 groups=1 base=[1|2]; dispatch write A dst=64"),
    "indirect_arguments": (
        "certain RAW",
        "dispatch write A n=3; "
        "barrier compute/shader_write [compute/shader_read|indirect/indirect_read]; "
        "dispatch write B indirect=A",
    ),
    "indirect_arguments_are_twelve_bytes": (
        "certain RAW",
        "dispatch write A n=1 dst=[6|7]; dispatch write B indirect=A:16",
    ),
    "indirect_arguments_overwritten": (
        "certain WAR",
        "dispatch write B indirect=A; [barrier indirect compute;] dispatch write A n=3",
    ),
    "indirect_group_count_is_unknown": (
        "possible RAW",
        "host_write A 1 1 1; dispatch write B indirect=A; "
        "[barrier compute/shader_write compute/shader_read;] dispatch copy B C",
    ),
    "no_groups": ("certain RAW", "dispatch write A groups=[1|0]; dispatch copy A B"),
    "bounds_check": ("certain WAW", "dispatch write A n=[11|10]; dispatch write A dst=10"),
    "bound_offset": ("certain RAW", "dispatch write A:256; dispatch copy A B src=[1|0]"),
    "atomic_then_read": (
        "certain RAW",
        "dispatch atomic A; [barrier compute/shader_write compute/shader_read;] dispatch copy A B",
    ),
    "uniform_read": (
        "certain RAW",
        "dispatch write A; barrier compute/shader_write compute/[shader_read|uniform_read]; "
        "dispatch copy_uniform uniform@A:0:256 B",
    ),
    "uniform_texels_are_sampled": (
        "RAW",
        "dispatch write A; barrier compute/shader_write compute/[storage_read|sampled_read]; "
        "dispatch copy_texels texel@A B",
    ),
    "storage_texels": (
        "RAW",
        "dispatch write_texels storage_texel@A:256:256; dispatch copy A:[256|512] B",
    ),
    "index_from_memory": (
        "possible RAW",
        "dispatch scatter A B; "
        "[barrier compute/shader_write compute/shader_read;] dispatch copy B C",
    ),
    "pointers": (
        "certain RAW",
        "dispatch copy_pointer pointer@A pointer@B:256; "
        "dispatch copy_pointer pointer@B:[508|512] pointer@C",
    ),
    "aliased_buffers": (
        "certain RAW",
        "buffer Z memory=A:256 size=256; dispatch write Z; dispatch copy A B src=[1|0]",
    ),
    "condition": (
        "certain RAW",
        "buffer A usage=condition; dispatch write A n=1; "
        "barrier compute/shader_write [compute/shader_read|condition/condition_read]; "
        "if_nonzero A { dispatch write B }",
    ),
}


@each_pair(PAIRS)
def test_pair(lab, expected, pair):
    check_pair(lab, expected, pair)


def test_atomics_do_not_race_each_other(lab):
    result = lab.play("dispatch atomic A; redispatch; redispatch")
    assert result.verdict == "clean"
    assert result.totals["dispatches"] == 3


def test_pointer_from_memory_is_unresolved(lab):
    result = lab.play("host_pointer A B; dispatch write_table A; dispatch copy B C")
    assert result.totals["unresolved_dispatches"] == 1
    assert "certain" not in result.verdict


def test_qualifiers_do_not_decide_what_is_written(lab):
    source = """#version 450
        layout(binding = 0) buffer MayWrite { uint never_written; };
        layout(binding = 1) buffer To { uint to; };
        void never_called() { never_written = 1; }
        void main() { to = never_written; }"""
    lab.shader("reader.comp", source)
    assert lab.play("dispatch reader A B; dispatch reader A C").verdict == "clean"
