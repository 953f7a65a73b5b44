"""What glslang does not emit: other compilers' habits and recent extensions."""

import pytest

from spirv.plans import assemble, plan_of
from support.machine import SOURCE

CASES = [
    (
        "dxc",
        "groups=1 push=10,400 witness=436,999",
        "write buffer0 400..440 witness 436..440 by 9,0,0",
    ),
    (
        "naga",
        "groups=1 push=20,4 size=400 witness=48,52",
        "write buffer0 32..52 witness 48..52 by 0,0,0",
    ),
    ("naga", "groups=1 push=20,0", "write buffer0 32..112"),
    (
        "wgpu",
        "groups=1 push=10,16,20 witness=100,999",
        "write buffer0 64..364 12/32 witness 100..104 by 1,0,0; "
        "write buffer1 160..912 32/80 witness 172..176 by 0,0,0",
    ),
    (
        "wgpu_clamped",
        "groups=1 push=10,16,20 size=4096 witness=100,999",
        "write buffer0 0..364 witness 100..104 by 1,0,0; "
        "write buffer1 0..912 witness 172..176 by 0,0,0",
    ),
    ("slang", "groups=1 push=1000,0,4", "write buffer1 20..24; write pointer0 1008..1048 4/12"),
    ("slang", "groups=1 push=1000,0,10", "write buffer0 20..24; write pointer0 1008..1120 4/12"),
    ("untyped", "groups=1 push=0,3", "read buffer0 48..64 exact; write buffer1 8..24 exact"),
    (
        "matrices",
        "groups=2 push=100,20,6",
        "read buffer0 16..6048 32/400; write buffer1 0..2928 128/400; write buffer2 0..480",
    ),
    (
        "matrices",
        "groups=2 push=100,0,0 witness=128,420",
        "read buffer0 16..6048 32/400 witness 416..448 by 0,0,0; "
        "write buffer1 0..2928 128/400 witness 400..464 by 0,0,0",
    ),
]


@pytest.mark.parametrize(("name", "dispatch", "expected"), CASES)
def test_touches(tmp_path, name, dispatch, expected):
    module = assemble(SOURCE / f"shaders/analysis/{name}.spvasm", tmp_path)
    assert plan_of(module, dispatch) == expected
