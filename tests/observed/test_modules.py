"""Every rewritten module is valid, and the layer's own shader is that of its source."""

import hashlib
import subprocess

import pytest
from observed.kernels import KERNELS

from support import machine

REWRITE = machine.BUILD / "tests/timing/rewrite_file"
TOOLS = machine.TOOLS / "lavapipe/bin"
PLAYER = sorted(machine.SOURCE.glob("shaders/player/*.comp"))
OTHER_COMPILERS = ("dxc", "matrices", "naga", "slang")


def output(*command, given=None):
    return subprocess.run(command, input=given, check=True, stdout=subprocess.PIPE).stdout


def valid_twin(path, target):
    twin = output(REWRITE, path, "main", "observe")
    output(machine.require(TOOLS / "spirv-val"), "--target-env", target, "-", given=twin)
    text = output(TOOLS / "spirv-dis", "-", given=twin).decode()
    assert "OpAtomicOr" in text
    return text


@pytest.mark.parametrize("shader", PLAYER, ids=lambda path: path.stem)
@pytest.mark.parametrize(("target", "optimize"), [("vulkan1.1", "-O0"), ("vulkan1.3", "-O")])
def test_the_players_kernels(lab, shader, target, optimize):
    path = lab.shader(shader.name, shader.read_text(), f"--target-env={target}", optimize)
    valid_twin(path, target)


@pytest.mark.parametrize("name", KERNELS)
def test_each_kind_of_access(lab, name):
    valid_twin(lab.kernel(name, *KERNELS[name]), "vulkan1.2")


@pytest.mark.parametrize("name", OTHER_COMPILERS)
def test_other_compilers(name):
    valid_twin(machine.SOURCE / f"tests/spirv/plan_corpus/{name}.spv", "vulkan1.3")


def test_untyped_pointers_are_refused():
    path = machine.SOURCE / "tests/spirv/plan_corpus/untyped.spv"
    done = subprocess.run([REWRITE, path, "main", "observe"], capture_output=True, check=False)
    assert done.returncode == 1
    assert done.stderr


def test_an_unrolled_shader_gains_no_loop_and_no_search(lab):
    buffer = "layout(binding = 0) buffer B { vec4 b[]; };"
    path = lab.kernel("copy", buffer, "b[i] = b[uint(b[src].x)];", dense=True)
    text = valid_twin(path, "vulkan1.2")
    assert text.count("OpLoopMerge") == 1
    assert "OpAtomicCompareExchange" not in text


def test_the_embedded_collector_was_made_from_its_source():
    source = (machine.SOURCE / "shaders/observe/collect.comp").read_bytes()
    embedded = (machine.SOURCE / "layer/active/observe/collect.inc").read_text()
    checksum = hashlib.sha256(source).hexdigest()[:32]
    assert embedded.split("\n")[0].endswith(checksum), "run shaders/observe/embed"
