"""Call sites in programs that are built in other ways than the project's own."""

import re
import subprocess

import pytest

# Two fills race. In C++ they go through vulkan.hpp, from a function template.
FILL = """
#ifdef __cplusplus
#include <vulkan/vulkan.hpp>
template <int N> void fill_again(vk::CommandBuffer c, VkBuffer b) { c.fillBuffer(b, 0, 64, N); }
#define fill_again fill_again<2>
#else
#include <vulkan/vulkan.h>
static void fill_again(VkCommandBuffer c, VkBuffer b) { vkCmdFillBuffer(c, b, 0, 64, 2); }
#endif
"""
MAIN = """
#include "fill.h"
#define MAKE(type, name, ...) type name = {VK_STRUCTURE_TYPE_##__VA_ARGS__}
int main(void) {
    VkInstance instance; VkPhysicalDevice gpu; VkDevice device; VkQueue queue; VkBuffer buffer;
    VkDeviceMemory memory; VkCommandPool pool; VkCommandBuffer commands;
    uint32_t one = 1; float priority = 1;
    MAKE(VkInstanceCreateInfo, a, INSTANCE_CREATE_INFO);
    MAKE(VkDeviceQueueCreateInfo, b, DEVICE_QUEUE_CREATE_INFO, 0, 0, 0, 1, &priority);
    MAKE(VkDeviceCreateInfo, c, DEVICE_CREATE_INFO, 0, 0, 1, &b);
    MAKE(VkBufferCreateInfo, d, BUFFER_CREATE_INFO, 0, 0, 64, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    MAKE(VkMemoryAllocateInfo, e, MEMORY_ALLOCATE_INFO, 0, 4096);
    MAKE(VkCommandPoolCreateInfo, f, COMMAND_POOL_CREATE_INFO);
    vkCreateInstance(&a, 0, &instance); vkEnumeratePhysicalDevices(instance, &one, &gpu);
    vkCreateDevice(gpu, &c, 0, &device); vkGetDeviceQueue(device, 0, 0, &queue);
    vkCreateBuffer(device, &d, 0, &buffer); vkAllocateMemory(device, &e, 0, &memory);
    vkBindBufferMemory(device, buffer, memory, 0); vkCreateCommandPool(device, &f, 0, &pool);
    MAKE(VkCommandBufferAllocateInfo, g, COMMAND_BUFFER_ALLOCATE_INFO, 0, pool,
         VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1);
    MAKE(VkCommandBufferBeginInfo, h, COMMAND_BUFFER_BEGIN_INFO);
    MAKE(VkSubmitInfo, i, SUBMIT_INFO, 0, 0, 0, 0, 1, &commands);
    vkAllocateCommandBuffers(device, &g, &commands); vkBeginCommandBuffer(commands, &h);
    vkCmdFillBuffer(commands, buffer, 0, 64, 1);
    fill_again(commands, buffer);
    vkEndCommandBuffer(commands); vkQueueSubmit(queue, 1, &i, 0);
    return vkDeviceWaitIdle(device);
}
"""

pytestmark = pytest.mark.uninstrumented


def run_built_by(lab, compiler):
    """Compiles from a build folder with relative paths, as Meson and most Makefiles do."""
    for folder in ("src", "build"):
        (lab.folder / folder).mkdir(exist_ok=True)
    (lab.folder / "src/fill.h").write_text(FILL)
    (lab.folder / "src/main.c").write_text(MAIN)
    command = [*compiler.split(), "../src/main.c", "-lvulkan", "-o", "app"]
    subprocess.run(command, cwd=lab.folder / "build", check=True)
    return lab.run([lab.folder / "build/app"], validation=None)


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -g",
        "gcc -gdwarf-4 -O2",
        "clang-22 -g -gdwarf64",
        "gcc -g -O2 -flto",
        "clang-22 -gdwarf-4",
        "clang-22 -gdwarf-5",
        "g++ -g",
    ],
)
def test_relative_source_paths_lead_to_the_line(lab, vkdeps, compiler):
    result = run_built_by(lab, compiler)
    (race,) = result.races
    assert race["first"]["site"][0]["file"] == str(lab.folder / "src/main.c")
    name = "fill_again<2>" if compiler.startswith("g++") else "fill_again"
    assert [frame["function"] for frame in race["second"]["site"][:2]] == [name, "main"]
    shown = vkdeps("show", result.out).stdout
    assert re.search(r"^src/fill.h:\d+: error: .*\n +\d+ \| .* void fill_again", shown, re.M)


def test_without_debug_information_a_site_is_a_module_and_offset(lab, vkdeps):
    result = run_built_by(lab, "gcc -s")
    offset = result.races[0]["second"]["site"][0]["offset"]
    assert f"app+{offset:#x}: error: " in vkdeps("show", result.out).stdout


def test_a_fingerprint_survives_a_rebuild(lab):
    compilers = ("gcc -g", "gcc -g -O2", "clang-22 -g -O1")
    builds = (run_built_by(lab, compiler) for compiler in compilers)
    assert len({result.races[0]["fingerprint"] for result in builds}) == 1


@pytest.mark.parametrize(
    ("patterns", "is_silenced"),
    [
        ("racy.c", True),
        ("samples/racy/*", True),
        ("racy/racy.c:{line}", True),
        ("racy.c:1", False),
        ("acy.c", False),
        ('"WAW", "RAW"', True),
        ("WAW; RAW", True),
        ("WAW\r\nRAW\r\n", True),
        ("0x{fingerprint}", True),
    ],
)
def test_suppressions_as_people_type_them(lab, patterns, is_silenced):
    (race,) = lab.sample("racy", validation=None).races
    typed = patterns.format(line=race["second"]["site"][0]["line"], **race)
    result = lab.sample("racy", validation=None, suppress=typed)
    assert (result.totals["suppressed_findings"], len(result.races)) == (
        is_silenced,
        not is_silenced,
    )
