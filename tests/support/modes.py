"""The settings that choose what the layer does, for tests that must hold under each."""

import pytest

MODES: dict[str, dict[str, str]] = {
    "defaults": {},
    **{mode: {"mode": mode} for mode in ("fix", "serialize", "relax")},
    **{timing: {"timing": timing} for timing in ("clock", "barriers", "isolated")},
    "observed": {"access": "observed"},
}
# Between them these run the code of every mode, for tests that are too slow for each alone.
BLENDS: dict[str, dict[str, str]] = {
    "defaults": {},
    "fix-observed": {"mode": "fix", "access": "observed"},
    "relax-clock": {"mode": "relax", "timing": "clock"},
    "serialize-barriers": {"mode": "serialize", "timing": "barriers"},
    "isolated": {"timing": "isolated"},
}

each_mode = pytest.mark.parametrize("settings", MODES.values(), ids=MODES.keys())
each_blend = pytest.mark.parametrize("settings", BLENDS.values(), ids=BLENDS.keys())
