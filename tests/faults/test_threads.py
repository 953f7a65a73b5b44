"""Eight threads record, update and submit at once. CI also runs this under ThreadSanitizer."""

import pytest

THREADS, ROUNDS = 8, 25
WORK = f"""image I
repeat {ROUNDS} {{
    label round {{ dispatch write A value=1*i; dispatch copy A B bind=after_bind }}
    rebind 1 C; barrier
    buffer Z; name Z scratch; dispatch write_image I bind=push; dispatch write Z bind=template
    secondary {{ barrier; dispatch copy_pointer pointer@Z pointer@D }}; barrier
    submit fence=F signal=T:1*i+1; poll timeline T:1*i+1; wait fence F; destroy Z memory=1
}}"""
SETTINGS = {
    "report": {},
    "fix": {"mode": "fix"},
    "relax": {"mode": "relax"},
    "barriers": {"timing": "barriers"},
    "clock": {"timing": "clock"},
    "observed": {"access": "observed"},
}


def check(result):
    assert result.totals["dispatches"] == THREADS * ROUNDS * 5
    assert result.verdict == "certain RAW"
    assert sum(race["count"] for race in result.races) == THREADS * ROUNDS


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS.keys())
def test_one_device(lab, settings):
    check(lab.play(f"device; threads {THREADS} {{ {WORK} }}", validation=None, **settings))


@pytest.mark.parametrize(
    "scenario",
    ["threads {} {{ {} }}", "device; threads {} {{ new_device {{ {} }} }}"],
    ids=["instances", "devices"],
)
def test_a_device_each(lab, scenario):
    check(lab.play(scenario.format(THREADS, WORK), validation=None))


def test_a_queue_each(lab):
    work = f"queue 1*i; repeat {ROUNDS} {{ dispatch write A; barrier; submit }}; dispatch write A; copy A B"
    result = lab.play(f"device queues=7; threads 7 {{ {work} }}", driver="null", validation=None)
    assert [(race["kind"], race["count"]) for race in result.races] == [("RAW", 7)]
