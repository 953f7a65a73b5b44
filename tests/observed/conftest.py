import subprocess

import pytest

from support import machine
from support.lab import Lab

EXTENSIONS = (
    "GL_EXT_buffer_reference",
    "GL_EXT_control_flow_attributes",
    "GL_EXT_nonuniform_qualifier",
    "GL_EXT_shader_explicit_arithmetic_types",
)


class ObservingLab(Lab):
    def environment(self, **options):
        return super().environment(**{"access": "observed"} | options)

    def kernel(self, name, declarations, work, *, lines=True, dense=False):
        """A shader for the player that runs `work` for each `i` below `n`.

        An unrolled loop in a shader without lines makes its buffers' probes dense.
        """
        if dense:
            work = f"[[unroll]] for (int once = 0; once < 1; once++) {{ {work} }}"
        source = (
            "#version 450\n"
            + "".join(f"#extension {extension} : require\n" for extension in EXTENSIONS)
            + f'#include "kernel.glsl"\n{declarations}\nvoid work(uint i) {{\n{work}\n}}\n'
        )
        path = self.shader(f"{name}.comp", source, "--target-env=vulkan1.2")
        if dense or not lines:
            optimizer = machine.require(machine.TOOLS / "lavapipe/bin/spirv-opt")
            subprocess.run([optimizer, "--strip-debug", path, "-o", path], check=True)
        return path


@pytest.fixture
def lab(tmp_path):
    return ObservingLab(tmp_path)
