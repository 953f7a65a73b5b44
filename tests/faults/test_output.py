"""Whatever is wrong with the output folder, the application runs on and the user hears why."""

import os

import pytest

from support.machine import BUILD, PLAYER
from support.modes import each_mode
from support.scenarios import RACE

OPTIONS = {"driver": "null", "validation": None}


def assert_refused(result, reason):
    [line] = [line for line in result.stderr.splitlines() if "cannot write" in line]
    assert reason in line
    assert len(result.checksums) == 2
    assert "certain race" in result.stderr


@pytest.mark.parametrize("out", ["not/there/yet", "rapports d'été", "%s%n", "trailing/"])
def test_folder_is_created(lab, out):
    assert lab.play(RACE, out=out, **OPTIONS).verdict == "certain RAW"


def test_default_folder(lab):
    lab.play(RACE, out="", **OPTIONS)
    [report] = (lab.folder / "vkdeps-out").glob("player-*.vkdeps.json")
    assert {path.name.split(".")[0] for path in report.parent.iterdir()} == {
        report.name.split(".")[0]
    }


def test_changing_directory_does_not_move_the_report(lab):
    (lab.folder / "elsewhere").mkdir()
    result = lab.play(f"{RACE}; submit; chdir elsewhere", out="relative", **OPTIONS)
    assert result.report["complete"]
    assert not list((lab.folder / "elsewhere").iterdir())


def test_folder_is_a_file(lab):
    (lab.folder / "file").write_text("mine")
    assert_refused(lab.play(RACE, out="file", **OPTIONS), "Not a directory")
    assert (lab.folder / "file").read_text() == "mine"


@each_mode
def test_folder_is_read_only(lab, settings):
    (lab.folder / "locked").mkdir(mode=0o555)
    as_plain_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = lab.run([*as_plain_user, PLAYER, RACE], out="locked", **settings, **OPTIONS)
    assert_refused(result, "Permission denied")


@each_mode
def test_disk_is_full(lab, settings):
    fill = "mkdir full; mount -t tmpfs -o size=4k none full; echo > full/filler"
    command = ["unshare", "-rm", "sh", "-ec", f'{fill}; exec "$0" "$1"', PLAYER, RACE]
    assert_refused(lab.run(command, out="full", **settings, **OPTIONS), "No space left")


@pytest.mark.parametrize("room", [0, 1000])
def test_file_size_is_limited(lab, room):
    result = lab.run(["prlimit", f"--fsize={room}", PLAYER, RACE], **OPTIONS)
    assert_refused(result, "File too large")
    assert not list(result.out.iterdir())


def test_folder_is_a_planted_link(lab):
    (lab.folder / "target").mkdir()
    (lab.folder / "link").symlink_to("target")
    assert_refused(lab.play(RACE, out="link", **OPTIONS), "symbolic link")
    assert not list((lab.folder / "target").iterdir())


def test_reports_are_planted_links(lab):
    (lab.folder / "target").write_text("mine")
    plant = (
        "mkdir out; for suffix in json html; do ln -s ../target out/player-$$.vkdeps.$suffix; done"
    )
    result = lab.run(["sh", "-c", f'{plant}; exec "$0" "$1"', PLAYER, RACE], out="out", **OPTIONS)
    assert (lab.folder / "target").read_text() == "mine"
    assert sorted(path.is_symlink() for path in result.report_paths) == [False, True]


def test_stderr_is_closed(lab):
    result = lab.run(["sh", "-c", 'exec "$0" "$1" 2>&-', PLAYER, RACE], **OPTIONS)
    assert result.verdict == "certain RAW"


@pytest.mark.uninstrumented
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a process two users")
def test_a_setuid_process_cannot_be_made_to_write(lab):
    """Its loader reads only the system's folders, so the build poses as one in a private mount."""

    def play(*wrapper):
        pose = ["unshare", "-m", "sh", "-ec", 'mount --bind "$0" /usr/local; exec "$@"', BUILD]
        env = {"VKDEPS": "1", "XDG_DATA_DIRS": "/usr/local/share"}
        return lab.run([*pose, *wrapper, PLAYER, RACE], env=env, layer=False, validation=None)

    result = play("setpriv", "--ruid=65534")
    assert len(result.checksums) == 2
    assert "vkdeps: ignoring VKDEPS in a setuid process" in result.stderr
    assert not list(lab.folder.rglob("*.vkdeps.*"))
    assert play().verdict == "certain RAW"
