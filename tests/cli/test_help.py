"""The help, the manual page, the completions and the manifests agree with each other."""

import json
import re
import subprocess

import pytest

from support.machine import BUILD, SOURCE

PRINTED = BUILD / "layer/cli/printed"
COMMANDS = ("run", "show", "check", "diff", "export")


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def options_of(vkdeps, command):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", vkdeps(command, "--help").stdout, re.M))


def manifest(folder):
    return json.loads((BUILD / "share" / folder / "VkLayer_vkdeps.json").read_text())["layer"]


def test_the_manifests_offer_the_options_of_run(vkdeps):
    implicit, explicit = manifest("vulkan/implicit_layer.d"), manifest("vkdeps")
    keys = [setting["key"] for setting in implicit["features"]["settings"]]
    assert {"--" + key.replace("_", "-") for key in keys} == options_of(vkdeps, "run") - {"--help"}
    assert implicit["features"] == explicit["features"]
    assert implicit["enable_environment"] == {"VKDEPS": "1"}
    assert implicit["disable_environment"] == {"VKDEPS_DISABLE": "1"}
    presets = {preset["label"]: preset["settings"] for preset in implicit["features"]["presets"]}
    assert {"key": "mode", "value": "fix"} in presets["Fix races"]


def test_the_manual_page_is_valid_and_every_option_is_documented(vkdeps):
    assert output_of("mandoc", "-Tlint", "-Werror", PRINTED / "vkdeps.1") == ""
    page = re.sub(".\b", "", output_of("mandoc", "-Tascii", PRINTED / "vkdeps.1"))
    guide = (SOURCE / "docs/command.md").read_text()
    settings = options_of(vkdeps, "run")
    for command in COMMANDS:
        options = options_of(vkdeps, command) - {"--help"}
        assert [option for option in options if option not in page] == []
        assert [option for option in options - settings if option not in guide] == []


def complete_in_bash(line):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _vkdeps
                echo "${COMPREPLY[@]}" """
    return output_of("bash", "-c", script, PRINTED / "vkdeps", *line.split(" ")).split()


def complete_in_fish(line):
    script = f"source '{PRINTED}/vkdeps.fish'; complete -C '{line}'"
    return re.findall(r"^\S+", output_of("fish", "--no-config", "-c", script), re.M)


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish])
def test_completion(complete):
    assert complete("vkdeps ex") == ["export"]
    assert complete("vkdeps check --base") == ["--baseline"]
    assert sorted(complete("vkdeps run --mode re")) == ["relax", "report"]


def test_completion_in_zsh(tmp_path):
    script = f"""zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath=("{PRINTED}" $fpath); autoload compinit; compinit -u -D'
        zpty -w shell 'vkdeps() {{ print -r -- $@ > "{tmp_path}/line"; exit }}'
        zpty -w shell $'vkdeps ru\\t--mo\\tser\\t'
        zpty -r shell > /dev/null"""
    subprocess.run(["zsh", "-fc", script], timeout=60, check=False)
    assert (tmp_path / "line").read_text() == "run --mode=serialize\n"
