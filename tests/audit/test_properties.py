"""Seeded random programs, compared with a brute-force model and with a second run."""

import random
from dataclasses import dataclass, field

import pytest

from support.programs import Program, seeds

SLOTS = 4  # Of 64 words, in each buffer.
SOURCES = ["compute/shader_write", "transfer/transfer_write", "compute", "all/memory_write"]
TARGETS = [
    "compute/shader_read+shader_write",
    "transfer/transfer_read+transfer_write",
    "compute",
    "all/memory_read+memory_write",
]
FULL = "barrier all/memory_write all/memory_read+memory_write"


@dataclass
class Statement:
    text: str
    reads: set = field(default_factory=set)
    writes: set = field(default_factory=set)

    def conflicts_with(self, other):
        return bool(self.writes & (other.reads | other.writes) or self.reads & other.writes)


def random_work(rng):
    source, target = rng.sample("ABCD", 2)
    count = rng.randint(1, 2)
    src, dst = rng.randint(0, SLOTS - count), rng.randint(0, SLOTS - count)
    reads = {(source, src + i) for i in range(count)}
    writes = {(target, dst + i) for i in range(count)}
    part, words = f"{target}:{dst * 256}:{count * 256}", f"dst={dst * 64} n={count * 64}"
    return rng.choice(
        [
            Statement(f"dispatch write {target} {words}", set(), writes),
            Statement(f"dispatch copy {source} {target} src={src * 64} {words}", reads, writes),
            Statement(f"fill {part}", set(), writes),
            Statement(f"copy {source}:{src * 256}:{count * 256} {part}", reads, writes),
        ]
    )


def random_barrier(rng):
    resource = rng.choice(["", "", "A", "B:0:512", "C:256:512"])
    return Statement(f"barrier {rng.choice(SOURCES)} {rng.choice(TARGETS)} {resource}")


def random_program(rng, length, full_share, breaks=("next", "submit", "submit; wait queue")):
    """A full barrier precedes each conflict with a chance of `full_share`."""
    program, unordered = [], []
    for _ in range(length):
        work = random_work(rng)
        while rng.random() < 0.5:
            program.append(random_barrier(rng))
        if rng.random() < 0.2 or (
            any(work.conflicts_with(other) for other in unordered) and rng.random() < full_share
        ):
            program.append(Statement(FULL))
            unordered = []
        if program and rng.random() < 0.15:
            program.append(Statement(rng.choice(breaks)))
        program.append(work)
        unordered.append(work)
    return program


def play(lab, program, **settings):
    scenario = "; ".join(statement.text for statement in program)
    return lab.play(scenario, driver="null", validation=None, **settings)


def verdicts_of(result):
    return [b["verdict"] for graph in result.report["graphs"] for b in graph["barriers"]]


def without(program, dropped):
    barriers = [s for s in program if s.text.startswith("barrier")]
    gone = {id(barriers[index]) for index in dropped}
    return [s for s in program if id(s) not in gone]


def removable_of(result):
    return [i for i, verdict in enumerate(verdicts_of(result)) if verdict == "removable"]


def races_of(result):
    (graph,) = result.report["graphs"]
    return {(e["from"], e["to"], e["kind"]) for e in graph["edges"] if not e["ordered"]}


@pytest.mark.parametrize("seed", range(12))
def test_levels_match_a_brute_force_model(lab, seed):
    program = random_program(random.Random(seed), 120, 0.5, breaks=["next"])
    work = [statement for statement in program if statement.writes]
    levels = []
    for index, later in enumerate(work):
        earlier = [levels[i] + 1 for i in range(index) if work[i].conflicts_with(later)]
        levels.append(max(earlier, default=0))
    (graph,) = play(lab, program).report["graphs"]
    assert [node["level"] for node in graph["nodes"]] == levels
    assert all(work[e["from"]].conflicts_with(work[e["to"]]) for e in graph["edges"])
    assert [levels[node] for node in graph["critical_path"]] == list(range(max(levels) + 1))


@pytest.mark.parametrize("seed", range(24))
def test_dropping_the_removable_barriers_adds_no_hazard(lab, seed):
    program = random_program(random.Random(seed), [20, 400][seed % 2], [1, 0.8][seed // 2 % 2])
    before = play(lab, program)
    removable = removable_of(before)
    assert removable
    after = play(lab, without(program, removable))
    assert races_of(after) == races_of(before)
    assert bool(after.races) == bool(before.races) == bool(races_of(before))
    assert len(after.findings("unnamed_write")) <= len(before.findings("unnamed_write"))


@pytest.mark.parametrize("seed", range(6))
def test_in_a_short_program_every_other_barrier_is_needed(lab, seed):
    program = random_program(random.Random(seed), 14, 1)
    result = play(lab, program)
    removable = removable_of(result)
    for kept in set(range(len(verdicts_of(result)))) - set(removable):
        thinned = play(lab, without(program, [*removable, kept]))
        assert thinned.races or thinned.findings("unnamed_write"), kept


@pytest.mark.parametrize("seed", range(12))
def test_a_partial_capture_drops_nothing_that_the_rest_needs(lab, seed):
    rng = random.Random(seed)
    before, middle, after = (random_program(rng, 25, 1, breaks=["next"]) for _ in range(3))
    # The middle part holds the barriers that order it against its neighbours.
    middle = [Statement(FULL), *middle, Statement(FULL), *(random_barrier(rng) for _ in range(3))]
    before, after = [*before, Statement("submit")], [Statement("submit"), *after]
    removable = removable_of(play(lab, before + middle + after, capture_submissions="2"))
    assert removable
    assert not play(lab, before + without(middle, removable) + after).races


def unordered_pairs(result):
    return {
        (index, each["from"], each["to"], each["kind"])
        for index, graph in enumerate(result.report["graphs"])
        for each in graph["edges"]
        if not each["ordered"]
    }


@pytest.mark.parametrize("seed", seeds(40))
def test_removable_among_events_semaphores_secondaries_and_transitions(lab, seed):
    program = Program(seed, [4, 10, 30][seed % 3], queues=1 + seed // 3 % 2)
    before = lab.play(program.text, driver="null", validation=None)
    labels = {
        before.report["audit"]["texts"][barrier["label"]]
        for graph in before.report["graphs"]
        for barrier in graph["barriers"]
        if barrier["verdict"] == "removable"
    }
    assert len(labels) == before.totals["removable_barriers"]
    after = lab.play(program.without(labels), driver="null", validation=None)
    assert unordered_pairs(after) == unordered_pairs(before)
    assert bool(after.races) == bool(before.races)
