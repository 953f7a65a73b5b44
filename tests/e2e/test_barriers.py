"""What a pipeline barrier covers."""

import pytest

from support.pairs import check_pair, each_pair

EITHER_VERSION = {
    "source_access": (
        "certain RAW",
        "dispatch write A; barrier compute/[shader_read|shader_write] compute/shader_read v=?; "
        "dispatch copy A B",
    ),
    "destination_access": (
        "certain RAW",
        "dispatch write A; barrier compute/shader_write compute[/shader_read] v=?; "
        "dispatch copy A B",
    ),
    "source_stage": (
        "certain WAR",
        "dispatch copy A B; barrier [transfer|compute] compute v=?; dispatch write A",
    ),
    "destination_stage": (
        "certain WAR",
        "dispatch copy A B; barrier compute [transfer|compute] v=?; dispatch write A",
    ),
    "top_and_bottom": (
        "certain WAR",
        "dispatch copy A B; barrier [top bottom|bottom top] v=?; dispatch write A",
    ),
    "bottom_to_top_has_no_memory_effect": (
        "certain RAW",
        "dispatch write A; barrier [bottom top|all/memory_write all/memory_read] v=?; "
        "dispatch copy A B",
    ),
    "other_buffer": (
        "certain RAW",
        "dispatch write A; barrier compute/shader_write compute/shader_read [C|A] v=?; "
        "dispatch copy A B",
    ),
    "last_word_uncovered": (
        "certain RAW",
        "dispatch write A; barrier compute/shader_write compute/shader_read A:0:[252|256] v=?; "
        "dispatch copy A B",
    ),
    "two_ranges_cover_together": (
        "certain RAW",
        "dispatch write A; "
        "barrier compute/shader_write compute/shader_read A:0:128 and compute/shader_write "
        "compute/shader_read A:[132|128]:128 v=?; dispatch copy A B",
    ),
    "range_does_not_limit_execution": (
        "certain WAR",
        "dispatch copy A B; "
        "[barrier compute/shader_write compute/shader_read C v=?;] dispatch write A",
    ),
    "through_an_alias": (
        "certain RAW",
        "buffer Z memory=A:256; dispatch write A:256; "
        "barrier compute/shader_write compute/shader_read Z:[256|0]:256 v=?; "
        "dispatch copy A:256 B",
    ),
    "chain": (
        "certain RAW",
        "dispatch write A; barrier compute/shader_write transfer v=?; "
        "barrier [vertex|transfer] compute/shader_read v=?; dispatch copy A B",
    ),
    "before_the_write": (
        "certain RAW",
        "[barrier v=?; dispatch write A|dispatch write A; barrier v=?]; dispatch copy A B",
    ),
}

PAIRS = {
    "entries_do_not_chain": (
        "certain RAW",
        "dispatch write A; barrier compute/shader_write transfer [and|; "
        "barrier] transfer compute/shader_read; dispatch copy A B",
    ),
    "entries_are_not_merged": (
        "certain RAW",
        "dispatch write A; "
        "barrier compute/shader_write [transfer/transfer_read|compute/shader_read] and "
        "transfer/transfer_write compute/shader_read; dispatch copy A B",
    ),
    "extension_names": (
        "certain RAW",
        "device aliases=1; dispatch write A; "
        "[barrier compute/shader_write compute/shader_read;] dispatch copy A B",
    ),
    "vulkan_1_0": (
        "certain RAW",
        "device api=1.0 features=0; dispatch write A; "
        "[barrier compute/shader_write compute/shader_read;] dispatch copy A B",
    ),
}


@pytest.mark.parametrize("version", [1, 2])
@each_pair(EITHER_VERSION)
def test_pair_in_both_versions(lab, expected, pair, version):
    check_pair(lab, expected, pair.replace("v=?", f"v={version}"))


@each_pair(PAIRS)
def test_pair(lab, expected, pair):
    check_pair(lab, expected, pair)
