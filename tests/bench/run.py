#!/usr/bin/python3
"""The CPU time that vkdeps, and Khronos synchronization validation, add to each step of a workload.

Runs on a driver that does nothing. Needs the build that tests/run makes. Prints Markdown.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import machine
from support.lab import Lab


@dataclass
class Row:
    workload: str
    size: int = 256
    steps: int = 1_000_000
    mode: str = "report"


ROWS = [
    Row("chain"),
    Row("slices"),
    Row("slices", 16384),
    Row("buffer_barriers"),
    Row("buffer_barriers", 16384),
    Row("resubmit"),
    Row("never_wait"),
    Row("small_submissions", steps=200_000),
    Row("threads"),
    Row("racy"),
    Row("racy_slices", steps=200_000),
    Row("images"),
    Row("fitted_images"),
    Row("draws"),
    Row("churn", steps=200_000),
    Row("pointers"),
    Row("array"),
    Row("array", 1_000_000),
    Row("pipelines", steps=10_000),
    Row("slices", mode="fix"),
    Row("racy", mode="fix"),
    Row("slices", mode="relax"),
]
# Its cost is flat and high, so it gets a shorter run.
PEER_STEP_DIVISOR = 20
# Only synchronization, with shader accesses, checked at submission: the cheapest way in which it
# finds a race between two dispatches.
PEER_CHECKS_OFF = (
    "VALIDATE_CORE CHECK_SHADERS THREAD_SAFETY STATELESS_PARAM OBJECT_LIFETIME UNIQUE_HANDLES "
    "SYNCVAL_RECORD_TIME_VALIDATION"
)


def measure(env: dict[str, str], row: Row, steps: int, seed: int, runs: int) -> tuple[float, float]:
    """The nanoseconds a step, and the peak MiB, of the fastest run."""
    command = [
        str(machine.BUILD / "tests/bench/bench"),
        row.workload,
        *map(str, (steps, row.size, seed)),
    ]
    outputs = [
        subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout.split()
        for _ in range(runs)
    ]
    return min((float(words[-2]), float(words[-1]) / 1024) for words in outputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="by default, all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print("| Workload | Size | Mode | vkdeps, ns | Added MiB | Validation, ns | Ratio |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: |")
    for row in ROWS:
        if args.workloads and row.workload not in args.workloads:
            continue
        with tempfile.TemporaryDirectory() as folder:
            lab = Lab(Path(folder))
            bare_env = lab.environment(driver="null", layer=False, validation=None)
            own_env = lab.environment(driver="null", validation=None, mode=row.mode, out=folder)
            peer_env = lab.environment(driver="null", layer=False, syncval=True)
            peer_env |= {f"VK_VALIDATION_{check}": "0" for check in PEER_CHECKS_OFF.split()}
            bare, bare_mib = measure(bare_env, row, row.steps, args.seed, args.runs)
            own, own_mib = measure(own_env, row, row.steps, args.seed, args.runs)
            peer, _ = measure(peer_env, row, row.steps // PEER_STEP_DIVISOR, args.seed, args.runs)
        print(
            f"| `{row.workload}` | {row.size:,} | {row.mode} | {own - bare:,.0f} "
            f"| {own_mib - bare_mib:.0f} | {peer - bare:,.0f} "
            f"| {(peer - bare) / (own - bare):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
