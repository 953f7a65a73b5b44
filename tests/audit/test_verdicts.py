"""Which barriers the audit calls removable, and why the others stay."""

import pytest

MASKS = "compute/shader_write compute/shader_read+shader_write"
RW = f"barrier {MASKS}"
TO_TRANSFER = "barrier compute/shader_write transfer"
FROM_TRANSFER = "barrier transfer compute/shader_read"
DRAW = "render color=I { draw }"


def verdicts(result):
    return " ".join(b["verdict"] for graph in result.report["graphs"] for b in graph["barriers"])


# The scenario, and a verdict for each of its barriers.
CASES = {
    "independent": (f"dispatch write A; {RW}; dispatch write B", "removable"),
    "dependent": (f"dispatch write A; {RW}; dispatch copy A B", "needed"),
    "first_and_last": (f"{RW}; dispatch write A; {RW}", "removable removable"),
    "twice": (f"dispatch write A; {RW}; {RW}; dispatch copy A B", "removable needed"),
    "one_serves_two_writers": (
        f"dispatch write A; {RW}; dispatch write B; {RW}; dispatch copy A C; dispatch copy B D",
        "removable needed",
    ),
    "one_serves_two_readers": (
        f"dispatch write A; dispatch write B; {RW}; dispatch copy A C; {RW}; dispatch copy B D",
        "needed removable",
    ),
    "the_later_one_is_too_narrow": (
        f"dispatch write A; {RW}; dispatch write B; {RW} B; dispatch copy A C",
        "needed removable",
    ),
    "two_halves": (
        f"dispatch write A n=128; {RW} A:0:256; {RW} A:256:256; dispatch copy A B n=128",
        "needed needed",
    ),
    "any_range_orders_a_read": (f"dispatch copy A B; {RW} C; dispatch write A", "needed"),
    "chain": (
        f"dispatch write A; {TO_TRANSFER}; {FROM_TRANSFER}; dispatch copy A B",
        "needed needed",
    ),
    "bystander_in_a_chain": (
        f"dispatch write A; {TO_TRANSFER}; barrier indirect indirect; {FROM_TRANSFER}; "
        "dispatch copy A B",
        "needed removable needed",
    ),
    "fence_does_the_job": (
        f"dispatch write A; {RW}; submit fence=F; wait fence F; dispatch copy A B",
        "removable",
    ),
    "semaphore_does_the_job": (
        f"dispatch write A; submit signal=S; {RW}; dispatch copy A B; submit wait=S",
        "removable",
    ),
    "widens_a_wait": (
        f"dispatch write A; submit signal=S; {FROM_TRANSFER}; dispatch copy A B; "
        "submit wait=S@transfer",
        "needed",
    ),
    "widens_a_signal": (
        f"dispatch write A; {TO_TRANSFER}; submit signal=S@transfer; dispatch copy A B; "
        "submit wait=S",
        "unresolved",
    ),
    "widens_a_wait_for_the_host": (
        f"host_signal T:1; {FROM_TRANSFER}; dispatch copy A B; submit wait=T:1@transfer",
        "unresolved",
    ),
    "event_does_the_job": (
        f"dispatch write A; set_event E {MASKS}; {RW}; wait_event E {MASKS}; dispatch copy A B",
        "removable pinned",
    ),
    "needed_by_its_second_run": (
        f"begin simultaneous; dispatch write A; {RW}; submit; resubmit",
        "needed needed",
    ),
    "one_copy_of_a_secondary_is_needed": (
        f"dispatch write A; secondary times=2 {{ {RW} }}; dispatch copy A B",
        "needed needed",
    ),
    "host": ("dispatch write A; barrier compute/shader_write host/host_read", "pinned"),
    "chain_to_the_host": (
        f"dispatch write A; {TO_TRANSFER}; barrier transfer host/host_read",
        "unresolved pinned",
    ),
    "beside_a_barrier_to_the_host": (
        "dispatch write A; barrier; dispatch write B; barrier compute/shader_write host/host_read",
        "removable pinned",
    ),
    "widens_an_acquire": (
        "buffer X; barrier none transfer/transfer_read X from_family=4294967294 to_family=0; "
        f"{FROM_TRANSFER}; dispatch copy X A; {FROM_TRANSFER}; dispatch copy X B",
        "pinned unresolved removable",
    ),
    "widens_a_release": (
        f"buffer X; dispatch write X; {TO_TRANSFER}; "
        "barrier transfer none X from_family=0 to_family=4294967294",
        "unresolved pinned",
    ),
    "widens_an_event_of_the_host": (
        "host_set_event E; wait_event E host/host_write transfer/transfer_read v=1; "
        f"{FROM_TRANSFER}; dispatch copy A B",
        "pinned unresolved",
    ),
    "transition": ("image I prepared=0; barrier none compute I from=undefined", "pinned"),
    "inside_a_race": ("dispatch write A; barrier compute compute; dispatch copy A B", "race"),
    "beside_a_race": (
        f"dispatch copy A B; {RW}; {RW}; dispatch copy A C; dispatch write A",
        "removable needed",
    ),
    "after_unresolved_work": (
        f"host_pointer A B; dispatch write_table A; {RW}; dispatch write C; {RW}; dispatch write D",
        "unresolved removable",
    ),
    "before_unresolved_work": (
        f"host_pointer A B; dispatch write C; {RW}; dispatch write D; {RW}; dispatch write_table A",
        "removable unresolved",
    ),
    "narrow_barrier_is_no_shield": (
        f"host_pointer A B; dispatch write_table A; {RW} C; {RW} D; dispatch write E",
        "unresolved unresolved",
    ),
    "unresolved_work_has_finished": (
        "host_pointer A B; dispatch write_table A; submit fence=F; wait fence F; "
        f"dispatch write C; {RW}; dispatch write D",
        "removable",
    ),
    "between_draws": (
        "image I prepared=0; barrier none all/memory_read+memory_write I from=undefined; "
        f"{DRAW}; barrier; dispatch write A; {RW}; dispatch write B; {DRAW}",
        "pinned unresolved removable",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_verdicts(lab, name):
    scenario, expected = CASES[name]
    result = lab.play(scenario)
    assert verdicts(result) == expected
    assert result.totals["removable_barriers"] == expected.split().count("removable")


def test_a_resubmitted_barrier_counts_once(lab):
    result = lab.play(
        f"begin plain; dispatch write A; {RW}; dispatch write B; submit; wait queue; "
        "repeat 500 { resubmit; wait queue }"
    )
    assert result.totals["removable_barriers"] == 1
    assert result.report["audit"]["coverage"]["folded_submissions"] > 300
    assert result.findings("removable_barrier")[0]["positions"] == 501


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("resubmit; dispatch copy B C", "removable removable unseen"),
        ("resubmit; resubmit", "unseen removable unseen"),
        ("resubmit; wait queue; dispatch copy B C", "removable removable removable"),
    ],
)
def test_an_uncaptured_execution_may_need_the_barriers_at_its_ends(lab, ending, expected):
    result = lab.play(
        f"begin simultaneous; {RW}; dispatch write A; {RW}; dispatch write B; {RW}; submit; "
        f"wait queue; {ending}",
        capture_submissions="1",
    )
    assert result.verdict == "clean"
    assert verdicts(result) == expected


