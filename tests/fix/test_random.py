"""Random programs, judged underneath by synchronization validation and by a second vkdeps."""

import random

import pytest

from support.programs import seeds

SOURCES = ["compute/shader_write", "transfer/transfer_write", "all/memory_write", "compute", "top"]
DESTINATIONS = [
    "compute/shader_read+shader_write+uniform_read",
    "transfer/transfer_read+transfer_write",
    "compute+indirect/shader_read+shader_write+indirect_read",
    "all/memory_read+memory_write",
    "vertex_input+fragment/attribute_read+shader_read",
    "transfer",
]


class Program:
    """With `whole`, shaders touch all that is bound, so the validation layer's view is exact."""

    def __init__(self, seed, whole):
        self.random = random.Random(seed)
        self.whole = whole
        self.serial = 0
        self.barrier_share = self.random.choice([0.1, 0.3, 0.5])

    def part(self, names="ABCDEF"):
        return f"{self.random.choice(names)}:{self.random.choice([0, 256])}:256"

    def masks(self):
        return f"{self.random.choice(SOURCES)} {self.random.choice(DESTINATIONS)}"

    def barrier(self):
        choose = self.random.choice
        target = choose(["", "", self.part(), choose("ABCDEF"), "I", "I from=undefined"])
        return f"barrier {self.masks()} {target} v={choose('12')}"

    def work(self):
        first, second = self.part("ACE"), self.part("BDF")
        first, second = self.random.sample([first, second], 2)
        bind = self.random.choice(["set"] * 8 + ["push", "after_bind"])
        choices = [
            f"dispatch write {first} bind={bind}",
            f"dispatch copy {first} {second} bind={bind}",
            f"dispatch copy_uniform uniform@{first} {second}",
            f"dispatch write {first} indirect=G",
            "fill G:0:12 value=1",
            f"fill {first}",
            f"copy {first} {second}",
            "dispatch write_image I",
            f"dispatch read_image I {first}",
        ]
        if not self.whole:
            offset = self.random.randrange(100)
            choices += [f"dispatch write {first[0]} dst={offset}", f"dispatch atomic {first}"]
        return self.random.choice(choices)

    def plain(self, most):
        count = self.random.randint(1, most)
        return "; ".join(
            self.barrier() if self.random.random() < self.barrier_share else self.work()
            for _ in range(count)
        )

    def event(self):
        masks, name = self.masks(), f"E{self.serial}"
        between = self.random.choice(["", "next; ", "submit; "])
        return f"set_event {name} {masks}; {self.plain(2)}; {between}wait_event {name} {masks}"

    def render(self):
        # Draws are not kept apart from draws, so each pass has an attachment of its own.
        target = f"color=T{self.serial}"
        draw = self.random.choice([f"draw vertices={self.part()}", f"draw {self.part()} frag=read"])
        body = self.random.choice(
            [
                f"render {target} {{ {draw} }}",
                f"render {target} style=classic {{ secondary {{ {draw} }} }}",
                f"render {target} suspend=1 {{ }}; next; render {target} resume=1 {{ {draw} }}",
            ]
        )
        return f"image T{self.serial}; {body}"

    def step(self):
        self.serial += 1
        stage = self.random.choice(["compute", "transfer", "all"])
        return self.random.choice(
            [
                lambda: self.plain(8),
                lambda: self.plain(8),
                lambda: f"secondary times={self.random.choice('112')} {{ {self.plain(5)} }}",
                lambda: "next",
                lambda: f"submit v={self.random.choice('12')}",
                lambda: f"submit; begin simultaneous; {self.plain(5)}; submit; resubmit",
                lambda: f"submit signal=S; {self.plain(3)}; submit wait=S@{stage}",
                lambda: f"submit fence=F{self.serial}; {self.plain(2)}; wait fence F{self.serial}",
                self.event,
                self.render,
            ]
        )()

    def text(self):
        statements = "; ".join(self.step() for _ in range(60)).split("; ")
        # The player prepares an image in a submission of its own, and waits for it.
        images = [each for each in statements if each.startswith("image ")]
        rest = [each for each in statements if each not in images]
        return "; ".join(["image I size=8", *images, "host_write G 1 1 1", *rest])


@pytest.mark.parametrize("mode", ["fix", "relax"])
@pytest.mark.parametrize("seed", seeds(12))
def test_no_race_is_left(lab, steer, seed, mode):
    program = Program(seed, whole=seed % 2 == 0)
    scenario = program.text()
    print(scenario)
    steered = steer(scenario, mode, syncval=program.whole, check=False)
    plain = lab.play(scenario, mode="serialize")
    assert steered.result.status == 0
    assert steered.beneath.verdict == "clean"
    assert steered.not_cured == []
    # A write that is available before the next one is no race, but the validation layer objects.
    errors = steered.result.validation_errors
    assert all("WRITE-AFTER-WRITE" in error for error in errors)
    assert len(errors) <= sum(each["count"] for each in steered.beneath.findings("unnamed_write"))
    assert steered.result.verdict == plain.verdict != "clean"
    assert steered.result.checksums == plain.checksums


@pytest.mark.parametrize("seed", range(4))
def test_as_few_barriers_as_this_order_allows(steer, seed):
    choose = random.Random(seed)
    statements, fewest, read, written = [], 0, set(), set()
    for _ in range(200):
        source, target = choose.sample([f"{name}:{256 * i}" for name in "AB" for i in range(8)], 2)
        if source in written or target in read | written:
            fewest, read, written = fewest + 1, set(), set()
        read.add(source)
        written.add(target)
        statements.append(f"dispatch copy {source} {target}")
    assert steer("; ".join(statements)).inserted == fewest
