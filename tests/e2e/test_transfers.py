"""Copies, fills, clears and queries beside dispatches."""

import pytest

from support.pairs import check_pair, each_pair

PAIRS = {
    "fill": (
        "certain RAW",
        "fill A; barrier [copy|clear]/transfer_write compute/shader_read; dispatch copy A B",
    ),
    "fill_range": ("certain RAW", "fill A:[252|256]:64; dispatch copy A B"),
    "fill_to_the_end": ("certain WAW", "fill A:2048; dispatch write A dst=[449|448]"),
    "update": (
        "certain RAW",
        "update A:16:16; [barrier transfer/transfer_write compute/shader_read;] dispatch copy A B",
    ),
    "update_after_read": (
        "certain WAR",
        "dispatch copy A B; [barrier compute transfer;] update A:0:4",
    ),
    "clear_color": (
        "RAW",
        "image I; clear I; barrier [copy|clear]/transfer_write compute/shader_read; "
        "dispatch read_image I A",
    ),
    "clear_one_level": ("RAW", "image I mips=2; clear I:1; dispatch read_image I:[1|0] A"),
    "clear_depth": (
        "RAW",
        "image I format=depth; clear I; "
        "[barrier transfer/transfer_write compute/shader_read;] dispatch sample_image "
        "sampled@I A",
    ),
    "query_copy": (
        "certain RAW",
        "count_invocations A { dispatch write C }; "
        "[barrier transfer/transfer_write compute/shader_read;] dispatch copy A B",
    ),
    "query_copy_range": (
        "certain RAW",
        "count_invocations A:256 { }; dispatch copy A B src=[65|66]",
    ),
}

EITHER_VERSION = {
    "copy_source": (
        "certain RAW",
        "dispatch write A; "
        "barrier compute/shader_write [clear/transfer_write|copy/transfer_read]; copy A B v=?",
    ),
    "copy_destination": (
        "certain RAW",
        "copy A B v=?; [barrier copy/transfer_write compute/shader_read;] dispatch copy B C",
    ),
    "copy_range": ("certain RAW", "copy A:0:64 B:[252|256] v=?; dispatch copy B C"),
    "copy_after_copy": (
        "certain RAW",
        "copy A B v=?; [barrier transfer/transfer_write transfer/transfer_read;] copy B C v=?",
    ),
    "upload_source": ("certain RAW", "image I; dispatch write A dst=[255|256]; copy A I v=?"),
    "upload_destination": (
        "RAW",
        "image I; copy A I v=?; "
        "[barrier copy/transfer_write compute/shader_read;] dispatch read_image I B",
    ),
    "download_source": (
        "RAW",
        "image I; dispatch write_image I; "
        "[barrier compute/shader_write copy/transfer_read;] copy I A v=?",
    ),
    "download_destination": (
        "certain RAW",
        "image I; copy I A v=?; dispatch copy A B src=[255|256]",
    ),
    "image_copy_source": (
        "WAR",
        "image I; image J; copy I J v=?; [barrier copy compute;] dispatch write_image I",
    ),
    "image_copy_destination": (
        "RAW",
        "image I; image J; copy I J v=?; "
        "[barrier copy/transfer_write compute/shader_read;] dispatch read_image J A",
    ),
    "blit_source": (
        "RAW",
        "image I mips=2; dispatch write_image I:0; "
        "barrier compute/shader_write [copy|blit]/transfer_read; blit I:0 I:1 v=?",
    ),
    "blit_destination": (
        "RAW",
        "image I mips=2; blit I:0 I:1 v=?; "
        "barrier [copy|blit]/transfer_write compute/shader_read; dispatch read_image I:1 A",
    ),
    "resolve": (
        "RAW",
        "image I samples=4; image J; resolve I J v=?; "
        "barrier [copy|resolve]/transfer_write compute/shader_read; dispatch read_image J A",
    ),
}


@each_pair(PAIRS)
def test_pair(lab, expected, pair):
    check_pair(lab, expected, pair)


@pytest.mark.parametrize("version", [1, 2])
@each_pair(EITHER_VERSION)
def test_pair_in_both_versions(lab, expected, pair, version):
    check_pair(lab, expected, pair.replace("v=?", f"v={version}"))