def test_work_beyond_the_capture_may_need_the_last_barrier(lab):
    scenario = f"dispatch write A; {RW}; dispatch write B; {RW}; submit; [] dispatch copy B C"
    running = lab.play(scenario.replace("[]", ""), graph_nodes=2)
    assert verdicts(running) == "removable unseen"
    assert running.report["audit"]["coverage"]["left_out_submissions"] == 1
    assert "1 submission left out" in running.stderr
    finished = lab.play(scenario.replace("[]", "wait queue;"), graph_nodes=2)
    assert verdicts(finished) == "removable removable"


@pytest.mark.parametrize(("wait", "first"), [("", "unseen"), ("wait queue;", "removable")])
def test_work_before_the_capture_may_need_the_first_barrier(lab, wait, first):
    scenario = f"dispatch write A; submit; {wait} {RW}; dispatch copy A B; {RW}; dispatch write C"
    assert verdicts(lab.play(scenario, capture_submissions="2")) == f"{first} removable"


def test_a_submission_that_is_cut_off_keeps_its_last_barrier(lab):
    result = lab.play(
        f"repeat 10 {{ dispatch write A dst=64*i; {RW} }}; dispatch copy A B", graph_nodes=4
    )
    assert verdicts(result) == "removable removable removable unseen"
    assert result.report["audit"]["coverage"]["left_out_commands"] == 13


def test_a_removable_barrier_is_a_finding_that_can_be_suppressed(lab):
    scenario = f"dispatch write A; {RW}; dispatch write B"
    (finding,) = lab.play(scenario).findings("removable_barrier")
    assert finding["count"] == 1
    assert finding["site"][0]["file"].endswith("barriers.c")
    assert "gain" not in finding
    assert not lab.play(scenario, suppress=finding["fingerprint"]).findings("removable_barrier")


def test_a_full_barrier_between_dispatches_is_broad(lab):
    (finding,) = lab.play("dispatch write A; barrier; dispatch copy A B").findings("broad_barrier")
    assert finding["barrier"] == {
        "srcStageMask": "VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT",
        "srcAccessMask": "VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT",
        "dstStageMask": "VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT",
        "dstAccessMask": "VK_ACCESS_2_SHADER_STORAGE_READ_BIT",
    }


@pytest.mark.parametrize(
    "scenario",
    [
        f"dispatch write A; {RW}; dispatch copy A B",
        "fill A; barrier transfer/transfer_write compute/shader_read; dispatch copy A B",
        "host_pointer A B; dispatch write C; dispatch write_table A; barrier; dispatch copy C D",
    ],
)
def test_not_broad(lab, scenario):
    assert not lab.play(scenario).findings("broad_barrier")
