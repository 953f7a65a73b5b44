"""Settings reach the layer from each source. tests/base has their syntax."""

import pytest

from support.scenarios import RACE


def suppressed(result):
    return result.report["settings"].get("suppress")


@pytest.mark.parametrize("loader", ["debian", "current"])
def test_precedence(lab, loader):
    scenario = f"device setting.suppress=application; {RACE}"
    assert suppressed(lab.play(scenario, loader=loader)) == "application"
    (lab.folder / "vk_layer_settings.txt").write_text("vkdeps_tracker.suppress = file\n")
    assert suppressed(lab.play(scenario, loader=loader)) == "file"
    assert suppressed(lab.play(scenario, loader=loader, suppress="environment")) == "environment"


def test_settings_for_another_layer_are_left_alone(lab):
    result = lab.play(f"device settings_for=VK_LAYER_other setting.suppress=RAW; {RACE}")
    assert result.verdict == "certain RAW"


def test_as_people_type_them(lab):
    typed = "\ufeff  VKDEPS_Tracker.Mode =  Serialize  # why\r\n"
    (lab.folder / "vk_layer_settings.txt").write_bytes(typed.encode())
    settings = lab.play(RACE, timing=" HOST\r").report["settings"]
    assert (settings["mode"], settings["timing"]) == ("serialize", "host")


def test_a_mistake_gets_one_line(lab):
    result = lab.play(f"{RACE}; new_instance {{ fill A }}", mode="fxi")
    [line] = [line for line in result.stderr.splitlines() if "fxi" in line]
    assert all(value in line for value in ("report", "fix", "serialize", "relax"))
    assert result.verdict == "certain RAW"
