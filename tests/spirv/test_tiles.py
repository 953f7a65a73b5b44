"""Dispatches that share a buffer, and are kept apart only by the gaps in what they touch."""

import pytest

# Eight rows of `src` words. Each dispatch changes `n` columns, from `dst` on.
COLUMNS = """#version 450
#include "common.glsl"
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer Matrix { uint words[]; };
void main() {
    uvec2 at = gl_LocalInvocationID.xy;
    if (at.x < n)
        words[at.y * src + dst + at.x] = value;
}"""


@pytest.mark.parametrize(
    ("second", "verdict"),
    [
        ("src=20 dst=5 n=8", "clean"),
        ("src=20 dst=12 n=8", "clean"),
        ("src=40 dst=25 n=8", "clean"),
        ("src=20 dst=4 n=8", "certain WAW"),
        ("src=20 dst=13 n=8", "certain WAW"),
        ("src=21 dst=8 n=8", "certain WAW"),
    ],
)
def test_columns_race_only_where_they_meet(lab, second, verdict):
    lab.shader("columns.comp", COLUMNS)
    scenario = f"dispatch columns A src=20 n=5 groups=1; dispatch columns A {second} groups=1"
    assert lab.play(scenario).verdict == verdict
