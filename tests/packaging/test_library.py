"""What the layer's library asks of the process that loads it."""

import re
import subprocess

import pytest

from support.machine import BUILD, LIBRARY

pytestmark = pytest.mark.uninstrumented


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def symbols(which):
    return [name.split("@")[0] for name in output_of("nm", "-Dj", which, LIBRARY).split()]


def test_exports_one_symbol():
    assert symbols("--defined-only") == ["vkNegotiateLoaderLayerInterfaceVersion"]


def test_needs_only_libc():
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "-d", LIBRARY))
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def test_cannot_end_the_process_or_catch_its_signals():
    forbidden = {"exit", "_exit", "__assert_fail", "signal", "sigaction", "printf", "puts"}
    assert not forbidden & set(symbols("--undefined-only"))


@pytest.mark.parametrize("env", [{}, {"VKDEPS": "0"}, {"VKDEPS": "1", "VKDEPS_DISABLE": "1"}])
def test_is_not_even_loaded_unless_enabled(lab, env):
    installed = {"XDG_DATA_DIRS": str(BUILD / "share"), "LD_DEBUG": "files"}
    result = lab.sample("racy", layer=False, validation=None, env=installed | env)
    assert "libvulkan_lvp" in result.stderr
    assert LIBRARY.name not in result.stderr
    assert not result.out.exists()


def test_loading_the_library_does_nothing(lab):
    result = lab.sample("racy", layer=False, validation=None, env={"LD_PRELOAD": str(LIBRARY)})
    assert result.stderr == ""
    assert not result.out.exists()
