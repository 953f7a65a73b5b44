"""Events of both versions."""

import pytest

from support.pairs import check_pair, each_pair

PAIRS = {
    "waited_for": (
        "certain RAW",
        "dispatch write A; set_event E compute/shader_write compute/shader_read v=?; "
        "[wait_event E compute/shader_write compute/shader_read v=?;] dispatch copy A B",
    ),
    "set_too_early": (
        "certain RAW",
        "[set_event E compute/shader_write compute/shader_read v=?;|] dispatch write A; "
        "[set_event E compute/shader_write compute/shader_read v=?;] wait_event E "
        "compute/shader_write compute/shader_read v=?; dispatch copy A B",
    ),
    "work_between_set_and_wait": (
        "certain RAW",
        "dispatch write A; set_event E compute/shader_write compute/shader_read v=?; "
        "dispatch write B; wait_event E compute/shader_write compute/shader_read v=?; "
        "dispatch copy [B|A] C",
    ),
    "buffer_range": (
        "certain RAW",
        "dispatch write A; "
        "set_event E compute/shader_write compute/shader_read A:0:[252|256] v=?; "
        "wait_event E compute/shader_write compute/shader_read A:0:[252|256] v=?; "
        "dispatch copy A B",
    ),
    "other_buffer": (
        "certain RAW",
        "dispatch write A; set_event E compute/shader_write compute/shader_read [C|A] v=?; "
        "wait_event E compute/shader_write compute/shader_read [C|A] v=?; dispatch copy A B",
    ),
    "wrong_stage": (
        "certain WAR",
        "dispatch copy A B; set_event E [transfer|compute] compute v=?; "
        "wait_event E [transfer|compute] compute v=?; dispatch write A",
    ),
    "second_set_needs_a_reset": (
        "certain RAW",
        "set_event E compute/shader_write compute/shader_read v=?; barrier all all; "
        "[reset_event E v=?; barrier all all;] dispatch write A; "
        "set_event E compute/shader_write compute/shader_read v=?; "
        "wait_event E compute/shader_write compute/shader_read v=?; dispatch copy A B",
    ),
    "across_submissions": (
        "certain RAW",
        "dispatch write A; set_event E compute/shader_write compute/shader_read v=?; submit; "
        "[wait_event E compute/shader_write compute/shader_read v=?;] dispatch copy A B",
    ),
    "in_a_secondary": (
        "certain RAW",
        "dispatch write A; set_event E compute/shader_write compute/shader_read v=?; "
        "secondary { [wait_event E compute/shader_write compute/shader_read v=?;] dispatch "
        "copy A B }",
    ),
    "chained_with_a_barrier": (
        "certain RAW",
        "dispatch write A; set_event E compute/shader_write transfer v=?; "
        "wait_event E compute/shader_write transfer v=?; "
        "barrier [vertex|transfer] compute/shader_read; dispatch copy A B",
    ),
    "polled_by_the_host": (
        "certain WAR",
        "dispatch copy A B; set_event E compute compute v=?; submit; "
        "[poll event E;] dispatch write A",
    ),
}


@pytest.mark.parametrize("version", [1, 2])
@each_pair(PAIRS)
def test_pair_in_both_versions(lab, expected, pair, version):
    check_pair(lab, expected, pair.replace("v=?", f"v={version}"))
