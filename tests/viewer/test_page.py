"""The HTML file beside each report, in headless Chromium."""

import re

import pytest
from selenium.webdriver.common.keys import Keys

from support.machine import SOURCE
from support.scenarios import RACE, TOUR

# Nodes 0 and 1 are independent, 2 reads 0's result, and 3 races with 2.
CHAIN = """label first { dispatch write A }; label aside { dispatch write D }; barrier
           label middle { dispatch copy A B }; label last { dispatch copy B C }"""
NEEDLESS = "repeat 3 { dispatch write A dst=64*i; barrier }; dispatch write B"


def test_leads_from_the_verdict_to_the_barrier_to_paste(lab, page):
    result = lab.sample("racy")
    page.open(result.report_paths[0].with_suffix(".html"))
    assert page.text("#verdict h1") == "1 certain race"
    page.follow('Read after write on buffer "values"')
    (race,) = result.races
    for side, card in zip(("first", "second"), page.texts(".side"), strict=True):
        assert f"racy.c:{race[side]['site'][0]['line']}" in card
        assert race[side]["source"]["text"] in card
    assert page.text(".code pre") == race["cure"].split("\n", 1)[1]
    page.follow("Show in graph")
    assert page.text("aside h3") == "produce"
    assert "In a race" in page.text("aside")
    page.follow("the barrier to paste")
    assert page.address == "findings/0"


@pytest.mark.parametrize(
    ("scenario", "options", "verdict", "gap"),
    [
        ("dispatch write A", {}, "No race found", ""),
        ("dispatch scatter A B; dispatch copy B C", {}, "1 possible race", ""),
        (RACE, {"suppress": "RAW"}, "No race found in what was checked", "VKDEPS_SUPPRESS"),
        (
            "host_pointer A B; dispatch write_table A",
            {},
            "No race found in what was checked",
            "vkCmdDispatch",
        ),
        (f"{RACE}; submit; stop kill", {"check": False}, "1 certain race", "had died"),
    ],
)
def test_opens_on_the_verdict_and_what_was_not_checked(page, scenario, options, verdict, gap):
    page.play(scenario, **options)
    assert page.text("#verdict h1") == verdict
    assert gap in page.text("#not-checked")
    assert bool(gap) == bool(page.text("#not-checked"))


@pytest.mark.parametrize(
    ("options", "tab", "expected"),
    [
        ({}, "run", "VKDEPS_TIMING=clock"),
        ({"mode": "fix"}, "barriers", "It races with earlier work"),
        ({"mode": "serialize"}, "run", "Serializing barriers"),
        ({"mode": "relax"}, "overview", "relax mode"),
        ({"access": "observed"}, "run", "Watched"),
        ({"timing": "clock"}, "timeline", "Timed by “clock”"),
        ({"timing": "barriers"}, "run", "From one barrier to the next"),
        ({"timing": "isolated"}, "run", "Changed by the measurement"),
        ({"graph_nodes": 0}, "graph", "This report has no graph"),
    ],
)
def test_every_tab_of_every_mode(page, options, tab, expected):
    page.play(TOUR, **options)
    for each in page.TABS:
        page.go(each)
        text = " ".join([page.text(), *page.drawn_texts()])
        assert not re.search(r"undefined|NaN|\[object", text)
        assert expected in text or each != tab


def test_the_graph_is_drawn_by_level(page):
    page.play(CHAIN, "graph")
    first, aside, middle, last = (
        page.drawn(label)[0]["y"] for label in ("first", "aside", "middle", "last")
    )
    assert first == aside < middle < last
    assert re.search(r"Not ordered\nRAW\n.*#2\s→\s.*#3", page.text("aside"))


def test_selecting_shows_accesses_and_what_could_overlap(page):
    page.play(CHAIN, "graph")
    page.click_drawn("middle")
    assert page.address == "graph/0/2"
    overlap, accesses, depends, needed = page.texts("aside .group")
    assert re.search(r"Free after a reordering\n.* #1\n1\nTruly dependent\n2", overlap)
    assert re.search(r"read\nA\n0.256 .*\nwrite\nB\n0.256 ", accesses)
    assert "A · ordered by barrier" in depends
    assert "B · not ordered" in needed
    assert page.texts("aside .badges > *") == ["In a race", "On the critical path"]
    page.click_drawn("aside")
    assert re.search(r"Already free to overlap\n.* #0", page.text("aside"))
    assert page.texts("aside .badges > *") == []


