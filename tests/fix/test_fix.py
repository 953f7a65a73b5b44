"""Fix mode: a barrier where one is missing, and nowhere else."""

import pytest

from support.scenarios import RACE, TOUR

WRITE_READ = "compute/shader_write compute/shader_read"
TABLE = "host_pointer H A; dispatch write_table H"
SUSPENDED = "image I; render color=I suspend=1 { draw }"
COMMAND, SECONDARY, BUFFER = [("race", at) for at in ("command", "secondary", "command_buffer")]

RACES = {
    "read_after_write": (RACE, [COMMAND]),
    "write_after_read": ("dispatch copy A B; dispatch write A", [COMMAND]),
    "one_serves_two": (
        "dispatch write A; fill B; dispatch copy A C; dispatch copy B D",
        [COMMAND],
    ),
    "indirect": ("fill A value=1; dispatch write B indirect=A", [COMMAND]),
    "indirect_behind_an_insertion": (
        "fill A value=1; dispatch copy A B; dispatch write C indirect=A",
        [COMMAND, COMMAND],
    ),
    "uniform": ("dispatch write A; dispatch copy_uniform uniform@A:0:256 B", [COMMAND]),
    "condition": ("buffer A usage=condition; fill A value=1; if_nonzero A { fill B }", [COMMAND]),
    "wrong_buffer": (f"dispatch write A; barrier {WRITE_READ} B; dispatch copy A B", [COMMAND]),
    "event_set_too_early": (
        f"set_event E {WRITE_READ}; dispatch write A; wait_event E {WRITE_READ}; dispatch copy A B",
        [COMMAND],
    ),
    "into_a_transition": (
        "image I; dispatch read_image I A; barrier none compute/shader_write I from=undefined",
        [COMMAND],
    ),
    "out_of_a_transition": (
        "image I; barrier all transfer/transfer_write I from=undefined; dispatch write_image I",
        [COMMAND],
    ),
    "into_a_secondary": ("dispatch write A; secondary { dispatch copy A B }", [SECONDARY]),
    "out_of_a_secondary": ("secondary { dispatch write A }; dispatch copy A B", [COMMAND]),
    "inside_a_secondary": (f"secondary {{ {RACE} }}", [COMMAND]),
    "secondary_twice": ("secondary times=2 { dispatch write A }", [SECONDARY]),
    "command_buffers": ("dispatch write A; next; dispatch copy A B", [BUFFER]),
    "submissions": ("dispatch write A; submit; dispatch copy A B", [BUFFER]),
    "first_submit_version": ("dispatch write A; next; dispatch copy A B; submit v=1", [BUFFER]),
    "resubmitted": ("begin simultaneous; dispatch write A; submit; resubmit", [BUFFER]),
    "insertion_reaches_the_next_submission": (
        "dispatch write C; dispatch write A; dispatch copy A B; submit; dispatch copy C D",
        [COMMAND],
    ),
    "insertion_reaches_back": (
        "dispatch write C; submit; dispatch write A; dispatch copy A B; dispatch copy C D",
        [COMMAND],
    ),
    "wait_at_the_wrong_stage": (
        "dispatch write A; submit signal=S; copy A B; submit wait=S@compute",
        [BUFFER],
    ),
    "into_a_pass": (
        "image I; dispatch write A; render color=I { draw A frag=read }",
        [("render_pass", "command")],
    ),
    "into_a_classic_pass": (
        "image I; dispatch write A; render style=classic color=I { secondary { draw vertices=A } }",
        [("render_pass", "command")],
    ),
    "out_of_a_pass": ("image I; render color=I { draw }; dispatch read_image I A", [COMMAND]),
    "into_a_later_pass": (
        "image I; dispatch write A; submit; render color=I { draw A frag=read }",
        [BUFFER],
    ),
    "into_a_resumed_pass": (
        f"dispatch write A; next; {SUSPENDED}; next; render color=I resume=1 {{ draw vertices=A }}",
        [BUFFER],
    ),
    "past_a_resumed_pass": (
        "image I; render color=I suspend=1 { draw vertices=A }; next; "
        "render color=I resume=1 { }; dispatch write A",
        [("render_pass", "command")],
    ),
    "late_descriptors": (
        "dispatch write A; dispatch copy B C bind=after_bind; rebind 0 A",
        [("late_descriptors", "command")],
    ),
    "descriptor_buffer": (f"bind buffer; {RACE}", [("late_descriptors", "command")]),
    "parked": (
        "dispatch write A; submit; dispatch copy A B; submit wait=T:1; host_signal T:1",
        [("unanalysed", "command_buffer")],
    ),
}

