"""A racy scenario and its minimal cure, written as one text.

`[text]` is only in the cure, and `[racy|cured]` differs between the two. An expected verdict is
a kind of race, with "certain" or "possible" in front unless either would be right.
"""

import re
from collections.abc import Mapping
from typing import Any

import pytest

from support.lab import Lab
from support.result import Result

CHOICE = re.compile(r"\[(?:([^]|]*)\|)?([^]]*)\]")


def racy(pair: str) -> str:
    return CHOICE.sub(lambda match: match[1] or "", pair)


def cured(pair: str) -> str:
    return CHOICE.sub(lambda match: match[2], pair)


def each_pair(pairs: Mapping[str, tuple[str, str]]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize(("expected", "pair"), pairs.values(), ids=pairs.keys())


def assert_verdict(result: Result, expected: str) -> None:
    if " " in expected or expected == "clean":
        assert result.verdict == expected
    else:
        assert {race["kind"] for race in result.races} == {expected}
    assert result.totals["unresolved_dispatches"] == 0


def check_pair(lab: Lab, expected: str, pair: str, **options: Any) -> None:
    assert_verdict(lab.play(racy(pair), **options), expected)
    assert_verdict(lab.play(cured(pair), **options), "clean")
