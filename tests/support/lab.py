"""Runs scenarios and programs through the real loader. docs/testing.md shows how to use it."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pytest

from support import machine
from support.result import Result

EXIT_UNSUPPORTED = 77
# Variables that would let the developer's own set-up change a test.
INHERITED_NEVER = ("VK_", "VKDEPS", "XDG_DATA_", "XDG_CONFIG_", "DISPLAY", "WAYLAND_DISPLAY")


class Lab:
    def __init__(self, folder: Path) -> None:
        self.folder = folder  # The working folder of every run.
        self.runs = 0

    def shader(self, file_name: str, source: str, *glslc_options: str) -> Path:
        """Compiles GLSL, so that scenarios can name it. It may include the player's headers."""
        (self.folder / file_name).write_text(source)
        includes = f"-I{machine.SOURCE}/shaders/player"
        command = ["glslc", "-g", includes, *glslc_options, file_name, "-o", f"{file_name}.spv"]
        subprocess.run(command, cwd=self.folder, check=True)
        return self.folder / f"{file_name}.spv"

    def environment(
        self,
        *,
        driver: str = machine.DEFAULT_DRIVER,
        loader: str = "debian",
        layer: bool | Path = True,
        validation: Literal["above", "below"] | None = "below",
        syncval: bool = False,
        beneath: Mapping[str, Path] | None = None,
        **settings: object,
    ) -> dict[str, str]:
        """`layer` may be another build of the library; `beneath` adds layers at the bottom."""
        manifests = self.folder / "manifests"
        env = {k: v for k, v in os.environ.items() if not k.startswith(INHERITED_NEVER)}
        env |= machine.LOADERS[loader] | {
            "VK_DRIVER_FILES": str(machine.driver_manifest(manifests, driver)),
            "XDG_DATA_HOME": str(manifests),
            "XDG_DATA_DIRS": str(manifests),
            "XDG_CONFIG_HOME": str(manifests),
            "MESA_SHADER_CACHE_DIR": str(machine.TOOLS / "shader-cache"),
            "LP_NUM_THREADS": "1",
            "VK_VALIDATION_CHECK_SHADERS_CACHING": "0",
            "VK_VALIDATION_VALIDATE_SYNC": str(int(syncval)),
            "VK_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC": str(int(syncval)),
        }
        if machine.SANITIZED:
            env |= machine.SANITIZER_OPTIONS
        if driver == "null":  # It claims a limit of zero.
            env["VK_VALIDATION_MESSAGE_ID_FILTER"] = (
                "UNASSIGNED-vkAllocateMemory-maxMemoryAllocationSize"
            )
        chain: dict[str, Path] = {}  # The explicit layers, from the application down.
        if validation == "above":
            chain[machine.VALIDATION] = machine.VALIDATION_LIBRARY
        if isinstance(layer, Path):
            chain[machine.LAYER] = layer
        elif layer and validation == "above":
            chain[machine.LAYER] = machine.LIBRARY
        elif layer:
            env |= {"VKDEPS": "1", "XDG_DATA_DIRS": str(machine.BUILD / "share")}
        if validation == "below":
            chain[machine.VALIDATION] = machine.VALIDATION_LIBRARY
        chain |= beneath or {}
        if chain:
            folders = [machine.layer_folder(manifests, *entry) for entry in chain.items()]
            env["VK_INSTANCE_LAYERS"] = ":".join(chain)
            env["VK_LAYER_PATH"] = ":".join(map(str, folders))
        return env | {f"VKDEPS_{key.upper()}": str(value) for key, value in settings.items()}

    def run(
        self,
        command: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        check: bool = True,
        timeout: float = 300,  # Only to end a hang: the machine may be busy.
        **options: Any,
    ) -> Result:
        """With `check`, the program must succeed and the validation layer find no error."""
        self.runs += 1
        options.setdefault("out", self.folder / f"out{self.runs}")
        done = subprocess.run(
            command,
            env=self.environment(**options) | dict(env or {}),
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        result = Result(done.returncode, done.stdout, done.stderr, self.folder / options["out"])
        print(done.stdout, done.stderr, sep="")  # pytest shows this if the test fails.
        if result.status == EXIT_UNSUPPORTED:
            pytest.skip(result.stderr.strip().splitlines()[-1])
        if check:
            assert result.status == 0, result.stderr
            assert not result.validation_errors, result.validation_errors[0]
        return result

    def run_unwrapped(self, command: Sequence[str | Path], **options: Any) -> Result:
        """Lavapipe's shader clock wraps every 4 s, and the dispatch that it hits has no time."""
        for _ in range(10):
            result = self.run(command, **options)
            if options.get("timing") != "clock" or "shader clock wrapped" not in str(
                result.reports
            ):
                break
        return result

    def play(self, scenario: str, **options: Any) -> Result:
        return self.run_unwrapped([machine.PLAYER, scenario], **options)

    def sample(self, name: str, *arguments: str, **options: Any) -> Result:
        return self.run_unwrapped([machine.BUILD / "samples" / name, *arguments], **options)
