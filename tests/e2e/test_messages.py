"""What the user is told about a race, and how."""

import re

import pytest

from support.machine import LAYER, SOURCE
from support.scenarios import RACE

ERROR, WARNING = 0x1000, 0x100


def only_race(lab, scenario, **options):
    [race] = lab.play(scenario, **options).races
    return race


def test_racy_sample_points_at_its_own_lines(lab):
    result = lab.sample("racy")
    [race] = result.races
    lines = (SOURCE / "samples/racy/racy.c").read_text().splitlines()
    for side, comment in {"first": "Writes `values`", "second": "Reads `values`"}.items():
        frame = race[side]["site"][0]
        assert comment in lines[frame["line"] - 1]
        assert f"racy.c:{frame['line']}" in result.stderr
    assert race["resource"]["name"] == "values"
    assert "values[gl_GlobalInvocationID.x] = value;" in result.stderr


def test_cured_sample_has_no_race(lab):
    result = lab.sample("racy", "--fixed", syncval=True)
    assert result.stdout.startswith("right")
    assert result.verdict == "clean"
    assert "no race found" in result.stderr


def test_names_both_commands_and_the_bytes(lab):
    race = only_race(
        lab,
        """name A particles; fill C; submit
        label frame { label spawn { fill D; dispatch write A dst=10 } }
        submit; label move { dispatch copy A:128 B n=100 }""",
    )
    describe = ["kind", "label", "index", "submission", "effect"]
    assert [race["first"][key] for key in describe] == ["dispatch", "frame / spawn", 1, 2, "write"]
    assert [race["second"][key] for key in describe] == ["dispatch", "move", 0, 3, "read"]
    assert (race["first"]["shader"]["name"], race["second"]["shader"]["name"]) == ("write", "copy")
    assert race["title"].endswith('buffer "particles", bytes 128-296')
    byte = int(race["shared"].removeprefix("byte "))
    assert race["first"]["invocation"] == [byte // 4 - 10, 0, 0]
    assert race["second"]["invocation"] == [(byte - 128) // 4, 0, 0]


@pytest.mark.parametrize(
    ("between", "cause"),
    [
        ("", "there is no barrier between them"),
        ("barrier compute compute", "has no source access"),
        (
            "barrier transfer/transfer_write compute/shader_read",
            "COMPUTE_SHADER_BIT as a source stage",
        ),
        ("barrier compute/shader_write transfer/transfer_read", "as a destination stage"),
        ("barrier compute/shader_write compute/uniform_read", "STORAGE_READ_BIT at"),
        ("barrier compute/shader_write compute/shader_read C", 'covers only buffer "C"'),
        (
            "barrier compute/shader_write compute/shader_read A:184:300",
            "covers bytes 184-484, but bytes 320-620 are written",
        ),
        ("submit signal=S; submit wait=S@transfer", "a semaphore orders them, but"),
    ],
)
def test_says_what_is_lacking(lab, between, cause):
    scenario = f"dispatch write A dst=80 n=75; {between}; dispatch copy A B n=200"
    assert cause in only_race(lab, scenario)["cause"]


@pytest.mark.parametrize(
    ("scenario", "masks"),
    [
        (RACE, "COMPUTE_SHADER SHADER_STORAGE_WRITE COMPUTE_SHADER SHADER_STORAGE_READ"),
        ("copy A B; dispatch write A", "COPY NONE COMPUTE_SHADER NONE"),
        (
            "fill A value=0; dispatch write B indirect=A",
            "CLEAR TRANSFER_WRITE DRAW_INDIRECT INDIRECT_COMMAND_READ",
        ),
    ],
)
def test_offers_the_smallest_barrier(lab, scenario, masks):
    offered = only_race(lab, scenario)["barrier"].values()
    assert " ".join(re.sub("VK_.*_2_|_BIT", "", mask) for mask in offered) == masks


def test_a_possible_race_says_what_is_unknown(lab):
    race = only_race(lab, "dispatch scatter A B; dispatch copy B C")
    assert "binding 0" in race["doubt"]
    assert race["doubt"] in race["message"]


def test_one_message_for_each_cause(lab):
    result = lab.play(f"repeat 50 {{ {RACE}; barrier }}; fill C; dispatch copy C D")
    assert [race["count"] for race in result.races] == [50, 1]
    assert [result.stderr.count(race["message"]) for race in result.races] == [1, 1]


def test_nothing_goes_to_stdout(lab):
    assert lab.play(RACE).stdout == lab.play(RACE, layer=False).stdout


@pytest.mark.parametrize(
    ("scenario", "severity"), [(RACE, ERROR), ("dispatch scatter A B; dispatch copy B C", WARNING)]
)
def test_messengers_get_the_message(lab, scenario, severity):
    result = lab.play(f"device messenger=1; {scenario}", validation=None)
    text = result.races[0]["message"].replace("\n", " ")
    assert f"{severity} vkdeps-race {text}" in result.printed("message")


def test_names_stay_text(lab):
    name = '"\\</script>%s%n é\x1b[2J'
    result = lab.play(f"name A '{name}'; label '{name}' {{ {RACE} }}")
    assert result.races[0]["resource"]["name"] == result.races[0]["first"]["label"] == name
    assert "\x1b" not in result.stderr


def test_works_without_names(lab):
    race = only_race(lab, f"device debug_utils=0; {RACE}")
    assert re.search(r"buffer 0x[0-9a-f]+, bytes 0-256", race["title"])
    assert race["first"]["shader"]["hash"] != race["second"]["shader"]["hash"]


def test_fingerprints_survive_a_rerun(lab):
    first, again, other = (
        only_race(lab, scenario)["fingerprint"]
        for scenario in (RACE, f"fill C; {RACE}", "dispatch increment A; dispatch copy A B")
    )
    assert first == again != other


@pytest.mark.parametrize("pattern", ["RAW", "A", "sp*", "write", "x, copy", "fingerprint"])
def test_suppression(lab, pattern):
    scenario = f"label spawn {{ {RACE} }}; fill C; fill C"
    if pattern == "fingerprint":
        pattern = lab.play(scenario).races[0]["fingerprint"]
    result = lab.play(scenario, suppress=pattern)
    assert result.verdict == "certain WAW"
    assert result.totals["suppressed_findings"] == 1
    assert "read after write" not in result.stderr


def test_an_action_without_a_model_is_listed(lab):
    result = lab.play("buffer A usage=geometry; build_structure A; dispatch write B")
    assert result.totals["unresolved_other_commands"] == 1
    assert result.totals["unresolved_dispatches"] == 0
    assert re.search("not checked: 1x vkCmdBuildAccelerationStructuresKHR", result.stderr)


@pytest.mark.parametrize("loader", ["debian", "current"])
def test_tooling_info(lab, loader):
    result = lab.play("print_tools", loader=loader)
    assert result.printed("tools") == ["2 complete"]
    assert LAYER in [tool.split()[0] for tool in result.printed("tool")]
    assert lab.play("print_tools room=1", loader=loader).printed("tools") == ["2 incomplete"]
