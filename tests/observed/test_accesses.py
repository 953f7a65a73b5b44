"""What static tracking leaves possible or unresolved is certain, or gone, to the word."""

import pytest
from observed.kernels import KERNELS, WORDS

from support.pairs import assert_verdict, check_pair, each_pair, racy

PAIRS = {
    "written_index": (
        "certain RAW",
        "host_write A first=[63|64] step=1; dispatch scatter A B; dispatch copy B C",
    ),
    "read_index": (
        "certain WAR",
        "host_write A first=[63|64] step=3; dispatch gather A B C; dispatch write B",
    ),
    "index_from_the_device": (
        "certain WAW",
        "dispatch write A value=[63|64]; barrier; dispatch scatter A B; dispatch write B",
    ),
    "interleaved": (
        "certain WAW",
        "host_write A step=2; host_write C first=[2|1] step=2; "
        "dispatch scatter A B; dispatch scatter C B",
    ),
    "irregular": (
        "certain WAW",
        "host_write A 900 3 77 5 512 6; host_write C 4 899 [77|76] 511 901 7; "
        "dispatch scatter A B n=6; dispatch scatter C B n=6",
    ),
    "against_a_transfer": (
        "certain WAW",
        "host_write A step=2; dispatch scatter A B; fill B:[8|12]:4",
    ),
    "across_pages": (
        "certain WAW",
        "buffer B size=1048576; host_write A first=4095 step=4097; dispatch scatter A B n=60; "
        "fill B:[32768|32772]:4",
    ),
    "atomic": (
        "certain RAW",
        "host_write A first=[9|10]; dispatch histogram A B; redispatch; dispatch copy B C n=10",
    ),
    "bytes": (
        "certain WAW",
        "host_write A 5; host_write C [5|6]; dispatch put_byte A B n=1; dispatch put_byte C B n=1",
    ),
    "halves": (
        "certain WAW",
        "host_write A 2; host_write C [5|6]; dispatch put_half A B n=1; dispatch put_byte C B n=1",
    ),
    "vector_padding": ("certain WAW", "host_write A 1; dispatch put_vector A B; fill B:[24|28]:4"),
    "record_padding": ("certain WAW", "host_write A 1; dispatch put_record A B; fill B:[24|20]:4"),
    # Words 30 to 32, and 40 to 79: their marks lie in two words of the bitmap.
    "triple": ("certain WAW", "host_write A 10; dispatch put_triple A B n=1; fill B:[128|132]:4"),
    "block": ("certain WAW", "host_write A 1; dispatch put_block A B n=1; fill B:[316|320]:4"),
    "matrix_column": (
        "certain WAW",
        "host_write A 1; dispatch put_column A B n=1; fill B:[36|40]:4",
    ),
    "branch": ("certain WAW", "host_write A 0 0 [1|0] 1; dispatch put_if A B; fill B:0:12"),
    "loop": ("certain WAW", "host_write A [41|40]; dispatch put_run A B n=1; fill B:160:4"),
    "uniform_index": (
        "certain RAW",
        "host_write A 3; fill B:[52|48]:4; dispatch put_uniform A uniform@B:0:256 n=1",
    ),
    "loaded_pointer": (
        "certain RAW",
        "host_pointer A B:[252|256]; dispatch write_table A; dispatch copy B C",
    ),
    "linked_list": (
        "certain WAW",
        "host_pointer A B; host_pointer B C; host_pointer C [D|E]; "
        "dispatch follow_list A n=1 src=2; fill D",
    ),
    "pointer_to_an_alias": (
        "certain WAW",
        "buffer Z memory=B:256 size=256; host_pointer A Z; dispatch write_table A; "
        "fill B:[508|512]:4",
    ),
    "array_element": (
        "certain WAW",
        "host_write A 0 2 0 [1|2]; dispatch put_element A B,C,D n=4; fill C",
    ),
    "large_array": (
        "certain WAW",
        f"host_write A [19|18]; dispatch put_element A {'B,' * 19}C n=1 bind=after_bind; fill C",
    ),
    "element_updated_after_recording": (
        "certain WAW",
        "host_write A 1; fill C; dispatch put_element A B,B n=1 bind=after_bind; "
        "rebind 1 C element=[1|0]",
    ),
    "image_element": (
        "certain RAW",
        "image I; image J; host_write A [1|0]; dispatch put_image A I,J; dispatch read_image J B",
    ),
    "image_texel": (
        "certain WAW",
        "image I size=128; host_write A 0 70 90; host_write B 0 70 [90|91]; "
        "dispatch put_image A I,I n=1; dispatch put_image B I,I n=1",
    ),
    "image_layer": (
        "certain WAW",
        "image I layers=3 whole_views=1; host_write A [2|1]; "
        "dispatch put_layer A I n=1; clear I:0:2",
    ),
    "image_level": (
        "certain RAW",
        "image I mips=3 whole_views=1; host_write A [2|1]; clear I:2; "
        "dispatch fetch_level A sampled@I n=1",
    ),
    "image_atomic": (
        "certain RAW",
        "image I format=r32ui; host_write A [15|16]; clear I; dispatch count_texel A I n=1",
    ),
    "buffer_texel": (
        "certain WAW",
        "host_write A 3; dispatch put_texel A storage_texel@B:256:256 n=1; fill B:[268|272]:4",
    ),
    "sample": (
        "certain RAW",
        "image I; host_write A [7|8]; dispatch write_image I; dispatch sample_at A sampled@I n=1",
    ),
    "gather_tells_only_its_image": (
        "possible RAW",
        "image I; image J; host_write A [1|0]; clear J; dispatch sample_anywhere A sampled@I,J n=1",
    ),
    "indirect": (
        "certain WAW",
        "host_write A [2|1] 1 1; dispatch write B indirect=A n=256; dispatch write B dst=64",
    ),
    "indirect_with_no_groups": (
        "certain RAW",
        "dispatch write A n=3 value=[1|0]; barrier; dispatch write B indirect=A; dispatch copy B C",
    ),
    "condition": (
        "certain RAW",
        "buffer A usage=condition; host_write A [1|0]; if_nonzero A { dispatch write B }; "
        "dispatch copy B C",
    ),
}


