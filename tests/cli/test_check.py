"""vkdeps check and diff, and the reading of reports."""

import copy
import gzip
import json
import os
import signal

import pytest

from support.machine import BUILD, PLAYER

RACY = "dispatch write A; dispatch copy A B"
CLEAN = "dispatch write A; barrier; dispatch copy A B"
TWO_RACES = f"{RACY}; fill C; copy C D"


def edited(path, edit):
    report = json.loads(path.read_text())
    edit(report)
    changed = path.parent.with_name(f"{edit.__name__}.vkdeps.json")
    changed.write_text(json.dumps(report))
    return changed


@pytest.mark.parametrize(
    ("program", "status", "verdict"),
    [
        ([PLAYER, CLEAN], 0, "PASS: no new certain race."),
        ([PLAYER, RACY], 1, "FAIL: 1 new race."),
        (["true"], 4, "FAIL: the layer never loaded, or saw no work."),
        ([PLAYER, "buffer X"], 4, "FAIL: the layer never loaded, or saw no work."),
        ([PLAYER, f"{CLEAN}; submit; stop _exit"], 5, "FAIL: part of the run was not checked."),
        ([PLAYER, f"{CLEAN}; submit; stop kill"], 6, "FAIL: the program failed."),
    ],
)
def test_each_outcome_has_its_exit_status(vkdeps, program, status, verdict):
    assert vkdeps("check", "--", *program, status=status).stdout.splitlines()[-1] == verdict


def test_judges_only_its_own_run_but_all_of_a_folder(vkdeps, tmp_path):
    vkdeps("check", out="shared", status=4)
    vkdeps.report(RACY, out="shared")
    vkdeps("check", "--", PLAYER, CLEAN, out="shared")
    vkdeps("check", out="shared", status=1)
    (tmp_path / "empty").mkdir()
    vkdeps("check", "empty", status=4)


def test_fail_on(vkdeps):
    def doubt(report):
        report["findings"][0]["certainty"] = "possible"

    def unresolve(report):
        report["totals"]["unresolved_dispatches"] = 1

    def starve(report):
        report["not_checked"] = [{"kind": "out_of_memory", "count": 1, "message": "no memory"}]

    possible = edited(vkdeps.report(RACY), doubt)
    assert "would also judge 1 possible race" in vkdeps("check", possible).stdout
    vkdeps("check", "--fail-on", "Possible", possible, status=1)
    clean = vkdeps.report(CLEAN)
    vkdeps("check", "--fail-on=possible", edited(clean, unresolve))
    vkdeps("check", "--fail-on=unresolved", edited(clean, unresolve), status=1)
    assert "no memory" in vkdeps("check", edited(clean, starve), status=5).stdout


def test_a_baseline_accepts_known_races_and_no_others(vkdeps, tmp_path):
    vkdeps("check", "--baseline", "known", "--update", "--", PLAYER, RACY)
    written = (tmp_path / "known").read_text()
    vkdeps("check", "--baseline", "known", "--", PLAYER, RACY)
    result = vkdeps("check", "--baseline", "known", "--", PLAYER, TWO_RACES, status=1)
    assert result.stdout.count("error:") == 1
    assert "vkCmdFillBuffer" in result.stdout
    assert "did not occur" in vkdeps("check", "--baseline", "known", "--", PLAYER, CLEAN).stdout
    vkdeps("check", "--baseline", "known", "--update", "--", "true", status=4)
    assert (tmp_path / "known").read_text() == written


def test_a_baseline_survives_moved_lines_but_not_one_more_place(vkdeps):
    def move(report):
        for side in ("first", "second"):
            report["findings"][0][side]["site"][0]["line"] += 5

    def unroll(report):
        report["findings"].append(copy.deepcopy(report["findings"][0]))
        report["findings"][0]["second"]["site"][0]["offset"] += 64

    def add_place(report):
        unroll(report)
        move(report)

    known = vkdeps.report(RACY)
    vkdeps("check", "--baseline", known, edited(known, move))
    vkdeps("check", "--baseline", known, edited(known, unroll))
    vkdeps("check", "--baseline", known, edited(known, add_place), status=1)


