"""The host's side: overwrites, rewritten uniforms and read-backs."""

import pytest

from support.pairs import check_pair, cured, each_pair, racy

WAIT = "wait fence F"
OVERWRITES = {
    "before_the_fence": f"dispatch copy A B; submit fence=F; [{WAIT};] host_write A 7",
    "bytes_that_are_read": "dispatch copy A B; submit; host_write A:[252|256] 7",
    "a_change": "host_write A 7; dispatch copy A B; submit; host_write A [8|7]",
    "uniform": "dispatch copy_uniform uniform@A:256:256 B; submit; host_write A:[256|0] 7",
    "between_strides": "host_write A step=2; dispatch gather A B C; submit; host_write B:[8|4] 7",
    "behind_a_pointer": "dispatch copy_pointer pointer@A pointer@B; submit; host_write [A|C] 7",
    "through_an_alias": "buffer Z memory=A:256 size=256; dispatch copy Z B; submit; "
    "host_write A:[256|0] 7",
    "the_wrong_fence": f"fill C; submit fence=G; dispatch copy A B; submit fence=F; "
    f"[wait fence G|{WAIT}]; host_write A 7",
    "timeline": "fill C; submit signal=T:1; dispatch copy A B; submit signal=T:2; "
    "wait timeline T:[1|2]; host_write A 7",
    "released_by_the_host": "dispatch copy A B; submit wait=T:1; "
    "[host_signal T:1; host_write A 7|host_write A 7; host_signal T:1]",
    "released_by_an_event": "wait_event E host/host_write compute/shader_read v=1; "
    "dispatch copy A B; host_set_event E; submit; [wait queue;] host_write A 7",
    "beside_a_write_by_the_device": "fill A:0:128; barrier; dispatch copy A B; submit; "
    "host_write A:[128|256] 7",
    "resubmitted": f"dispatch copy A B; submit fence=F; {WAIT}; host_write A 6; resubmit; "
    "[wait queue;] host_write A 7",
}


@each_pair({name: ("certain host_overwrite", pair) for name, pair in OVERWRITES.items()})
def test_overwrite(lab, expected, pair):
    if "gather" in pair:
        buffers = "".join(f"layout(binding={i}) buffer B{i} {{ uint b{i}[]; }};" for i in range(3))
        lab.kernel("gather", buffers, "b2[i] = b1[b0[i]];")
    check_pair(lab, expected, pair)


def test_an_overwrite_names_the_bytes_the_reader_and_the_submission(lab):
    (finding,) = lab.play("dispatch copy A B; submit; host_write A:8 0x01010101").races
    assert [finding["resource"][key] for key in ("name", "begin", "end")] == ["A", 8, 12]
    assert finding["first"]["shader"]["name"] == "copy"
    assert finding["host"]["command"].startswith("vkQueueSubmit")


def test_static_tracking_does_not_read_mapped_memory(lab):
    assert lab.play(racy(OVERWRITES["before_the_fence"]), access="static").verdict == "clean"


def test_writes_by_the_device_are_no_overwrites(lab):
    scenario = """host_pointer C A; dispatch copy A B; barrier; dispatch write_table C; submit
        barrier; dispatch increment A; submit; barrier; fill A value=9; submit"""
    assert lab.play(scenario).verdict == "clean"


def test_ranges_past_the_budget_are_listed_as_not_checked(lab):
    scenario = "buffer A size=1048576; buffer B size=1048576; dispatch copy A B n={}"
    for words, kinds in ((1 << 18, ["host_overwrite_limit"]), (1 << 16, [])):
        report = lab.play(scenario.format(words), observe_mib=1).report
        assert [item["kind"] for item in report["not_checked"]] == kinds


READ = "dispatch copy_uniform uniform@A:{}:256 {}"
FIRST = READ.format(0, "B")
TO_HOST = "barrier compute/shader_write host/host_read"
ADVICE = {
    "same_bytes": (
        "rewritten_uniforms",
        f"{FIRST}; host_write A:[0|256] 7; {READ.format('[0|256]', 'C')}",
    ),
    "same_value": (
        "rewritten_uniforms",
        f"host_write A 7; {FIRST}; host_write A [8|7]; {READ.format(0, 'C')}",
    ),
    "dynamic_offsets": (
        "rewritten_uniforms",
        f"bind dynamic; {FIRST}; host_write A:[0|256] 7; {READ.format('[0|256]', 'C')}",
    ),
    "with_a_wait_between": (
        "rewritten_uniforms",
        f"{FIRST}; [submit; wait queue;] host_write A 7; {READ.format(0, 'C')}",
    ),
    "in_two_command_buffers": (
        "rewritten_uniforms",
        f"{FIRST}; [next|submit; wait queue]; host_write A 7; {READ.format(0, 'C')}",
    ),
    "in_two_secondaries": (
        "rewritten_uniforms",
        f"secondary {{ {FIRST} }}; host_write A [7|0]; secondary {{ {READ.format(0, 'C')} }}",
    ),
    "read_back": (
        "missing_host_barrier",
        f"dispatch write A; [{TO_HOST};] submit; wait queue; invalidate A",
    ),
    "read_back_of_a_transfer": (
        "missing_host_barrier",
        "fill A; [barrier transfer/transfer_write host/host_read;] "
        "submit; wait queue; invalidate A",
    ),
    "barrier_on_another_buffer": (
        "missing_host_barrier",
        f"dispatch write A; {TO_HOST} [B|A]; submit; wait queue; invalidate A",
    ),
    "barrier_before_the_write": (
        "missing_host_barrier",
        f"{TO_HOST}; dispatch write A; [{TO_HOST};] submit; wait queue; invalidate A",
    ),
    "barrier_from_another_stage": (
        "missing_host_barrier",
        "dispatch write A; [barrier compute/shader_write transfer/transfer_read;] "
        "barrier transfer/transfer_write host/host_read; submit; wait queue; invalidate A",
    ),
    "barrier_in_a_later_submission": (
        "missing_host_barrier",
        f"dispatch write A; submit; [{TO_HOST}; submit;] wait queue; invalidate A",
    ),
    "write_that_did_not_happen": (
        "missing_host_barrier",
        "host_write B [1|0] 1 1; dispatch write A indirect=B; submit; wait queue; invalidate A",
    ),
    "map": (
        "missing_host_barrier",
        f"dispatch write A; [{TO_HOST};] submit; wait queue; remap A",
    ),
}


@each_pair(ADVICE)
def test_advice(lab, expected, pair):
    result = lab.play(racy(pair))
    (finding,) = result.findings(expected)
    assert finding["resource"]["name"] == "A"
    assert finding["title"] in result.stderr
    assert result.verdict == "clean"
    assert not lab.play(cured(pair)).findings(expected)


@pytest.mark.parametrize("pair", ["same_bytes", "read_back"])
def test_advice_can_be_suppressed(lab, pair):
    kind, scenario = ADVICE[pair]
    result = lab.play(racy(scenario), suppress=kind)
    assert not result.findings(kind)
    assert result.totals["suppressed_findings"] == 1