def compile_kernels(lab, scenario, **options):
    for name in KERNELS.keys() & set(scenario.split()):
        lab.kernel(name, *KERNELS[name], **options)


@each_pair(PAIRS)
def test_pair(lab, expected, pair):
    compile_kernels(lab, pair)
    check_pair(lab, expected, pair)


DENSE = "read_index atomic bytes halves vector_padding record_padding triple block matrix_column "
DENSE += "branch loop uniform_index"


@each_pair({name: PAIRS[name] for name in DENSE.split()})
def test_pair_with_dense_probes(lab, expected, pair):
    compile_kernels(lab, pair, dense=True)
    check_pair(lab, expected, pair)


def test_a_window_may_start_far_into_a_buffer(lab):
    lab.kernel(
        "put_if", *KERNELS["put_if"][:1], "if (indices[i] != 0) to[dst + i] = 1;", dense=True
    )
    pair = """buffer B size=1048576; host_write A 0 0 [1|0] 1; dispatch put_if A B:4096 dst=8191
        fill B:36868:4"""
    check_pair(lab, "certain WAW", pair)


def test_results_and_predictions_hold_for_every_pair(lab):
    # Addresses differ from run to run.
    pairs = [pair for _, pair in PAIRS.values() if "host_pointer" not in pair]
    scenario = "\n".join(f"threads 1 {{ {racy(pair)} }}" for pair in pairs)
    compile_kernels(lab, scenario)
    result = lab.play(scenario, check_prediction=True)
    assert result.checksums == lab.play(scenario, layer=False).checksums
    observation = result.report["observation"]
    assert observation["predictions_checked"] == result.totals["dispatches"] > len(pairs)
    assert observation["predictions_wrong"] == 0


@pytest.mark.parametrize(
    "set_up",
    [
        "bind dynamic",
        "bind template",
        "bind push",
        "bind after_bind",
        "bind buffer",
        "shaders inline",
        "shaders object",
        "shaders object; bind buffer",
        "device api=1.0 features=0",
    ],
)
def test_way(lab, set_up):
    pair = "host_write A first=[63|64] step=1; dispatch scatter A B:256:1024; fill B:0:512"
    check_pair(lab, "certain WAW", f"{set_up}; {pair}")


def test_an_older_driver(lab):
    check_pair(lab, *PAIRS["interleaved"], driver="lavapipe22")


def test_a_device_without_the_features_says_so(lab):
    result = lab.play(racy(PAIRS["interleaved"][1]), driver="swiftshader")
    assert result.verdict == "possible WAW"
    assert "so its shaders cannot be observed" in result.stderr
    assert "the device lacks a feature" in result.races[0]["doubt"]


def test_a_sample_that_stays_possible_says_why(lab):
    scenario = racy(PAIRS["gather_tells_only_its_image"][1])
    compile_kernels(lab, scenario)
    assert "depends on a sampler" in lab.play(scenario).races[0]["doubt"]


def test_a_stray_pointer_is_unresolved(lab):
    lab.kernel(
        "peek",
        f"{WORDS} layout(binding = 0) buffer T {{ Words p; uint to; }};",
        "to = p.words[src];",
    )
    scenario = "host_pointer A B; dispatch peek A n=1 src={}"
    assert_verdict(lab.play(scenario.format(1023)), "clean")
    result = lab.play(scenario.format(2000))  # In B's memory, but in no buffer.
    assert result.totals["unresolved_dispatches"] == 1
    assert "a pointer leads to no known buffer" in result.stderr
