"""vkdeps show."""

import re

import pytest

from support.machine import BUILD, SOURCE

# Nodes 0 and 1 are independent, 2 reads 0's result, 3 reads 2's, and 4 overwrites what 2 read.
CHAIN = """dispatch write A; dispatch write D; barrier; label middle { dispatch copy A B }
           barrier; dispatch copy B C; dispatch write A"""


def test_leads_from_the_racy_sample_to_the_line_to_change(vkdeps):
    out = vkdeps("run", BUILD / "samples/racy").out
    shown = vkdeps("show", out).stdout
    path, number, quoted = re.search(r"^(.*):(\d+): error: .*\n +\2 \| (.*)", shown, re.M).groups()
    assert path == str(SOURCE / "samples/racy/racy.c")
    assert quoted == (SOURCE / path).read_text().splitlines()[int(number) - 1].strip()
    assert quoted.startswith("vkCmdDispatch")
    assert "vkCmdPipelineBarrier2(" in shown
    assert shown.endswith("1 certain race in 2 dispatches.\n")


def test_a_folder_stands_for_its_newest_report(vkdeps):
    vkdeps.report("dispatch write A; dispatch copy A B", out="both")
    vkdeps("run", BUILD / "tests/player/player", "dispatch write A", out="both")
    assert vkdeps("show", out="both").stdout.endswith("No race found in 1 dispatch.\n")


def test_colour_comes_only_from_us_and_only_when_wanted(vkdeps):
    report = vkdeps.report("name A '\x1b[2Jwiped'; dispatch write A; dispatch copy A B")
    plain = vkdeps("show", report).stdout
    assert "?[2Jwiped" in plain
    assert "\x1b" not in plain
    coloured = vkdeps("show", "--color=always", report).stdout
    assert "\x1b[1;31merror" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == plain


def test_shows_what_barriers_cost(vkdeps):
    report = vkdeps.report("dispatch write A; barrier; dispatch write B")
    shown = vkdeps("show", report).stdout
    assert "Barriers (1 audited)\n        1 removable" in shown
    assert "2 commands in 1 level, submitted 1x; barriers in 1 place, where 0 would do" in shown
    listing = vkdeps("show", "--graph", "0", report).stdout
    assert re.search(r"#0 .*\n +-- vkCmdPipelineBarrier2 \(removable\).*\n +#1 ", listing)
    assert "the report has 1" in vkdeps("show", "--graph", "1", report, status=2).stderr


@pytest.mark.parametrize(
    ("scenario", "pair", "answer"),
    [
        (CHAIN, "0,2", 'RAW on "A", bytes 0-256: #0 writes it, #2 reads it\n    ordered by a barr'),
        (CHAIN, "midd*, #0", "Ordered, and they must be."),
        (CHAIN, "0,3", "chain of 2 dependencies.\nThe second needs the first's results."),
        (CHAIN, "2,4", "WAR on"),
        (CHAIN, "0,1", "They are free to overlap."),
        (CHAIN, "1,2", "They could overlap after a reordering."),
        ("dispatch write A; barrier; dispatch write B", "0,1", "only a removable barrier"),
        ("dispatch write A; dispatch copy A B", "0,1", "nothing orders this"),
        (
            "dispatch copy A B; barrier; dispatch write A; barrier; dispatch copy A C",
            "0,2",
            "only because memory is reused",
        ),
        ("dispatch write A; submit signal=S; dispatch copy A B; submit wait=S", "0,1", "semaphore"),
    ],
)
def test_explains_a_pair(vkdeps, scenario, pair, answer):
    assert answer in vkdeps("show", vkdeps.report(scenario), "--explain", pair).stdout


@pytest.mark.parametrize("pair", ["0", "0,0", "0,99", "absent,1"])
def test_says_how_to_name_a_pair(vkdeps, pair):
    assert "give A,B" in vkdeps("show", vkdeps.report(CHAIN), "--explain", pair, status=2).stderr


def test_shows_what_fix_mode_inserted(vkdeps):
    shown = vkdeps(
        "show", vkdeps.report("dispatch write A; dispatch copy A B", "--mode=fix")
    ).stdout
    assert re.search(r"Inserted barriers\n +1x for vkCmdDispatch at .*: it races with", shown)
    assert shown.endswith("; 1 barrier inserted.\n")


def test_time_by_shader_is_shown_and_compared(vkdeps):
    reports = [vkdeps.report(CHAIN, "--timing=isolated") for _ in range(2)]
    assert re.search(r"\d%  copy\n", vkdeps("show", reports[0]).stdout)
    assert re.search(r"\n  copy +\S+ .?s +\S+ .?s +[-+]\S+%\n", vkdeps("diff", *reports).stdout)
