"""Rewritten modules are valid, and those that cannot be rewritten are refused with a reason."""

import subprocess

import pytest

from support import machine

REWRITE = machine.BUILD / "tests/timing/rewrite_file"
TOOLS = machine.TOOLS / "lavapipe/bin"
SHADERS = sorted(machine.SOURCE.glob("shaders/player/*.comp"))

PREAMBLE = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index
OpEntryPoint GLCompute %other "other"
OpExecutionMode %main LocalSize 8 1 1
OpExecutionMode %other LocalSize 2 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %Push Block
OpMemberDecorate %Push 0 Offset 0
OpMemberDecorate %Push 1 Offset 16
OpMemberDecorate %Push 1 RowMajor
OpMemberDecorate %Push 1 MatrixStride 16
%void = OpTypeVoid
%function = OpTypeFunction %void
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%vector = OpTypeVector %float 4
%matrix = OpTypeMatrix %vector 4
%zero = OpConstant %int 0
%Push = OpTypeStruct %int %matrix
%PushPointer = OpTypePointer PushConstant %Push
%IntPointer = OpTypePointer PushConstant %int
%InputPointer = OpTypePointer Input %int
%push = OpVariable %PushPointer PushConstant
%other_push = OpVariable %PushPointer PushConstant
%index = OpVariable %InputPointer Input
%other = OpFunction %void None %function
%other_start = OpLabel
%other_word = OpAccessChain %IntPointer %other_push %zero
OpReturn
OpFunctionEnd
%main = OpFunction %void None %function
%start = OpLabel
%signed_index = OpLoad %int %index
"""


def tool(name, *arguments, **options):
    command = [machine.require(TOOLS / name), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def rewrite(path, entry_point="main"):
    return subprocess.run([REWRITE, path, entry_point], capture_output=True, check=False)


def valid_twin(path, target, entry_point="main"):
    done = rewrite(path, entry_point)
    assert done.returncode == 0, done.stderr
    tool("spirv-val", "--target-env", target, "-", input=done.stdout)
    text = tool("spirv-dis", "-", input=done.stdout).decode()
    assert text.count("OpReadClockKHR") == 2
    return text


def assemble(folder, body):
    path = folder / "module.spv"
    source = f"{PREAMBLE}{body}\nOpReturn\nOpFunctionEnd\n".encode()
    tool("spirv-as", "--target-env", "vulkan1.0", "-", "-o", path, input=source)
    tool("spirv-val", "--target-env", "vulkan1.0", path)
    return path


@pytest.mark.parametrize("shader", SHADERS, ids=lambda path: path.stem)
@pytest.mark.parametrize(("target", "optimize"), [("vulkan1.1", "-O0"), ("vulkan1.3", "-O")])
def test_the_players_kernels(lab, shader, target, optimize):
    valid_twin(
        lab.shader(shader.name, shader.read_text(), f"--target-env={target}", optimize), target
    )


def test_the_vulkan_memory_model_needs_no_device_scope(lab):
    source = """#version 450
        #pragma use_vulkan_memory_model
        #extension GL_KHR_memory_scope_semantics : require
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer To { uint to[]; };
        void main() { to[gl_WorkGroupID.x] = gl_NumWorkGroups.x + gl_LocalInvocationIndex; }"""
    text = valid_twin(lab.shader("model.comp", source, "--target-env=vulkan1.3"), "vulkan1.3")
    assert text.count("BuiltIn WorkgroupId") == 1
    assert "VulkanMemoryModelDeviceScope" not in text


@pytest.mark.parametrize(("entry_point", "size"), [("main", "8 1 1"), ("other", "2 1 1")])
def test_one_entry_point_is_kept(tmp_path, entry_point, size):
    text = valid_twin(assemble(tmp_path, "%all = OpLoad %Push %push"), "vulkan1.0", entry_point)
    assert text.count("OpEntryPoint") == text.count("OpExecutionMode") == 1
    assert f"LocalSize {size}" in text


def test_a_load_of_all_push_constants_keeps_their_layout(tmp_path):
    text = valid_twin(assemble(tmp_path, "%all = OpLoad %Push %push"), "vulkan1.0")
    assert text.count("RowMajor") == text.count("MatrixStride 16") == 2


def test_push_constants_that_are_handed_on_are_refused(tmp_path):
    done = rewrite(assemble(tmp_path, "%copy = OpCopyObject %PushPointer %push"))
    assert b"in a way that is not rewritten" in done.stderr


@pytest.mark.parametrize(("words", "fits"), [(62, True), (63, False)])
def test_the_slot_needs_the_last_eight_bytes(lab, words, fits):
    source = f"""#version 450
        layout(push_constant) uniform Push {{ uint words[{words}]; }};
        layout(binding = 0) buffer To {{ uint to[]; }};
        void main() {{ to[0] = words[to[1]]; }}"""
    path = lab.shader("wide.comp", source)
    if fits:
        valid_twin(path, "vulkan1.0")
    else:
        assert b"no 8 bytes free" in rewrite(path).stderr


def test_a_missing_entry_point_is_refused(tmp_path):
    assert b"lacks the entry point" in rewrite(assemble(tmp_path, ""), "absent").stderr
