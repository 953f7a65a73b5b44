"""The harness itself: were it blind, every other test would pass."""

import pytest

from support.machine import DRIVERS, LOADERS

WRITE_AND_COPY = """dispatch write A value=5; barrier; dispatch copy A B src=1
barrier compute/shader_write host/host_read; submit; wait queue; print B:0:12"""


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("driver", [name for name in DRIVERS if name != "null"])
def test_shaders_run(lab, driver, loader):
    result = lab.play(WRITE_AND_COPY, layer=False, driver=driver, loader=loader)
    assert result.words == [[6, 7, 8]]


def test_checksums_follow_contents(lab):
    one, same, other = (lab.play(f"fill A value={v}", layer=False).checksums for v in (1, 1, 2))
    assert one == same != other


def test_invalid_use_is_seen(lab):
    result = lab.play("fill A:2:8", layer=False, check=False, driver="null")
    assert "VUID-vkCmdFillBuffer-dstOffset-00025" in result.validation_errors[0]


@pytest.mark.parametrize("syncval", [False, True])
def test_synchronization_validation_can_be_added(lab, syncval):
    result = lab.play("dispatch write A; copy A B", layer=False, syncval=syncval, check=False)
    assert any("SYNC-HAZARD" in error for error in result.validation_errors) == syncval


def test_own_shaders(lab):
    source = """#version 450
        layout(constant_id = 0) const uint answer = 0;
        layout(binding = 0) buffer To { uint to; };
        void main() { to = answer; }"""
    lab.shader("answer.comp", source)
    result = lab.play("dispatch answer A spec=42; submit; wait queue; print A:0:4", layer=False)
    assert result.words == [[42]]


@pytest.mark.parametrize("scenario", ["fil A", "fill A valu=1", "fill Z", "barrier comput all"])
def test_mistakes_in_a_scenario_are_refused(lab, scenario):
    result = lab.play(scenario, layer=False, validation=None, driver="null", check=False)
    assert result.status == 2
    assert result.stderr.startswith("player: line 1:")
