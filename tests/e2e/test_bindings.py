"""The same verdicts, however resources and shaders are bound."""

import pytest

from support.pairs import check_pair, each_pair

DESCRIPTOR_TYPES = {
    "storage": ("certain RAW", "dispatch write A:256:512 dst=64; dispatch copy A:[512|256]:256 B"),
    "uniform": (
        "certain RAW",
        "dispatch write A:256; dispatch copy_uniform uniform@A:[256|512]:256 B",
    ),
    "texels": (
        "RAW",
        "dispatch write_texels storage_texel@A:256:256; "
        "dispatch copy_texels texel@A:[256|512]:256 B",
    ),
    "images": (
        "RAW",
        "image I layers=2; dispatch write_image I:0:1; dispatch sample_image sampled@I:0:[1|0] A",
    ),
    "array": ("certain RAW", "dispatch write C; dispatch copy_element A,B,C,D src=[2|1] dst=3"),
}

PAIRS = {
    "write_spills_into_the_next_binding": (
        "certain RAW",
        "dispatch copy A B bind=spill; dispatch copy [B|A] C bind=spill",
    ),
    "updated_after_recording": (
        "certain WAW",
        "bind after_bind; dispatch write A; dispatch write C; rebind 0 [A|B]",
    ),
    "cured_after_recording": (
        "certain WAW",
        "bind after_bind; dispatch write A; dispatch write A; [rebind 0 B]",
    ),
    "updated_between_submissions": (
        "certain WAR",
        "bind after_bind; dispatch copy A B; dispatch write C; submit; wait queue; "
        "rebind 0 [A|D]; resubmit",
    ),
    "partly_bound_array": (
        "certain RAW",
        "dispatch write [A|C]; dispatch copy_element none,A,none,B src=1 dst=3 bind=after_bind",
    ),
    "push_replaces_a_set": (
        "certain WAW",
        "dispatch write A; dispatch write B bind=push; dispatch write [A|C] bind=push",
    ),
    "object_replaces_a_pipeline": (
        "certain WAW",
        "dispatch copy A B; dispatch write [B|C] shader=object",
    ),
    "base_of_a_shader_object": (
        "certain WAW",
        "shaders object; dispatch write A n=256 groups=1 base=[1|2]; dispatch write A dst=64",
    ),
}


WAYS = [
    "set",
    "set+2",
    "dynamic",
    "dynamic+2",
    "copy",
    "template",
    "push",
    "push+2",
    "push+template",
    "push+template+2",
    "after_bind",
    "buffer",
    "buffer+2",
]
SET_UPS = [f"bind {way}" for way in WAYS] + [
    "shaders inline",
    "shaders object",
    "shaders object; bind push",
    "shaders object; bind buffer",
    "device aliases=1; bind push+template+2",
]


@pytest.mark.parametrize("set_up", SET_UPS)
@each_pair(DESCRIPTOR_TYPES)
def test_way(lab, expected, pair, set_up):
    check_pair(lab, expected, f"{set_up}; {pair}")


@each_pair(PAIRS)
def test_pair(lab, expected, pair):
    check_pair(lab, expected, pair)
