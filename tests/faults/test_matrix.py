"""Every mode, on every driver and loader, above and below the validation layer."""

import pytest

from support.machine import LOADERS
from support.modes import each_mode
from support.scenarios import RACE, TOUR

each_driver = pytest.mark.parametrize("driver", ["lavapipe26", "lavapipe22", "swiftshader"])


def check(lab, scenario, **options):
    result = lab.play(scenario, **options)
    assert result.verdict == "certain RAW"
    # SwiftShader runs dispatches one after another too, so the race changes nothing.
    assert (
        result.checksums
        == lab.play(scenario, layer=False, driver=options["driver"], validation=None).checksums
    )


@each_mode
@each_driver
@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("validation", ["above", "below"])
def test_tour(lab, settings, driver, loader, validation):
    check(lab, TOUR, driver=driver, loader=loader, validation=validation, **settings)


@each_mode
@each_driver
def test_vulkan_1_0_without_features(lab, settings, driver):
    scenario = f"device api=1.0 features=0 debug_utils=0; fill A; barrier; {RACE}"
    check(lab, scenario, driver=driver, **settings)
