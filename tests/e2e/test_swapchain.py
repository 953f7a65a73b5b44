"""Acquire and present."""

from pathlib import Path

import pytest

from support.machine import require
from support.pairs import check_pair, each_pair

PAIRS = {
    "present_without_a_wait": (
        "RAW",
        "acquire I signal=S v=?; barrier all transfer/transfer_write I from=undefined; "
        "clear I; barrier transfer/transfer_write bottom I to=present; "
        "submit wait=S [signal=R]; present I [wait=R]",
    ),
    "transition_before_the_acquire": (
        "WAR",
        "repeat 12 { acquire I signal=S*i v=?; "
        "barrier [top|transfer] transfer/transfer_write I from=undefined; clear I; "
        "barrier transfer/transfer_write bottom I to=present; "
        "submit wait=S*i@transfer signal=R*i; present I wait=R*i }",
    ),
}


@pytest.mark.parametrize("version", [1, 2])
@each_pair(PAIRS)
def test_pair_in_both_versions(lab, expected, pair, version):
    check_pair(lab, expected, pair.replace("v=?", f"v={version}"))


def test_the_fence_of_an_acquire_frees_the_image(lab):
    scenario = (
        "acquire I fence=F; wait fence F; barrier top transfer/transfer_write I from=undefined"
    )
    assert lab.play(f"{scenario}; clear I").verdict == "clean"


@pytest.mark.uninstrumented
@pytest.mark.parametrize("driver", ["lavapipe26", "lavapipe22"])
def test_vkcube_has_no_finding(lab, driver):
    command = ["xvfb-run", "--auto-servernum", require(Path("/usr/bin/vkcube")), "--c", "30"]
    result = lab.run(command, driver=driver, validation=None)
    assert result.report["findings"] == []