def test_a_baseline_as_people_type_it(vkdeps, tmp_path):
    report = vkdeps.report(RACY)
    fingerprint = json.loads(report.read_text())["findings"][0]["fingerprint"]
    known = tmp_path / "known"
    known.write_bytes(f"\ufeff# Ours\r\n\r\n  {fingerprint.upper()}\t# soon\r\n".encode())
    vkdeps("check", "--baseline", known, report)
    known.write_text(f"\n{fingerprint[1:]}")
    assert "known:2: expected" in vkdeps("check", "--baseline", known, report, status=3).stderr
    known.write_text(fingerprint, encoding="utf-16")
    assert "UTF-16" in vkdeps("check", "--baseline", known, report, status=3).stderr


def test_diff_lists_what_came_and_went(vkdeps):
    one, two = vkdeps.report(RACY), vkdeps.report(TWO_RACES)
    worse = [line.split() for line in vkdeps("diff", one, two, status=1).stdout.splitlines()]
    assert sum(line[:1] == ["new"] and "error:" in line for line in worse) == 1
    assert ["certain", "races", "1", "2", "+1"] in worse
    assert "  gone  " in vkdeps("diff", two, one).stdout
    assert "None came or went" in vkdeps("diff", one, one.parent).stdout


def test_a_killed_run_leaves_a_report_that_says_so(vkdeps):
    partial = vkdeps.report(f"{RACY}; submit; stop kill", status=-signal.SIGKILL)
    shown = vkdeps("show", partial).stdout
    assert "error: certain race" in shown
    assert "The report is partial" in shown
    assert "ended early" in vkdeps("export", "-f", "dot", partial, status=3).stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"<!doctype html>", "it is HTML"),
        (gzip.compress(b"{}", mtime=0), "it is compressed"),
        ("{}".encode("utf-16"), "it is UTF-16"),
        (b"hello world, hello", "it is not JSON"),
        (b'{"schema": 1,}\n', "it is not JSON"),
        (b'{"graphs": [[1, 2]],\n "totals": nonsense, "pid": 1}', "at line 2, column 19"),
        (b"[" * 5000, "it is not JSON"),
        (b'{"name": "package"}', "not a vkdeps report"),
        (b'{"schema": 2}', "from a newer vkdeps"),
        (b'{"schema": 1, "totals": {"dispatches": 1}}', "not a whole vkdeps report"),
        (b'{"schema": 1, "totals": {"dispatches": 1}, "findings": [3]}', "it is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(vkdeps, tmp_path, content, cause):
    (tmp_path / "bad").write_bytes(content)
    assert cause in vkdeps("check", "bad", status=3).stderr


def test_a_report_cut_anywhere_is_called_truncated(vkdeps, tmp_path):
    whole = '{"schema": 1, "complete": true, "program": "é😀\\u003c", "x": [-1.5e3]}'.encode()
    for size in range(1, len(whole)):
        (tmp_path / "cut").write_bytes(whole[:size])
        assert "it is truncated" in vkdeps("show", "cut", status=3).stderr


def test_an_oversized_file_is_refused_unread(vkdeps, tmp_path):
    (tmp_path / "large").touch()
    os.truncate(tmp_path / "large", 1 << 30)
    assert "over the limit of 256 MiB" in vkdeps("show", "large", status=3).stderr


def test_reads_a_reformatted_report_from_a_pipe(lab, vkdeps, tmp_path):
    report = json.loads(vkdeps.report(RACY).read_text()) | {"later": 2**64 - 1}
    text = "\ufeff" + json.dumps(report, indent=2).replace("\n", "\r\n")
    (tmp_path / "saved").write_bytes(text.encode())
    result = lab.run(["sh", "-c", 'cat saved | "$0" show /dev/stdin', BUILD / "bin/vkdeps"])
    assert "1 certain race in 2 dispatches." in result.stdout


def test_names_that_look_like_json_do_not_hide_what_follows(vkdeps):
    name = '"graphs":[ "nodes": [ ] \\'
    report = vkdeps.report(f"name A '{name}'; dispatch write A; dispatch copy A B")
    assert name in vkdeps("check", report, status=1).stdout
    assert "2 commands in 2 levels" in vkdeps("show", report).stdout
