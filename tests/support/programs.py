"""Seeded random scenarios for the null driver, whose accesses are all known while recording."""

import os
import random

SOURCES = ["compute/shader_write"] * 3 + [
    "transfer/transfer_write",
    "compute+transfer/shader_write+transfer_write",
    "all/memory_write",
    "compute",
    "transfer",
]
DESTINATIONS = ["compute/shader_read+shader_write"] * 2 + [
    "compute/shader_read",
    "transfer/transfer_read+transfer_write",
    "compute+transfer/shader_read+shader_write+transfer_read+transfer_write",
    "compute+indirect/shader_read+shader_write+indirect_read",
    "all/memory_read+memory_write",
    "compute",
    "transfer",
]


def seeds(count: int) -> range:
    """VKDEPS_SEEDS=FIRST-LAST chooses others."""
    first, last = map(int, os.environ.get("VKDEPS_SEEDS", f"0-{count - 1}").split("-"))
    return range(first, last + 1)


class Program:
    """Each pipeline barrier stands alone in a label `bN`, so that a report can name it."""

    def __init__(self, seed: int, steps: int, queues: int = 1) -> None:
        self.random = random.Random(seed)
        self.queues = queues
        self.serial = 0
        self.barriers: dict[str, str] = {}
        self.barrier_share = self.random.choice([0.2, 0.5, 0.7])
        self.plain_share = self.random.choice([0.4, 0.9])
        self.names = self.random.choice(["AB", "ABCDEF"])
        self.uses_images = self.random.random() < 0.5
        body = "; ".join(self.step() for _ in range(steps))
        self.text = f"device queues={queues}; image I size=8; {body}; submit"

    def without(self, labels: set[str]) -> str:
        text = self.text
        for label in labels:
            text = text.replace(self.barriers[label], f"label {label} {{ }}")
        return text

    def parts(self) -> list[str]:
        every = [f"{name}:{offset}:256" for name in self.names for offset in (0, 256, 512)]
        return self.random.sample(every, 2)

    def masks(self) -> str:
        return f"{self.random.choice(SOURCES)} {self.random.choice(DESTINATIONS)}"

    def barrier(self) -> str:
        targets = [""] * 6 + [self.parts()[0], self.random.choice(self.names)]
        targets += ["I", "I from=undefined"] * self.uses_images
        label = f"b{len(self.barriers)}"
        entry = f"{self.masks()} {self.random.choice(targets)}"
        if self.random.random() < 0.15:
            entry += f" and {self.masks()}"
        self.barriers[label] = f"label {label} {{ barrier {entry} }}"
        return self.barriers[label]

    def work(self) -> str:
        source, target = self.parts()
        choices = [f"dispatch copy {source} {target}"] * 4 + [
            f"dispatch write {target}",
            f"dispatch atomic {target}",
            f"dispatch write {target} indirect={source}",
            f"fill {target}",
            f"copy {source} {target}",
        ]
        choices += ["dispatch write_image I", f"dispatch read_image I {target}"] * self.uses_images
        return self.random.choice(choices)

    def plain(self, most: int) -> str:
        return "; ".join(
            self.barrier() if self.random.random() < self.barrier_share else self.work()
            for _ in range(self.random.randint(1, most))
        )

    def event(self) -> str:
        masks, name = self.masks(), f"E{self.serial}"
        between = self.random.choice(["", "next; ", "submit; "])
        return f"set_event {name} {masks}; {self.plain(3)}; {between}wait_event {name} {masks}"

    def semaphore(self) -> str:
        signal, wait = self.random.choices(["compute", "transfer", "all", "all"], k=2)
        queue = f"queue {self.random.randrange(self.queues)}"
        return f"submit signal=S@{signal}; {queue}; {self.plain(4)}; submit wait=S@{wait}"

    def step(self) -> str:
        self.serial += 1
        if self.random.random() < self.plain_share:
            return self.plain(8)
        return self.random.choice(
            [
                lambda: f"secondary times={self.random.choice('112')} {{ {self.plain(5)} }}",
                lambda: "next",
                lambda: "submit",
                lambda: "submit; wait queue",
                lambda: f"submit; begin simultaneous; {self.plain(5)}; submit; resubmit",
                lambda: f"submit fence=F{self.serial}; {self.plain(2)}; wait fence F{self.serial}",
                self.event,
                self.semaphore,
            ]
        )()
