"""Subresources, layout transitions, aliases and host copies."""

import pytest

from support.pairs import check_pair, each_pair

PAIRS = {
    "storage": (
        "certain RAW",
        "image I; dispatch write_image I; "
        "[barrier compute/shader_write compute/shader_read I;] dispatch read_image I A",
    ),
    "sampled": (
        "RAW",
        "image I; dispatch write_image I; "
        "barrier compute/shader_write compute/[storage_read|sampled_read]; "
        "dispatch sample_image sampled@I A",
    ),
    "tiles": ("certain WAW", "image I; dispatch write_image I; dispatch write_image I dst=[7|8]"),
    "levels": ("RAW", "image I mips=2; dispatch write_image I:1; dispatch read_image I:[1|0] A"),
    "layers": (
        "RAW",
        "image I mips=2 layers=3; dispatch write_image I:1:2; dispatch read_image I:1:[2|1] A",
    ),
    "barrier_on_another_layer": (
        "RAW",
        "image I layers=2; dispatch write_image I:0:1; "
        "barrier compute/shader_write compute/shader_read I:0:[0|1]; "
        "dispatch read_image I:0:1 A",
    ),
    "planes": ("RAW", "image I format=planar; copy A I.1; dispatch sample_image sampled@I.[1|2] B"),
    "color_aspect_covers_all_planes": (
        "RAW",
        "image I format=planar; copy A I.2; "
        "[barrier transfer/transfer_write compute/shader_read I;] dispatch sample_image "
        "sampled@I.2 B",
    ),
    "aliased_images": (
        "WAW",
        "image I; image J memory=I[:end]; dispatch write_image I; dispatch write_image J",
    ),
    "aliased_images_with_a_barrier": (
        "WAW",
        "image I; image J memory=I; dispatch write_image I; "
        "[barrier compute/shader_write compute/shader_write;] dispatch write_image J",
    ),
    "buffer_on_an_image": (
        "WAW",
        "image I size=64; buffer Z memory=I[:end]; dispatch write_image I; dispatch write Z",
    ),
    "host_copy_over_a_read": (
        "WAR",
        "image I host=1; dispatch read_image I A; submit fence=F; [wait fence F;] host_copy B I",
    ),
    "host_copy_of_a_write": (
        "RAW",
        "image I host=1; dispatch write_image I; barrier compute/shader_write host/host_read; "
        "submit fence=F; [wait fence F;] host_copy I A",
    ),
    "host_copy_between_images": (
        "WAR",
        "image I host=1; image J host=1; dispatch read_image J A; submit; "
        "[wait queue;] host_copy I J",
    ),
}

TRANSITIONS = {
    "after_a_read": (
        "WAR",
        "image I; dispatch read_image I A; barrier [top|compute] bottom I to=read_only v=?",
    ),
    "after_a_write": (
        "WAW",
        "image I; dispatch write_image I; barrier compute[/shader_write] bottom I to=read_only v=?",
    ),
    "before_a_read": (
        "RAW",
        "image I; "
        "barrier top [transfer/transfer_read|compute/shader_read] I from=undefined v=?; "
        "dispatch read_image I A",
    ),
    "before_a_write": (
        "WAW",
        "image I; "
        "barrier top [transfer/transfer_write|compute/shader_write] I from=undefined v=?; "
        "dispatch write_image I",
    ),
    "of_one_level": (
        "WAR",
        "image I mips=2; dispatch read_image I:1 A; barrier top bottom I:[1|0] to=read_only v=?",
    ),
    "chained": (
        "WAR",
        "image I; dispatch read_image I A; barrier compute transfer v=?; "
        "barrier [vertex|transfer] bottom I to=read_only v=?",
    ),
}


@each_pair(PAIRS)
def test_pair(lab, expected, pair):
    check_pair(lab, expected, pair)


@pytest.mark.parametrize("version", [1, 2])
@each_pair(TRANSITIONS)
def test_pair_in_both_versions(lab, expected, pair, version):
    check_pair(lab, expected, pair.replace("v=?", f"v={version}"))
