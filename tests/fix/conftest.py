"""Plays a scenario with a second copy of the layer underneath, which sees what the driver gets."""

from dataclasses import dataclass

import pytest

from support import machine
from support.result import Result


@dataclass
class Steered:
    result: Result
    beneath: Result

    @property
    def inserted(self):
        return self.result.totals["inserted_barriers"]

    @property
    def steering(self):
        return self.result.report["steering"]

    @property
    def insertions(self):
        return [(each["reason"], each["ahead_of"]) for each in self.steering["insertions"]]

    @property
    def not_cured(self):
        return [each["reason"] for each in self.steering["not_cured"]]


@pytest.fixture(scope="session")
def second_layer(tmp_path_factory):
    """The same library, but its variables start with SECOND_."""
    path = tmp_path_factory.mktemp("second") / "libsecond.so"
    path.write_bytes(machine.LIBRARY.read_bytes().replace(b"VKDEPS_\0", b"SECOND_\0"))
    return path


@pytest.fixture
def steer(lab, second_layer):
    def play(scenario, mode="fix", **options):
        out = lab.folder / f"beneath{lab.runs}"
        result = lab.play(
            scenario,
            mode=mode,
            beneath={"VK_LAYER_TEST_second": second_layer},
            env={"SECOND_OUT": str(out)},
            **options,
        )
        beneath = Result(result.status, "", "", out)
        assert beneath.report["settings"]["mode"] == "report"
        return Steered(result, beneath)

    return play


@pytest.fixture
def trace(lab):
    """The work (`w`), barriers (`|`) and secondaries (`s`) that the driver gets, as recorded."""
    letters = {"Dispatch": "w", "FillBuffer": "w", "PipelineBarrier": "|", "ExecuteCommands": "s"}

    def play(scenario, **options):
        result = lab.play(
            scenario, beneath=machine.FAULT_LAYER, env={"FAULT_TRACE": "1"}, **options
        )
        calls = [call.removeprefix("Cmd").removesuffix("2") for call in result.printed("call")]
        submits = [index for index, call in enumerate(calls) if call == "QueueSubmit"]
        # The layer records its own command buffers during a submission.
        own = max(index for index, call in enumerate(calls) if call == "CreateCommandPool")
        end = own if "BeginCommandBuffer" in calls[:own] else submits[0]
        return "".join(letters.get(call, "") for call in calls[:end])

    return play
