"""Builds shaders and prints their plans. plan_print.c has the options and the notation."""

import subprocess
from pathlib import Path

from support.lab import Lab
from support.machine import BUILD, TOOLS, require

PRELUDE = """#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
#ifndef SIZE
#define SIZE local_size_x = 64
#endif
layout(SIZE) in;
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 1) buffer B { uint b[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint v[]; };
#ifndef PUSH
#define PUSH uint n, m, k;
#endif
layout(push_constant, scalar) uniform Push { PUSH };
#define X gl_GlobalInvocationID.x
#define Y gl_GlobalInvocationID.y
#define GROUP gl_WorkGroupID.x
#define LOCAL gl_LocalInvocationID.x
"""


def plan_of(module: Path, options: str) -> str:
    command = [str(BUILD / "tests/spirv/plan_print"), str(module), *options.split()]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return "; ".join(printed.splitlines())


def glsl(lab: Lab, body: str, declarations: str = "", *options: str) -> Path:
    """Declarations that start with # go ahead of the prelude."""
    lines = declarations.splitlines()
    version, rest = PRELUDE.split("\n", 1)
    first, later = [[line for line in lines if line.startswith("#") == x] for x in (True, False)]
    source = "\n".join([version, *first, rest, *later, f"void main() {{ {body} }}"])
    return lab.shader("test.comp", source, "--target-env=vulkan1.2", *options)


def assemble(source: Path, folder: Path) -> Path:
    """Needs tools that are newer than Debian 12's, and checks that the module is valid."""
    module = folder / f"{source.stem}.spv"
    for tool, *arguments in ("spirv-as", source, "-o", module), ("spirv-val", module):
        program = require(TOOLS / "lavapipe/bin" / str(tool))
        subprocess.run([program, "--target-env", "vulkan1.3", *map(str, arguments)], check=True)
    return module
