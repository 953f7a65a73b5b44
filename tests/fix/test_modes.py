"""Serialize, relax and the filters."""

import pytest

BOTH = "compute/shader_write compute/shader_read+shader_write"
BARRIER = f"barrier {BOTH}"
APART = f"dispatch write A; {BARRIER}; dispatch write B"


def test_serialize_surrounds_every_command(trace):
    assert trace("dispatch write A; fill B; dispatch write C", mode="serialize") == "|w|w|w|"


def test_serialize_leaves_render_passes_whole(steer):
    scenario = """image I; dispatch write A; render color=I suspend=1 { draw A frag=read }; next
        render color=I resume=1 { draw }; next; secondary { dispatch read_image I A }"""
    serialized = steer(scenario, "serialize", syncval=True)
    assert (serialized.beneath.verdict, serialized.inserted) == ("clean", 0)
    assert serialized.steering["serializing_barriers"] > 0


RELAXED = {
    "to_the_end": (f"{APART}; {BARRIER}; dispatch write C", "www|"),
    "until_needed": (f"{APART}; {BARRIER}; dispatch copy A C; dispatch copy B D", "ww|ww"),
    "on_buffers": (f"dispatch write A; {BARRIER} A; dispatch write B; {BARRIER} B v=1", "ww|"),
    "and_fixed": (f"{APART}; dispatch copy A C; dispatch copy C D", "ww|w|w"),
    "too_narrow": (f"{APART}; fill A", "ww||w"),
    "past_a_secondary": (f"fill A; {BARRIER}; secondary {{ dispatch write B }}", "wws|"),
    "for_a_secondary": (f"{APART}; secondary {{ dispatch copy A C }}", "www|s"),
    "atomics_keep_their_order": (f"dispatch atomic A; {BARRIER}; redispatch", "w|w"),
    "atomics_in_a_secondary": (
        f"dispatch atomic A; secondary {{ {BARRIER}; dispatch atomic A }}",
        "ww||s",
    ),
    "host": ("fill A; barrier transfer/transfer_write host/host_read; fill B", "w|w"),
    "before_unresolved": (f"host_pointer H C; {APART}; dispatch write_table H", "ww||w"),
    "after_unresolved": (f"host_pointer H C; dispatch write_table H; {BARRIER}; fill B", "w||w"),
    "before_late_descriptors": (f"{BARRIER}; dispatch write A bind=after_bind", "|w"),
}


@pytest.mark.parametrize(("scenario", "expected"), RELAXED.values(), ids=RELAXED.keys())
def test_relax_holds_barriers_back(trace, scenario, expected):
    assert trace(scenario, mode="relax") == expected


@pytest.mark.parametrize(
    "barrier",
    [
        "image I; barrier all compute/shader_write I from=undefined",
        "buffer X; barrier compute/shader_write none X from_family=0 to_family=4294967294",
        "barrier host/host_write compute/shader_read",
    ],
)
def test_relax_keeps_transitions_transfers_and_host_barriers(steer, barrier):
    relaxed = steer(f"dispatch write A; {barrier}; dispatch write B", "relax")
    assert relaxed.steering["held_barriers"] == 0


@pytest.mark.parametrize(
    ("earlier", "restored"),
    [
        ("dispatch write A; submit", 2),
        ("dispatch write D; submit", 1),
        ("dispatch write A; submit fence=F; wait fence F", 1),
        ("host_pointer H A; dispatch write_table H; submit", 2),
    ],
)
def test_relax_minds_earlier_submissions(steer, earlier, restored):
    relaxed = steer(f"{earlier}; {BARRIER}; dispatch copy A B", "relax")
    assert (relaxed.inserted, relaxed.beneath.verdict) == (0, "clean")
    assert relaxed.steering["restored_barriers"] == restored


def test_relax_minds_a_barrier_that_passes_a_wait_on(steer):
    scenario = """device queues=2; dispatch write A; submit signal=S; queue 1
        barrier transfer compute/shader_read; dispatch copy A B; submit wait=S@transfer"""
    relaxed = steer(scenario, "relax", driver="null", validation=None)
    assert (relaxed.result.verdict, relaxed.beneath.verdict) == ("clean", "clean")


