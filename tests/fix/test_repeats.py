"""Racy work that repeats is not analysed each time, which must change no result."""

import random

import pytest

BARRIERS = [
    "barrier compute/shader_write compute/shader_read",
    "barrier",
    "barrier compute compute A",
]


def frame(choose):
    statements = []
    for _ in range(12):
        source, target = choose.sample(["A:0:256", "A:256:256", "B:0:256", "C:0:256"], 2)
        statements.append(
            choose.choice(
                [f"dispatch copy {source} {target}"] * 4
                + [f"fill {target}", "next", "submit", choose.choice(BARRIERS)]
            )
        )
    return "; ".join(statements)


def summary(result):
    counts = {each["fingerprint"]: each["count"] for each in result.races}
    return counts, result.totals["inserted_barriers"]


@pytest.mark.parametrize("mode", ["report", "fix", "relax"])
@pytest.mark.parametrize("seed", range(6))
def test_counts_are_those_of_one_round_times_the_rounds(lab, seed, mode):
    work = f"dispatch write A; submit; {frame(random.Random(seed))}; fill A; submit; wait queue"

    def play(rounds):
        scenario = f"repeat {rounds} {{ {work} }}"
        return summary(
            lab.play(scenario, mode=mode, driver="null", validation=None, graph_nodes=20)
        )

    (counts, inserted), many = play(1), play(40)
    assert counts
    assert many == ({key: count * 40 for key, count in counts.items()}, inserted * 40)


@pytest.mark.parametrize("mode", ["fix", "relax"])
@pytest.mark.parametrize("seed", range(6))
def test_new_work_behind_a_repeat_is_cured(steer, seed, mode):
    choose = random.Random(seed)
    start = f"dispatch write A; dispatch copy A B; {frame(choose)}; submit"
    rounds = [f"repeat 5 {{ {start}; wait queue }}"]
    rounds += [f"{start}; {frame(choose)}; submit; wait queue" for _ in range(20)]
    steered = steer("; ".join(rounds), mode, driver="null", validation=None, graph_nodes=0)
    assert (steered.beneath.verdict, steered.not_cured) == ("clean", [])


def test_new_work_behind_a_repeat_is_reported(lab):
    start = "dispatch write A; dispatch copy A B; submit"
    scenario = f"repeat 6 {{ {start}; wait queue }}; repeat 1 {{ {start}; copy B C }}"
    result = lab.play(scenario, graph_nodes=0)
    assert sorted(each["count"] for each in result.races) == [1, 7]
