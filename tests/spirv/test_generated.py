"""Random programs run on lavapipe: each store must lie in the prediction, and each claim hold.

VKDEPS_SEEDS=FIRST-LAST tries other programs.
"""

import os
from collections import Counter

from spirv.programs import Generator
from support.machine import BUILD, SOURCE

FIRST, LAST = map(int, os.environ.get("VKDEPS_SEEDS", "1-60").split("-"))
OPTIONS = [f"-I{SOURCE}/shaders/analysis", "--target-env=vulkan1.1"]


def test_predictions_hold(lab):
    totals = Counter()
    for seed in range(FIRST, LAST + 1):
        source = Generator(seed).program()
        shader = lab.shader(f"{seed}.comp", source, *OPTIONS, "-O" if seed % 2 else "-O0")
        twin = lab.shader(f"{seed}-twin.comp", source, *OPTIONS, "-DLOGGING")
        command = [BUILD / "tests/spirv/plan_judge", shader, twin, str(seed)]
        result = lab.run(command, layer=False, validation=None, check=False)
        assert result.status == 0, f"seed {seed}: {result.stderr}\n{source}"
        totals.update({k: int(v) for k, v in (word.split("=") for word in result.stdout.split())})
    print(totals)
    # Answering "anywhere" and "no witness" every time would be right too.
    assert totals["bounded"] > totals["stores"] / 3
    assert totals["witnesses"] > totals["probes"] / 2
    assert totals["exact"] > 0
    assert totals["strided"] > 0