CLEAN = {
    "independent": "dispatch write A; fill B; dispatch write C",
    "slices": "dispatch write A; dispatch write A dst=64",
    "atomics": "dispatch atomic A; redispatch",
    "across_everything": "dispatch write A; secondary { fill B }; next; fill C; submit; fill D",
    "barrier_for_an_earlier_submission": (
        f"dispatch write A; submit; dispatch write C; barrier {WRITE_READ} A; dispatch copy A B"
    ),
    "barrier_in_a_secondary": (
        f"dispatch write A; secondary {{ fill C; barrier {WRITE_READ}; dispatch copy A B }}"
    ),
    "event_from_an_earlier_submission": (
        f"dispatch write A; set_event E {WRITE_READ}; submit; "
        f"wait_event E {WRITE_READ}; dispatch copy A B"
    ),
    "event_waited_in_a_secondary": (
        f"dispatch write A; set_event E {WRITE_READ}; "
        f"secondary {{ wait_event E {WRITE_READ}; dispatch copy A B }}"
    ),
    "semaphore": "dispatch write A; submit signal=S; dispatch copy A B; submit wait=S@compute",
    "fence": "dispatch write A; submit fence=F; wait fence F; dispatch copy A B",
    "late_in_another_submission": "bind after_bind; dispatch write A; submit; dispatch write B",
    "draws_in_another_submission": (
        "image I; dispatch write A; submit; render color=I { draw vertices=B }"
    ),
    "draws_in_a_secondary": (
        "image I; dispatch write A; secondary { render color=I { draw vertices=B } }"
    ),
    "draws_behind_a_full_barrier": (
        "image I; dispatch write A; barrier; render color=I { draw vertices=A }"
    ),
    "unresolved_behind_a_barrier": f"{TABLE}; submit; barrier; dispatch copy A B",
    "unresolved_behind_a_fence": f"{TABLE}; submit fence=F; wait fence F; dispatch copy A B",
    "never_submitted": f"{RACE}; discard; dispatch write A",
}


@pytest.mark.parametrize(("scenario", "insertions"), RACES.values(), ids=RACES.keys())
def test_race_is_cured_and_still_reported(lab, steer, scenario, insertions):
    fixed, plain = steer(scenario, syncval=True), lab.play(scenario)
    assert fixed.insertions == insertions
    assert fixed.inserted == len(insertions)
    assert fixed.beneath.verdict == "clean"
    assert fixed.not_cured == []
    assert fixed.result.verdict == plain.verdict != "clean"
    assert fixed.result.checksums == lab.play(scenario, mode="serialize").checksums


@pytest.mark.parametrize("scenario", CLEAN.values(), ids=CLEAN.keys())
def test_no_needless_barrier(steer, scenario):
    fixed = steer(scenario)
    assert (fixed.inserted, fixed.beneath.verdict) == (0, "clean")


def test_barriers_stand_right_ahead_of_the_commands_that_need_them(trace):
    scenario = "fill A; fill B; dispatch write C; dispatch copy A D; dispatch copy B E; fill D"
    assert trace(scenario, mode="fix") == "www|ww|w"


@pytest.mark.parametrize(
    ("scenario", "place"),
    [
        (f"{TABLE}; dispatch copy A B", "command"),
        (f"dispatch copy A B; {TABLE}", "command"),
        (f"{TABLE}; submit; dispatch copy A B", "command_buffer"),
        (f"dispatch copy A B; submit; {TABLE}", "command_buffer"),
        (f"{TABLE}; submit; {TABLE}", "command_buffer"),
        (f"{TABLE}; submit; barrier {WRITE_READ}; copy A B", "command_buffer"),
        (f"{TABLE}; secondary {{ dispatch copy A B }}", "secondary"),
    ],
)
def test_unresolved_work_conflicts_with_everything(steer, scenario, place):
    assert steer(scenario).insertions == [("unresolved", place)]


def test_unknown_action_is_kept_apart(steer):
    scenario = "buffer A usage=geometry; fill B; build_structure A; submit; dispatch write C"
    assert steer(scenario).inserted == 2


@pytest.mark.parametrize("mode", ["fix", "serialize", "relax"])
@pytest.mark.parametrize("device", ["device api=1.0 features=0", "device api=1.1", "device"])
def test_valid_in_every_api_version(steer, device, mode):
    scenario = f"{device}; {RACE}; barrier; secondary {{ fill B }}; submit; fill B; fill B"
    assert steer(scenario, mode, syncval=True).beneath.verdict == "clean"


@pytest.mark.parametrize("mode", ["fix", "serialize", "relax"])
def test_tour(lab, steer, mode):
    steered, plain = steer(TOUR, mode), lab.play(TOUR)
    assert steered.beneath.verdict == "clean"
    assert (steered.result.verdict, steered.result.checksums) == (plain.verdict, plain.checksums)


