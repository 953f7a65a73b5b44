import pytest

from support.machine import BUILD, PLAYER

VKDEPS = BUILD / "bin/vkdeps"


class Command:
    """Runs `vkdeps` with a driver at hand, but without the layer enabled."""

    def __init__(self, lab):
        self.lab = lab

    def __call__(self, *arguments, status=0, **options):
        options = {"layer": False, "validation": None, "check": False} | options
        result = self.lab.run([VKDEPS, *map(str, arguments)], **options)
        assert result.status == status, result.stderr
        return result

    def report(self, scenario, *settings, status=0, **options):
        """The path of the scenario's report."""
        (path,) = self("run", *settings, PLAYER, scenario, status=status, **options).report_paths
        return path


@pytest.fixture
def vkdeps(lab):
    return Command(lab)