def test_the_timeline_sets_what_ran_beside_what_could(page):
    page.play(NEEDLESS, "timeline")
    texts = page.drawn_texts()
    assert texts[texts.index("As recorded") + 1] == "4 steps"
    assert texts[texts.index("Without the removable barriers") + 1] == "1 step, 75% less"
    page.play(NEEDLESS, "timeline", timing="clock")
    texts = page.drawn_texts()
    assert texts[texts.index("As run") + 1].startswith("measured: ")
    assert texts[texts.index("Without the removable barriers") + 1].startswith("estimated: ")


def test_barriers_by_cost_and_pipelines_with_their_advice(lab, page):
    page.play(NEEDLESS, "barriers")
    assert "3 removable" in page.text(".verdicts")
    assert page.texts("table")[0].count("3 of 3") == 1
    result = lab.sample("workgroup_sizes")
    page.open(result.report_paths[0].with_suffix(".html"), "pipelines")
    assert len(page.texts("tbody tr")) == len(result.report["pipelines"])
    assert len(page.texts(".advice")) == sum("shader" in each for each in result.report["findings"])
    page.follow("Advice")
    assert "Cure" in page.text(".finding:has(:focus)")


def test_keyboard(page):
    page.play(CHAIN)
    for key, address in [
        ("3", "graph"),
        (Keys.DOWN, "graph/0/0"),
        (Keys.RIGHT, "graph/0/1"),
        (Keys.DOWN, "graph/0/2"),
        ("r", "graph/0/3"),
        (Keys.ESCAPE, "graph/0"),
        ("4", "timeline"),
        (Keys.RIGHT, "timeline/0/0"),
        (Keys.RIGHT, "timeline/0/1"),
    ]:
        page.press(key)
        assert page.address == address
    page.press("?")
    assert "Next command in a race" in page.text("dialog")


def test_search(page):
    page.play(CHAIN, "graph")
    page.press("/", "MIDD")
    assert [text.split("\n")[-1] for text in page.texts("#results a")] == ["Finding", "#2"]
    assert page.drawn("first")[0]["alpha"] < page.drawn("middle")[0]["alpha"] == 1
    page.press(Keys.DOWN, Keys.ENTER)
    assert page.address == "graph/0/2"
    page.press("n")
    assert page.address == "findings/0"
    page.press("/", " absent")
    assert page.text("#results") == "Nothing found."


def test_zoom(page):
    page.play(CHAIN, "graph")
    before = page.drawn("middle")
    page.press("+")
    assert page.drawn("middle")[0]["font"].startswith("15.75px")
    page.press("0")
    assert page.drawn("middle") == before


def test_light_and_dark(page):
    def is_dark():
        color = page.script("return getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", color)[0]) < 128

    page.play(RACE)
    page.prefer("dark")
    assert is_dark()
    page.prefer("light")
    assert not is_dark()
    page.press("t")
    assert is_dark()


@pytest.mark.parametrize(
    "name",
    [
        "</script><img src=x onerror=window.ran=1>",
        '<!--<script> "q" \\ &lt; ${x} $& \u2028é',
        "bad \udcff\udcc3 bytes",
    ],
)
def test_names_stay_text_and_nothing_is_fetched(page, name):
    page.requests()
    result = page.play(f"name A '{name}'; label '{name}' {{ {RACE} }}")
    shown = re.sub("[\udc80-\udcff]", "\ufffd", name)
    for address in ("overview", "findings", "graph/0/0", "timeline/0/1"):
        page.go(address)
        assert shown in page.script("return document.querySelector('main').textContent")
    for tab in page.TABS:
        page.go(tab)
        assert page.script("return window.ran ?? document.images.length") == 0
    fetched = {url for url in page.requests() if not url.startswith("data:")}
    assert fetched == {result.report_paths[0].with_suffix(".html").as_uri()}


def test_20000_nodes(page):
    page.play(
        "repeat 9999 { dispatch write A; dispatch write B; barrier }"
        "; dispatch write C; label needle { dispatch copy C D }",
        "graph",
        graph_nodes=20000,
    )
    assert page.text("aside h3") == "20,000 commands in 9,999 levels"
    assert len(page.drawn()) < 200  # Only what is in sight.
    page.press("/", "#19999", Keys.ENTER)
    assert page.address == "graph/0/19999"
    assert page.drawn("needle")
    page.go("timeline")
    assert "10,000 steps" in page.drawn_texts()


def test_a_stored_report_of_format_1_opens_whole(lab, page):
    html = lab.play(RACE).report_paths[0].with_suffix(".html")
    opening = '<script type="application/json" id="report">'
    stored = (SOURCE / "tests/cli/format1/player.vkdeps.json").read_text()
    html.write_text(f"{html.read_text().split(opening)[0]}{opening}{stored}</script>")
    page.open(html)
    assert page.text("#verdict h1") == "1 certain race and 1 possible one"
    for tab in page.TABS:
        page.go(tab)
        assert not page.texts(".empty")
