"""vkdeps run, and the command line."""

import re
import shutil
import signal
import subprocess

import pytest

from support.machine import BUILD, PLAYER

VKDEPS = BUILD / "bin/vkdeps"
RACY = "dispatch write A; dispatch copy A B"


@pytest.mark.parametrize("loader", ["debian", "current"])
def test_finds_the_layer_of_the_build_tree(vkdeps, loader):
    result = vkdeps("run", "--", PLAYER, RACY, loader=loader, env={"VKDEPS_DISABLE": "1"})
    assert result.verdict == "certain RAW"
    assert result.stderr.count("report: ") == 1


def test_finds_the_layer_when_the_loader_searches_elsewhere(vkdeps, tmp_path):
    elsewhere = {"VK_IMPLICIT_LAYER_PATH": str(tmp_path)}
    assert vkdeps("run", PLAYER, RACY, loader="current", env=elsewhere).verdict == "certain RAW"


def test_says_so_when_the_layer_is_missing(lab, tmp_path):
    alone = shutil.copy(VKDEPS, tmp_path)
    result = lab.run([alone, "run", "true"], check=False)
    assert result.status == 3
    assert "the layer is missing" in result.stderr


def test_options_become_settings_and_beat_the_environment(vkdeps):
    options = ["--graph-nodes=7", "--capture-frames", "2-", "--break-on-race"]
    used = vkdeps("run", *options, PLAYER, RACY, graph_nodes=9).report["settings"]
    assert (used["graph_nodes"], used["capture_frames"], used["break_on_race"]) == (7, "2-", True)


def test_leaves_the_programs_arguments_and_output_alone(vkdeps):
    result = vkdeps("run", "printf", "%s|", "--help", "a b", "--", "$HOME")
    assert result.stdout == "--help|a b|--|$HOME|"


def test_passes_on_the_exit_status(vkdeps):
    assert "no report" in vkdeps("run", "sh", "-c", "exit 42", status=42).stderr
    result = vkdeps("run", "./absent", status=127)
    assert result.stderr == "vkdeps: cannot run ./absent: No such file or directory\n"


def test_passes_on_signals(lab):
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    command = [VKDEPS, "run", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=lab.folder) as process:
        assert process.stdout.readline() == b"ready\n"
        process.terminate()
        assert process.wait(timeout=30) == 9


def test_ends_as_a_killed_program_did_and_summarizes_for_it(vkdeps):
    result = vkdeps("run", PLAYER, f"{RACY}; submit; stop kill", status=-signal.SIGKILL)
    assert "player ended early, after 1 certain and 0 possible races" in result.stderr


def test_children_in_other_folders_share_the_output_folder(vkdeps, tmp_path):
    (tmp_path / "deeper").mkdir()
    script = f"'{PLAYER}' 'fill A'; cd deeper; '{PLAYER}' 'fill A'"
    result = vkdeps("run", "sh", "-c", script, out="relative")
    assert len(result.reports) == 2
    assert "2 processes wrote reports" in result.stderr


def test_a_mistyped_variable_gets_one_line(vkdeps):
    assert vkdeps("run", PLAYER, "fill A", mode="fixx").stderr.count("fixx") == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --mode fixx true", '--mode must be report, fix, serialize or relax, not "fixx"'),
        ("run --supress x true", "the nearest is --suppress"),
        ("run --mode", "--mode needs a value"),
        ("run", "usage: vkdeps run"),
        ("shwo", "the nearest is show"),
        ("./app", "vkdeps run -- ./app"),
        ("show --all=1", "--all takes no value"),
        ("diff one", "usage: vkdeps diff"),
        ("check report -- true", "usage: vkdeps check"),
        ("check --update", "--update needs --baseline"),
        ("export -f svg", "must be perfetto, dot or sarif"),
    ],
)
def test_a_mistake_on_the_command_line_names_its_cure(vkdeps, line, message):
    assert message in vkdeps(*line.split(), status=2).stderr


@pytest.mark.uninstrumented
@pytest.mark.parametrize(
    ("scenario", "options", "stops"),
    [
        (f"repeat 3 {{ {RACY}; barrier }}", [], ["CmdDispatch", "QueueSubmit"]),
        (RACY.replace(";", "; next;"), [], ["QueueSubmit"]),
        (RACY.replace(";", "; barrier;"), [], []),
        (RACY, ["--suppress", "A"], []),
    ],
)
def test_breaks_in_the_debugger_at_the_offending_command(vkdeps, scenario, options, stops):
    gdb = ["gdb", "-q", "-nx", "-batch", "-ex=run", *["-ex=bt", "-ex=continue"] * 3]
    result = vkdeps(
        "run", "--break-on-race", *options, *gdb, "-ex=echo", "--args", PLAYER, scenario
    )
    assert re.findall(r"SIGTRAP.*? (CmdDispatch|QueueSubmit)", result.stdout, re.DOTALL) == stops


def test_a_capture_window_by_frame_limits_the_graph_but_not_the_findings(vkdeps):
    show = """acquire I signal=S; barrier all none I from=undefined to=present
              submit wait=S signal=R; present I wait=R; wait queue"""
    frames = (f"dispatch write A; dispatch copy A B; {show}", f"fill C; {show}", f"fill D; {show}")
    report = vkdeps("run", "--capture-frames", "1", PLAYER, "; ".join(frames)).report
    assert {each["frame"] for graph in report["graphs"] for each in graph["submissions"]} == {1}
    assert [finding["kind"] for finding in report["findings"]].count("RAW") == 1
