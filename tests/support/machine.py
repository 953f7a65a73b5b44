"""Where the build, the drivers, the loaders and the validation layer are."""

import json
import os
import platform
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VKDEPS_BUILD", SOURCE / "build")).resolve()
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vkdeps"
SANITIZED = bool(os.environ.get("VKDEPS_SANITIZE"))
SANITIZER_OPTIONS = {
    "LD_PRELOAD": str(BUILD / "tests/support/libkeep_libraries.so"),
    "ASAN_OPTIONS": "verify_asan_link_order=0",
    "LSAN_OPTIONS": f"suppressions={SOURCE}/tests/support/leaks.txt:print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    # The drivers and the loader are not instrumented, so their own synchronization is invisible.
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
}

LAYER = "VK_LAYER_VKDEPS_tracker"
LIBRARY = BUILD / "lib/libVkLayer_vkdeps.so"
PLAYER = BUILD / "tests/player/player"
COMMAND = BUILD / "bin/vkdeps"
FAULT_LAYER = {"VK_LAYER_TEST_faults": BUILD / "tests/faults/libfault_layer.so"}
VALIDATION = "VK_LAYER_KHRONOS_validation"

# Debian's chromium ships a current loader and validation layer, SwiftShader and a null driver.
CHROMIUM = Path("/usr/lib/chromium")
VALIDATION_LIBRARY = CHROMIUM / "libVkLayer_khronos_validation.so"
DRIVERS = {
    "lavapipe26": TOOLS / "lavapipe/lib/libvulkan_lvp.so",
    "lavapipe22": Path(f"/usr/lib/{platform.machine()}-linux-gnu/libvulkan_lvp.so"),
    "swiftshader": CHROMIUM / "libvk_swiftshader.so",
    "null": CHROMIUM / "libVkICD_mock_icd.so",
}
DEFAULT_DRIVER = "lavapipe26" if DRIVERS["lavapipe26"].exists() else "lavapipe22"
LOADERS: dict[str, dict[str, str]] = {"debian": {}, "current": {"LD_LIBRARY_PATH": str(CHROMIUM)}}


def require(path: Path) -> Path:
    if not path.exists():
        pytest.skip(f"{path} is missing; tests/run installs it (conda-forge needs micromamba)")
    return path


def write_manifest(path: Path, kind: str, content: dict[str, str]) -> Path:
    version = {"ICD": "1.0.1", "layer": "1.2.0"}[kind]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps({"file_format_version": version, kind: {"api_version": "1.4.0", **content}})
    )
    return path


def driver_manifest(folder: Path, name: str) -> Path:
    library = require(DRIVERS[name])
    if name == "swiftshader":
        return CHROMIUM / "vk_swiftshader_icd.json"
    return write_manifest(folder / f"{name}.json", "ICD", {"library_path": str(library)})


def layer_folder(folder: Path, name: str, library: Path) -> Path:
    """A folder for VK_LAYER_PATH that holds one explicit layer."""
    content = {
        "name": name,
        "type": "GLOBAL",
        "library_path": str(require(library)),
        "implementation_version": "1",
        "description": name,
    }
    return write_manifest(folder / name / "layer.json", "layer", content).parent
