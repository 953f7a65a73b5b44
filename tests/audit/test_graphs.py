"""Nodes, edges, levels and folding."""

import pytest

MASKS = "compute/shader_write compute/shader_read+shader_write"
RW = f"barrier {MASKS}"
CHAIN = "barrier compute/shader_write transfer; barrier transfer compute/shader_read"


def only_graph(result):
    (graph,) = result.report["graphs"]
    return graph


def edges(graph):
    return {(e["from"], e["to"], e["kind"], e.get("by")) for e in graph["edges"]}


def play_quickly(lab, scenario):
    return lab.play(scenario, driver="null", validation=None)


def test_diamond(lab):
    result = lab.play(
        f"dispatch write A; {RW}; dispatch copy A B; {RW}; dispatch copy A B src=16 dst=64 n=16; "
        f"{RW}; label last {{ dispatch copy B C n=80 }}"
    )
    graph, tables = only_graph(result), result.report["audit"]
    assert [node["level"] for node in graph["nodes"]] == [0, 1, 1, 2]
    assert [(e["from"], e["to"], e["barrier"], e["begin"], e["end"]) for e in graph["edges"]] == [
        (0, 1, 0, 0, 256),
        (0, 2, 0, 64, 128),
        (1, 3, 2, 0, 256),
        (2, 3, 2, 256, 320),
    ]
    assert [tables["resources"][e["resource"]]["name"] for e in graph["edges"]] == list("AABB")
    assert graph["critical_path"] == [0, 1, 3]
    assert graph["positions"] == {"now": 3, "without_removable": 2, "fewest": 2, "reordered": 2}
    assert tables["texts"][graph["nodes"][3]["label"]] == "last"
    assert tables["shaders"][graph["nodes"][0]["shader"]]["workgroup_size"] == [64, 1, 1]
    assert "start_ns" not in graph["nodes"][0]
    assert "estimate" not in graph


@pytest.mark.parametrize(
    ("between", "end", "by"),
    [
        ("", "", None),
        ("next;", "", None),
        (f"submit; {RW}; submit;", "", "barrier"),
        (f"{RW} A;", "", "barrier"),
        (f"set_event E {MASKS}; wait_event E {MASKS};", "", "event"),
        (f"{CHAIN};", "", "chain"),
        ("submit signal=S;", "; submit wait=S", "semaphore"),
        ("submit signal=S;", "; submit wait=S@transfer", None),
        ("submit fence=F; wait fence F;", "", "host_wait"),
    ],
)
def test_an_edge_says_what_orders_it(lab, between, end, by):
    graph = only_graph(lab.play(f"dispatch write A; {between} dispatch copy A B{end}"))
    assert edges(graph) == {(0, 1, "RAW", by)}
    (edge,) = graph["edges"]
    assert edge["ordered"] == bool(by)
    assert ("site" in edge) == (by in ("semaphore", "host_wait"))


def test_a_write_depends_on_every_reader(lab):
    graph = only_graph(lab.play("dispatch copy A B; dispatch copy A C; dispatch write A"))
    assert edges(graph) == {(0, 2, "WAR", None), (1, 2, "WAR", None)}


def test_atomics_do_not_depend_on_each_other(lab):
    graph = only_graph(lab.play(f"repeat 3 {{ dispatch atomic A }}; {RW}; dispatch copy A B"))
    assert edges(graph) == {(i, 3, "RAW", "barrier") for i in range(3)}


def test_overlap_classes(lab):
    graph = only_graph(
        lab.play(
            f"dispatch write A; dispatch copy B C; dispatch write D; {RW}; dispatch copy D E; "
            f"{RW}; dispatch write F; dispatch write G; dispatch copy A B"
        )
    )
    last = graph["nodes"][-1]
    assert (last["free_from"], last["relaxed_from"]) == (4, 3)
    assert last["overlap"] == [2, 1, 1, 1, 1]


def test_reordering_by_level_needs_fewer_positions(lab):
    chains = (f"dispatch write {a}; {RW}; dispatch copy {a} {b}" for a, b in ("AB", "CD", "EF"))
    graph = only_graph(lab.play("; ".join(chains)))
    assert graph["positions"] == {"now": 3, "without_removable": 3, "fewest": 3, "reordered": 1}


def test_no_claim_about_positions_with_unresolved_work(lab):
    graph = only_graph(lab.play(f"host_pointer A B; dispatch write_table A; {RW}; fill C"))
    assert "unresolved" in graph["nodes"][0]
    assert "overlap" not in graph["nodes"][0]
    assert graph["positions"] == {"now": 1, "without_removable": 1}


def test_two_queues(lab):
    scenario = (
        "device queues=2; dispatch write A; submit signal=S; dispatch write C; submit; "
        "queue 1; dispatch copy A B; submit wait=S"
    )
    graph = only_graph(play_quickly(lab, scenario))
    assert edges(graph) == {(0, 2, "RAW", "semaphore")}
    assert graph["submissions"][2]["follows"][0] == 1
    assert graph["nodes"][2]["overlap"] == [1, 0, 0, 0, 1]


@pytest.mark.parametrize("wait", ["wait queue", ""])
def test_frames_fold_into_one_graph(lab, wait):
    frame = f"dispatch copy A B; {RW}; submit; dispatch increment B; {RW}; dispatch copy B A; {RW}"
    result = play_quickly(
        lab,
        f"dispatch write A; {RW}; submit; {wait}; repeat 2000 {{ {frame}; submit; {wait} }}; "
        "dispatch copy A C groups=2",
    )
    graphs = result.report["graphs"]
    assert [(g["count"], len(g["nodes"])) for g in graphs] == [(1, 1), (2000, 3), (1, 1)]
    assert [node["level"] for node in graphs[1]["nodes"]] == [0, 1, 2]
    carried = {(e.get("from"), e["to"], e["kind"]) for e in graphs[1]["incoming"]}
    assert ((2, 0, "RAW") in carried) == (not wait)
    coverage = result.report["audit"]["coverage"]
    assert coverage["submissions"] + coverage["folded_submissions"] == 4002
    assert "whole_run" not in coverage


def test_a_long_start_up_leaves_room_for_what_follows(lab):
    uploads = "repeat 3000 { fill A; submit; wait queue }"
    result = play_quickly(lab, f"{uploads}; dispatch write A; {RW}; dispatch write B")
    assert [graph["count"] for graph in result.report["graphs"]] == [3000, 1]
    assert result.totals["removable_barriers"] == 1


def test_dense_dependencies_are_cut_off_and_the_report_says_so(lab):
    result = play_quickly(
        lab,
        f"buffer B size=4194304; repeat 900 {{ dispatch write A dst=1*i n=1 }}; {RW}; "
        "repeat 900 { dispatch copy A B dst=1024*i n=900 }",
    )
    assert 900 < len(only_graph(result)["nodes"]) < 1800
    assert result.report["audit"]["coverage"]["left_out_commands"] > 0


def test_no_graphs_if_none_are_wanted(lab):
    result = lab.play(f"dispatch write A; {RW}; dispatch write B", graph_nodes=0)
    assert result.report["graphs"] == []
    assert result.totals["removable_barriers"] == 0
