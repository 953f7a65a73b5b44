"""Each way to get vkdeps finds the racy sample's race, away from the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.machine import BUILD, LAYER, SOURCE
from support.result import Result

pytestmark = pytest.mark.uninstrumented

NOBODY = 65534
RACY = BUILD / "samples/racy"


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def check_prefix(lab, prefix):
    bare = {"layer": False, "validation": None}
    ways = [
        ([RACY], {"VKDEPS": "1", "XDG_DATA_DIRS": f"{prefix}/share"}),
        ([RACY], {"VK_INSTANCE_LAYERS": LAYER, "VK_LAYER_PATH": f"{prefix}/share/vkdeps"}),
        ([prefix / "bin/vkdeps", "run", "--", RACY], {}),
    ]
    for command, env in ways:
        result = lab.run(command, env=env | {"LD_DEBUG": "files"}, **bare)
        assert result.verdict == "certain RAW"
        assert re.search(rf"init: {re.escape(str(prefix))}/.*libVkLayer_vkdeps", result.stderr)


def test_installed_prefix_can_be_moved(lab):
    call("cmake", "--install", BUILD, "--prefix", lab.folder / "first")
    check_prefix(lab, (lab.folder / "first").rename(lab.folder / "déplacé ici"))


def test_deb(lab):
    call("cpack", "-G", "DEB", "-B", lab.folder, cwd=BUILD)
    [package] = lab.folder.glob("vkdeps_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    assert set(re.findall(r"lib\w+", depends)) == {"libc6", "libjansson4", "libvulkan1"}
    call("dpkg-deb", "--extract", package, lab.folder / "root")
    check_prefix(lab, lab.folder / "root/usr")


def test_tarball(lab):
    call("cpack", "-G", "TGZ", "-B", lab.folder, cwd=BUILD)
    [package] = lab.folder.glob("vkdeps-*.tar.gz")
    call("tar", "-xf", package, cwd=lab.folder)
    check_prefix(lab, lab.folder / package.name.removesuffix(".tar.gz"))


class User:
    """Someone without root, with a home folder that holds a repository of the working tree."""

    def __init__(self, home):
        self.home = home
        self.url = f"file://{home}/origin"
        unwanted = shutil.ignore_patterns(".git", "node_modules", "vkdeps-out", "__pycache__")
        for name in ("layer", "manifest", "shaders", "samples", "tests", "docs"):
            shutil.copytree(SOURCE / name, home / "origin" / name, ignore=unwanted)
        shutil.copy(SOURCE / "CMakeLists.txt", home / "origin")
        shutil.copy(RACY, home)
        self.copy_headers()
        # The toolchain without micromamba, which may lie beside it.
        (home / "bin").mkdir()
        for tool in ("cc", "cmake", "ctest"):
            (home / "bin" / tool).symlink_to(shutil.which(tool))
        self.identity = {}
        if os.geteuid() == 0:
            call("chown", "-R", f"{NOBODY}:{NOBODY}", home)
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        self.shell(
            "cd origin && git init -qb main && git add . &&"
            "git -c user.name=test -c user.email=test@example.invalid commit -qm Test"
        )

    def copy_headers(self):
        cache = (BUILD / "CMakeCache.txt").read_text()
        for name, folders in {"VULKAN": ["vulkan", "vk_video"], "SPIRV": ["spirv"]}.items():
            include = Path(re.search(rf"VKDEPS_{name}_INCLUDE_DIR:PATH=(.*)", cache)[1])
            for folder in folders:
                shutil.copytree(include / folder, self.home / "sdk/include" / folder)

    def shell(self, script):
        env = {
            "HOME": str(self.home),
            "PATH": f"{self.home}/bin:/usr/bin:/bin",
            "CMAKE_PREFIX_PATH": f"{self.home}/sdk",
            "CMAKE_GENERATOR": "Ninja",
            "CMAKE_BUILD_TYPE": "None",  # Unoptimized, to be quick.
        }
        return call("sh", "-ec", script, cwd=self.home, env=env, **self.identity)

    def verdict(self, folder):
        return Result(0, "", "", self.home / folder).verdict


@pytest.fixture
def user():
    with tempfile.TemporaryDirectory() as home:
        yield User(Path(home))


def test_git_url_without_root(user):
    user.shell(f"""git clone -q {user.url} clone; cd clone
        cmake -S . -B build; cmake --build build; cmake --install build --prefix ~/.local""")
    cache = (user.home / "clone/build/CMakeCache.txt").read_text()
    assert not re.search("GLSLC|cmocka|VULKAN_LOADER|PYTHON", cache)
    user.shell("rm -rf clone origin; VKDEPS=1 ./racy || test $? = 1")
    assert user.verdict("vkdeps-out") == "certain RAW"


def test_fetch_content_with_clang(user):
    user.shell(f"""CC=clang-22 cmake -S origin/tests/packaging/consumer -B build \
            -DVKDEPS_URL={user.url} -DAPPLICATION="$HOME/racy"
        cmake --build build; ctest --test-dir build || test $? = 8""")
    assert user.verdict("build/vkdeps-out") == "certain RAW"
