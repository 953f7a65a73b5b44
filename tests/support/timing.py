"""Reads the timing of a run on one device."""

from typing import Any

from support import machine
from support.lab import Lab
from support.result import Json, Result


def figures(result: Result) -> Json:
    (device,) = result.report["timing"]["devices"]
    return dict(device)


def untimed(result: Result) -> dict[str, int]:
    return {entry["reason"]: entry["count"] for entry in figures(result)["untimed_dispatches"]}


def count(samples: Json) -> int:
    return int(samples["samples"] + samples["warm_up_samples"])


def driver_calls(lab: Lab, scenario: str, **options: Any) -> list[str]:
    env = {"FAULT_TRACE": "1"}
    return lab.play(
        scenario, beneath=machine.FAULT_LAYER, validation=None, env=env, **options
    ).printed("call")
