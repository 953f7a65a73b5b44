"""The rules of docs/architecture.md that keep the layer portable."""

import re

from support.machine import SOURCE

LAYER = SOURCE / "layer"
BOTTOM_UP = ["base", "spirv", "sync", "state", "audit", "report", "active", "hooks"]
STANDARD = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|math|string|std\w+)\.h"
    r"|(vulkan|spirv)/.*|ut(hash|list)\.h|jansson\.h|vulkan_\w+\.h|getopt\.h"
    r"|sys/param\.h|link\.h"  # For macros and ELF's types only.
)


def includes(pattern):
    return [
        (path.relative_to(LAYER), header)
        for path in LAYER.rglob("*.[ch]")
        for header in re.findall(f"^#include {pattern}", path.read_text(), re.MULTILINE)
    ]


def test_only_the_platform_files_know_the_operating_system():
    users = {str(path) for path, header in includes("<(.*)>") if not STANDARD.fullmatch(header)}
    assert "base/platform.c" in users
    assert {path for path in users if not path.startswith("base/platform")} == set()


def test_folders_depend_one_way():
    uses = {(path.parts[0], folder) for path, folder in includes('"(\\w+)/')}
    allowed = {(user, used) for i, user in enumerate(BOTTOM_UP) for used in BOTTOM_UP[: i + 1]}
    assert ("hooks", "state") in uses
    assert uses - allowed == {("cli", "cli"), ("cli", "base")}