def test_valid_on_a_transfer_queue(steer):
    fixed = steer("queue transfer; fill A; copy A B; submit; fill B", driver="null")
    assert (fixed.inserted, fixed.beneath.verdict) == (2, "clean")


def test_executions_are_counted(steer):
    scenario = f"begin plain; {RACE}; submit; repeat 4 {{ wait queue; resubmit }}"
    assert [each["count"] for each in steer(scenario).steering["insertions"]] == [5]


def test_insertion_names_its_place_and_code(lab):
    result = lab.play("fill C; dispatch write A; label use { dispatch copy A B }", mode="fix")
    (insertion,) = result.report["steering"]["insertions"]
    assert insertion["dispatch"] == 1
    assert insertion["command"]["site"] == result.races[0]["second"]["site"]
    assert (insertion["command"]["label"], insertion["command"]["index"]) == ("use", 2)
    assert "barrier.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT |" in insertion["code"]
    assert "barriers inserted: 1\n    1x for vkCmdDispatch at " in result.stderr


def test_report_mode_inserts_nothing(lab):
    result = lab.play(RACE)
    assert result.totals["inserted_barriers"] == 0
    assert "steering" not in result.report


@pytest.mark.parametrize("mode", ["fix", "serialize"])
def test_race_between_queues_is_reported_as_not_cured(steer, mode):
    scenario = "device queues=2; dispatch write A; submit; queue 1; dispatch copy A B"
    fixed = steer(scenario, mode, driver="null", validation=None)
    assert (fixed.inserted, fixed.not_cured) == (0, ["queues"])
    assert "races that no barrier has cured: 1" in fixed.result.stderr


def test_host_overwrite_is_reported_as_not_cured(lab):
    result = lab.play("dispatch copy A B; submit; host_write A 7", mode="fix", access="observed")
    assert result.verdict == "certain host_overwrite"
    assert [each["reason"] for each in result.report["steering"]["not_cured"]] == ["host"]


def test_wait_at_the_wrong_stage_on_another_queue_is_cured(steer):
    scenario = """device queues=2; dispatch write A; submit signal=S
        queue 1; dispatch copy A B; submit wait=S@transfer"""
    fixed = steer(scenario, driver="null", validation=None)
    assert (fixed.inserted, fixed.not_cured, fixed.beneath.verdict) == (1, [], "clean")


def test_event_that_was_set_already_is_reported_as_not_cured(steer):
    scenario = f"""set_event E {WRITE_READ} v=1; submit; dispatch write A
        set_event E {WRITE_READ} v=1; wait_event E {WRITE_READ} v=1; dispatch copy A B"""
    assert steer(scenario).not_cured == ["recorded"]


@pytest.mark.parametrize(
    ("scenario", "count"),
    [
        ("dispatch write A", 1),
        ("dispatch write A; submit; fill B", 1),
        ("dispatch write A; submit fence=F; fill B", 2),
        ("dispatch write A; submit signal=T:1; fill B", 2),
        ("dispatch write A; submit; wait queue; fill B; submit; wait device", 2),
        ("dispatch write A; submit; barrier compute/shader_write host/host_read", 0),
        ("dispatch write A; barrier compute/shader_write host/host_read", 0),
        ("dispatch write A; next; barrier compute/shader_write host/host_read", 0),
        ("dispatch write A; barrier compute/shader_write host/host_read A", 0),
        ("dispatch write A; barrier compute/shader_write host/host_read B", 1),
        ("fill A; barrier compute/shader_write host/host_read", 1),
        ("barrier compute/shader_write host/host_read; dispatch write A", 1),
        ("barrier", 0),
    ],
)
def test_results_are_made_visible_to_the_host(steer, scenario, count):
    fixed = steer(scenario)
    assert (fixed.steering["host_barriers"], fixed.inserted) == (count, 0)


@pytest.mark.parametrize("wait", ["wait queue", "wait device", "submit fence=F", "submit signal=S"])
def test_host_barrier_comes_ahead_of_a_later_wait(lab, wait):
    scenario = f"dispatch write A; submit; fill B; submit; {wait}; stop exit"
    result = lab.play(scenario, mode="fix", driver="null", validation=None)
    assert result.report["steering"]["host_barriers"] == 1


@pytest.mark.parametrize(
    ("earlier", "stage"),
    [("fill A", "COMPUTE_SHADER"), ("image I; render color=I { draw }; fill A", "ALL_COMMANDS")],
)
def test_barrier_between_submissions_is_no_wider_than_the_work(steer, earlier, stage):
    fixed = steer(f"{earlier}; submit; dispatch copy A B", syncval=True)
    assert f"VK_PIPELINE_STAGE_{stage}_BIT" in fixed.steering["insertions"][-1]["code"]
    assert fixed.beneath.verdict == "clean"
