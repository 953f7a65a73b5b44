"""What the user is told, and what the graph and the audit make of observed accesses."""

import pytest

WORK = "dispatch scatter A B; dispatch copy B C"
RACE = f"host_write A step=1; {WORK}"
NO_RACE = f"host_write A first=64 step=1; {WORK}"
BUFFERS = "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };"


def fallbacks(result):
    return [(f["shader"]["name"], f["reason"]) for f in result.report["observation"]["fallbacks"]]


@pytest.mark.parametrize(("index", "text"), [(0, "b[a[0]] = 1;"), (1, "b[a[1]] = 2;")])
def test_a_finding_quotes_the_line_that_raced(lab, index, text):
    source = lab.kernel("two", BUFFERS, "b[a[0]] = 1;\nb[a[1]] = 2;").with_suffix("").read_text()
    scenario = f"host_write A 100 100; host_write A:{4 * index} 5; dispatch two A B n=1; "
    result = lab.play(scenario + "dispatch copy B C")
    (race,) = result.races
    line = source.splitlines().index(text) + 1
    assert race["first"]["source"] == {"file": "two.comp", "line": line, "text": text}
    assert race["second"]["source"]["text"] == "to[dst + i] = from[src + i];"
    assert f"two.comp:{line}: {text}" in result.stderr


def test_without_lines_a_finding_gives_the_instruction(lab):
    path = lab.kernel("two", BUFFERS, "b[a[0]] = 1;\nb[a[1]] = 2;", lines=False)
    offsets = []
    for indices in ("5 100", "100 5"):
        result = lab.play(f"host_write A {indices}; dispatch two A B n=1; dispatch copy B C")
        offsets.append(result.races[0]["first"]["instruction"])
        assert f"the instruction at byte {offsets[-1]:#x}" in result.stderr
    op_store = 62
    assert offsets[0] < offsets[1]
    assert [path.read_bytes()[offset] for offset in offsets] == [op_store] * 2


@pytest.mark.parametrize(("scenario", "verdict"), [(RACE, "certain RAW"), (NO_RACE, "clean")])
def test_the_settings_that_a_possible_race_suggests_settle_it(lab, scenario, verdict):
    scenario = f"host_pointer D E; dispatch write_table D; {scenario}"
    static = lab.play(scenario, access="static")
    (race,) = static.races
    assert f"to find out, run with {race['settle']}" in static.stderr
    settings = dict(each.split("=") for each in race["settle"].split())
    result = lab.play(scenario, access="static", env=settings)
    assert result.verdict == verdict
    assert result.report["observation"]["filtered_out"] == 1


@pytest.mark.parametrize(
    ("setting", "selects", "leaves_out"),
    [("filter_shader", "scat*", "copy"), ("filter_label", "x", "y"), ("filter_dispatches", 0, 1)],
)
def test_filter(lab, setting, selects, leaves_out):
    scenario = "host_write A first=64; label x { dispatch scatter A B }; dispatch copy B C"
    assert lab.play(scenario, **{setting: selects}).verdict == "clean"
    result = lab.play(scenario, **{setting: leaves_out})
    assert result.verdict == "possible RAW"
    assert "not observed, as the filters leave it out" in result.races[0]["doubt"]


def test_a_shader_that_cannot_be_rewritten_falls_back_alone(lab):
    # The offset makes the block reach the bytes that twins need.
    source = """#version 450
        layout(binding = 0) buffer A { uint a[]; };
        layout(binding = 1) buffer B { uint b[]; };
        layout(push_constant) uniform Push { uint used; layout(offset = 252) uint last; };
        void main() { b[a[used]] = 1; if (used > 0) b[0] = last; }"""
    lab.shader("wide.comp", source)
    scenario = "dispatch wide A D; fill D:64; " + NO_RACE.replace("A", "E")
    result = lab.play(scenario, validation=None)
    assert result.checksums == lab.play(scenario, layer=False, validation=None).checksums
    assert result.verdict == "possible WAW"
    ((name, reason),) = fallbacks(result)
    assert name == "wide"
    assert "no 8 bytes free" in reason
    assert reason in result.races[0]["doubt"]
    assert f"not observed: shader wide: {reason}" in result.stderr


# Two dispatches write the even and the odd words of many pages.
SPARSE = """buffer B size=67108864; buffer A size=16384; buffer C size=16384
    host_write A step=4096; host_write C first=1 step=4096
    dispatch scatter A B n=4096; dispatch scatter C B n=4096; submit; wait queue; """


def test_a_record_past_the_budget_stays_possible_and_says_so(lab):
    scenario = SPARSE + NO_RACE.replace("B", "D")
    assert lab.play(scenario).verdict == "clean"
    result = lab.play(scenario, observe_mib=1)
    assert result.verdict == "possible WAW"
    assert "VKDEPS_OBSERVE_MIB" in result.races[0]["doubt"]
    assert result.report["observation"]["watched"] >= 1


def test_a_window_past_the_budget_stays_possible_and_says_so(lab):
    lab.kernel("put", BUFFERS, "b[a[i]] = 1;", dense=True)
    scenario = "buffer B size=67108864; host_write A first=1; dispatch put A B; fill B:0:4"
    assert lab.play(scenario).verdict == "clean"
    result = lab.play(scenario, observe_mib=1)
    assert result.verdict == "possible WAW"
    assert "VKDEPS_OBSERVE_MIB" in result.races[0]["doubt"]
    assert result.report["observation"]["fell_back"] == 1