ACQUIRE = "barrier none transfer/transfer_read X from_family=4294967294 to_family=0"
HOST_EVENT = "host_set_event E; wait_event E host/host_write transfer/transfer_read v=1"
PASS_ON = "barrier transfer compute/shader_read+shader_write"


@pytest.mark.parametrize("arrival", [ACQUIRE, HOST_EVENT])
def test_relax_keeps_a_barrier_that_passes_outside_writes_on(steer, arrival):
    def held_and_restored(rest):
        steering = steer(f"buffer X; {arrival}; {rest}", "relax").steering
        return steering["held_barriers"], steering["restored_barriers"]

    use = f"{PASS_ON}; dispatch copy X A"
    assert held_and_restored(f"{use}; {BARRIER}; dispatch copy X B") == (1, 1)
    assert held_and_restored(f"submit; {use}") == (1, 2)
    assert held_and_restored(f"secondary {{ {use} }}") == (1, 2)


def test_relax_leaves_one_barrier_of_256(lab):
    relaxed = lab.sample("overlap", "--runs", "1", mode="relax")
    steering = relaxed.report["steering"]
    assert steering["held_barriers"] >= 256
    assert steering["restored_barriers"] <= 2
    assert relaxed.checksums == lab.sample("overlap", "--runs", "1", layer=False).checksums


CHAIN = """dispatch write A; label first { dispatch copy A B }
    label outer { label second { dispatch increment B } }; dispatch copy B C"""


@pytest.mark.parametrize(
    ("setting", "fixed", "serialized"),
    [
        ({}, "w|w|w|w", "|w|w|w|w|"),
        ({"filter_label": "first"}, "w|www", "w|w|ww"),
        ({"filter_label": "OUT*"}, "ww|ww", "ww|w|w"),
        ({"filter_shader": "*copy*"}, "w|ww|w", "w|w|w|w|"),
        ({"filter_dispatches": "2-"}, "ww|w|w", "ww|w|w|"),
        ({"filter_dispatches": "1-2", "filter_label": "second"}, "ww|ww", "ww|w|w"),
        ({"filter_label": "absent"}, "wwww", "wwww"),
    ],
)
def test_filters(trace, setting, fixed, serialized):
    assert trace(CHAIN, mode="fix", **setting) == fixed
    assert trace(CHAIN, mode="serialize", **setting) == serialized


def test_shader_filter_takes_the_hash_from_the_report(lab, trace):
    shader = lab.play("dispatch write B; dispatch increment B").races[0]["second"]["shader"]
    assert trace(CHAIN, mode="fix", filter_shader=shader["hash"]) == "ww|ww"


def test_filter_limits_barriers_between_submissions(steer):
    scenario = "dispatch write A; submit; dispatch copy A B; submit; dispatch copy B C"
    fixed = steer(scenario, filter_dispatches="2")
    assert [each["dispatch"] for each in fixed.steering["insertions"]] == [2]
    assert (fixed.not_cured, fixed.beneath.verdict) == ([], "certain RAW")


def test_insertions_have_the_numbers_that_select_them(lab):
    scenario = """dispatch write A; secondary { dispatch write C; dispatch copy C D }; fill E
        dispatch write F; fill F; next; dispatch write G; dispatch copy G H"""
    insertions = lab.play(scenario, mode="fix").report["steering"]["insertions"]
    assert [each["dispatch"] for each in insertions] == [2, 4, 5]
    for number in (2, 4, 5):
        filtered = lab.play(scenario, mode="fix", filter_dispatches=number)
        assert [each["dispatch"] for each in filtered.report["steering"]["insertions"]] == [number]


def test_filter_limits_relax(trace):
    scenario = f"{APART}; label loose {{ {BARRIER}; dispatch write C }}; dispatch write D"
    assert trace(scenario, mode="relax", filter_label="loose") == "w|ww|w"
