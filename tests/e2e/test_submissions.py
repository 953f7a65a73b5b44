"""Command buffers, semaphores, fences and the host's waits, on one queue."""

import pytest

from support.pairs import check_pair, each_pair

PAIRS = {
    "command_buffers": (
        "certain RAW",
        "dispatch write A; next; [barrier compute/shader_write compute/shader_read; "
        "next;] dispatch copy A B",
    ),
    "submissions": (
        "certain RAW",
        "dispatch write A; [barrier compute/shader_write compute/shader_read;] submit; "
        "dispatch copy A B",
    ),
    "never_submitted": ("certain RAW", "dispatch write A; [next|discard]; dispatch copy A B"),
    "barrier_never_submitted": (
        "certain RAW",
        "dispatch write A; next; barrier; [discard|next]; dispatch copy A B",
    ),
    "recorded_over_an_empty_one": (
        "certain RAW",
        "begin plain; submit; wait queue; begin plain reuse=1; "
        "fill A; [barrier;] dispatch copy A B bind=after_bind",
    ),
    "resubmitted": (
        "certain WAW",
        "dispatch write A; [barrier compute/shader_write compute/shader_write;] submit; "
        "resubmit; resubmit",
    ),
    "after_resubmissions": (
        "certain RAW",
        "barrier; dispatch write A; submit; resubmit; resubmit; [barrier;] dispatch copy A B",
    ),
    "recorded_again": (
        "certain RAW",
        "dispatch write A; submit; wait queue; begin plain reuse=1; dispatch write B; "
        "dispatch copy [B|A] C",
    ),
    "pool_reset": (
        "certain RAW",
        "dispatch write A; submit; wait queue; reset_pool; begin once reuse=1; "
        "dispatch write B; dispatch copy [B|A] C",
    ),
    "freed": (
        "certain RAW",
        "dispatch write A; submit; wait queue; free_submitted; dispatch write B; "
        "dispatch copy [B|A] C",
    ),
    "into_a_secondary": (
        "certain RAW",
        "dispatch write A; "
        "secondary { [barrier compute/shader_write compute/shader_read;] dispatch copy A B }",
    ),
    "out_of_a_secondary": (
        "certain RAW",
        "secondary { dispatch write A }; "
        "[barrier compute/shader_write compute/shader_read;] dispatch copy A B",
    ),
    "secondary_twice": (
        "certain WAW",
        "secondary times=2 { dispatch write A; "
        "[barrier compute/shader_write compute/shader_write] }",
    ),
    "fence": ("certain RAW", "dispatch write A; submit fence=F; [wait fence F;] dispatch copy A B"),
    "fence_covers_earlier_submissions": (
        "certain RAW",
        "dispatch write A; submit; submit fence=F; [wait fence F;] dispatch copy A B",
    ),
    "fence_does_not_cover_later_ones": (
        "certain RAW",
        "fill C; submit fence=F; dispatch write A; submit fence=G; wait fence [F|G]; "
        "dispatch copy A B",
    ),
    "fence_used_again": (
        "certain RAW",
        "fill C; submit fence=F; wait fence F; dispatch write A; submit fence=F; "
        "[wait fence F;] dispatch copy A B",
    ),
    "polled_fence": (
        "certain RAW",
        "dispatch write A; submit fence=F; [poll fence F;] dispatch copy A B",
    ),
    "queue_idle": ("certain RAW", "dispatch write A; submit; [wait queue;] dispatch copy A B"),
    "device_idle": ("certain RAW", "dispatch write A; submit; [wait device;] dispatch copy A B"),
    "timeline_on_the_host": (
        "certain RAW",
        "dispatch write A; submit signal=T:1; [wait timeline T:1;] dispatch copy A B",
    ),
    "polled_timeline": (
        "certain RAW",
        "dispatch write A; submit signal=T:1; [poll timeline T:1;] dispatch copy A B",
    ),
    "signal_stage": (
        "certain RAW",
        "dispatch write A; submit signal=S@[transfer|compute] v=2; dispatch copy A B; "
        "submit wait=S",
    ),
}

SEMAPHORES = {
    "binary": (
        "certain RAW",
        "dispatch write A; submit signal=S v=?; dispatch copy A B; submit [wait=S] v=?",
    ),
    "wait_stage": (
        "certain RAW",
        "dispatch write A; submit signal=S v=?; dispatch copy A B; "
        "submit wait=S@[transfer|compute] v=?",
    ),
    "wait_at_top": (
        "certain RAW",
        "dispatch write A; submit signal=S v=?; dispatch copy A B; submit wait=S@[bottom|top] v=?",
    ),
    "wait_covers_later_batches": (
        "certain RAW",
        "dispatch write A; submit signal=S v=?; submit [wait=S] v=?; dispatch copy A B",
    ),
    "timeline_value": (
        "certain RAW",
        "submit signal=T:1 v=?; dispatch write A; submit signal=T:2 v=?; dispatch copy A B; "
        "submit wait=T:[1|2] v=?",
    ),
    "larger_value_satisfies": (
        "certain RAW",
        "dispatch write A; submit signal=T:5 v=?; dispatch copy A B; submit [wait=T:3] v=?",
    ),
    "host_signal_orders_nothing": (
        "certain RAW",
        "dispatch write A; submit signal=U:1 v=?; dispatch copy A B; "
        "submit wait=T:1[,U:1] v=?; host_signal T:1",
    ),
}


@each_pair(PAIRS)
def test_pair(lab, expected, pair):
    check_pair(lab, expected, pair)


@pytest.mark.parametrize("version", [1, 2])
@each_pair(SEMAPHORES)
def test_pair_in_both_versions(lab, expected, pair, version):
    check_pair(lab, expected, pair.replace("v=?", f"v={version}"))


def test_resubmission_counts_each_execution(lab):
    result = lab.play("dispatch write A; submit; repeat 9 { resubmit }")
    assert result.totals["dispatches"] == 10
    assert [(race["kind"], race["count"]) for race in result.races] == [("WAW", 9)]


def test_a_wait_that_times_out_proves_nothing(lab):
    scenario = """dispatch write A; submit wait=T:1 fence=F
        wait fence F timeout=0; poll fence F once=1; dispatch copy A B; submit; host_signal T:1"""
    assert lab.play(scenario).verdict == "certain RAW"


def test_waiting_for_any_fence_does_not_prove_each(lab):
    scenario = """fill C; submit fence=F; dispatch write A; submit wait=T:1 fence=G
        wait fence F G any=1; dispatch copy A B; submit; host_signal T:1"""
    assert lab.play(scenario).verdict == "certain RAW"