@pytest.mark.parametrize(
    ("write", "kind"), [("fill B:0:4; submit", "WAR"), ("host_write B 7", "host_overwrite")]
)
@pytest.mark.parametrize(
    ("reads", "settings", "is_watched"),
    [(3, {}, True), (5, {}, False), (5, {"filter_shader": "*"}, True)],
)
def test_a_buffer_that_seems_constant_is_not_watched(lab, write, kind, reads, settings, is_watched):
    output = "layout(binding = 2) buffer C { uint c[]; };"
    lab.kernel("get", BUFFERS + output, "c[i] = b[a[i]];", dense=True)
    read = "dispatch get A B C; submit"
    # The write is a race only for one who does not know which words are read.
    once = f"repeat {reads} {{ {read}; wait queue }}; {read}; {write}; wait queue; host_write B 0; "
    scenario = "buffer B size=262144; host_write A first=1; " + once * (1 if reads < 4 else 2)
    result = lab.play(scenario, observe_mib=1, **settings)
    assert result.verdict == ("clean" if is_watched else f"possible {kind}")
    for race in result.races:
        assert race["count"] == 1
        assert "seems constant" in race["doubt"]


@pytest.mark.parametrize(
    ("overlap", "mib", "verdict"),
    [(0, 256, "clean"), (1, 256, "certain WAW"), (0, 8, "possible WAW")],
)
def test_scattered_halves_of_a_large_buffer(lab, overlap, mib, verdict):
    work = """uint x = i + 1; x *= 0x9e3779b1u; x ^= x >> 15; x *= 0x85ebca6bu; x ^= x >> 13;
        if ((x >> 20 & 1) == a[0] || i == a[1]) b[i] = value;"""
    lab.kernel("halve", BUFFERS, work)
    words = 1 << 18
    both = words - 9 if overlap else words
    scenario = f"""buffer B size={4 * words}
        host_write A 0 {both}; host_write C 1 {both}
        dispatch halve A B n={words}; dispatch halve C B n={words}"""
    result = lab.play(scenario, observe_mib=mib)
    assert result.verdict == verdict
    assert ("VKDEPS_OBSERVE_MIB" in result.stderr) == ("possible" in verdict)


@pytest.mark.parametrize(("first", "edges", "removable"), [(63, [(0, 1)], 0), (64, [], 1)])
def test_the_graph_and_the_audit(lab, first, edges, removable):
    result = lab.play(
        f"host_pointer A B:{4 * first}; dispatch write_table A; "
        "barrier compute/shader_write compute/shader_read; dispatch copy B C"
    )
    (graph,) = result.report["graphs"]
    assert [(edge["from"], edge["to"]) for edge in graph["edges"]] == edges
    assert [node["level"] for node in graph["nodes"]] == [0, len(edges)]
    assert result.totals["removable_barriers"] == removable


@pytest.mark.parametrize(("first", "removable"), [(63, 0), (64, 1)])
def test_a_barrier_that_one_execution_needs_is_not_removable(lab, first, removable):
    result = lab.play(
        "host_write A first=64; dispatch scatter A B; "
        "barrier compute/shader_write compute/shader_read; dispatch copy B C; submit; wait queue; "
        f"host_write A first={first}; resubmit; wait queue; host_write A first=65; resubmit"
    )
    assert result.totals["removable_barriers"] == removable


def test_exact_dispatches_are_watched_only_to_check_the_prediction(lab):
    scenario = "dispatch write A; barrier; dispatch scatter A B"
    observation = lab.play(scenario).report["observation"]
    assert (observation["watched"], observation["exact_already"]) == (1, 1)
    observation = lab.play(scenario, check_prediction=True).report["observation"]
    assert (observation["predictions_checked"], observation["predictions_wrong"]) == (2, 0)


@pytest.mark.parametrize("driver", ["lavapipe22", "lavapipe26"])
@pytest.mark.parametrize("source", ["A", "A,C"], ids=["window", "search"])
def test_long_loops_keep_their_results(lab, driver, source):
    """Lavapipe 22 allows an invocation 65,535 iterations in all, a twin's own included."""
    array, element = ("[2]", "[value & 1]") if "," in source else ("", "")
    buffers = f"""layout(binding = 0) buffer A {{ uint words[]; }} a{array};
        layout(binding = 1) buffer B {{ uint b[]; }};"""
    work = f"""uint x = 0;
        for (uint round = 0; round < value; round++) x += 1 + a{element}.words[x & 63];
        b[a{element}.words[0]] = x;"""
    lab.kernel("long", buffers, work)
    scenario = f"dispatch long {source} B value=60000 n=1; fill B:64"
    options = {"driver": driver, "validation": None}
    result = lab.play(scenario, **options)
    assert result.checksums == lab.play(scenario, layer=False, **options).checksums
    if driver == "lavapipe22" and array:
        assert result.verdict == "possible WAW"
        assert "could run its loops wrongly" in result.races[0]["doubt"]
    else:
        assert result.verdict == "clean"


@pytest.mark.parametrize(("rounds", "nodes"), [(16, 2000), (50, 200000)])
def test_scattered_dispatches_fit_in_the_graph(lab, rounds, nodes):
    """Each has some 15,000 ranges, for which a higher limit must also buy room."""
    work = "uint h = (i + a[0] + value) * 2654435761u; b[(h ^ h >> 15) * 2246822519u >> 14] += 1;"
    lab.kernel("hashed", BUFFERS, work)
    scenario = f"""buffer B size=1048576
        repeat {rounds} {{ dispatch hashed A B n=8000 value=4000*i; barrier }}"""
    (graph,) = lab.play(scenario, graph_nodes=nodes, validation=None).report["graphs"]
    assert len(graph["nodes"]) == rounds
    assert [node["level"] for node in graph["nodes"]] == list(range(rounds))
