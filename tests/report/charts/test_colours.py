import numpy as np
import pytest
from matplotlib.colors import to_rgb

from pleached.report.charts.model import AMOUNT, DEPARTURE, NO_DATA, Ramp, ink_on


def luminance(colour):
    """As the Web Content Accessibility Guidelines define it."""
    channels = np.array(to_rgb(colour))
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


def test_a_ramp_ends_at_its_stops():
    ramp = Ramp.around_zero(2)
    assert [ramp(v) for v in (-9, 0, 2, None)] == [*DEPARTURE[::2], NO_DATA]
    assert Ramp(3, 3)(3) == AMOUNT[2]


def test_amounts_can_be_read_without_colour():
    assert np.all(np.diff([luminance(shade) for shade in Ramp(0, 1).shades]) < 0)


@pytest.mark.parametrize("stops", [AMOUNT, DEPARTURE])
def test_numbers_stand_out_from_every_shade(stops):
    for shade in Ramp(0, 1, stops).shades:
        dark, light = sorted([luminance(shade), luminance(ink_on(shade))])
        assert (light + 0.05) / (dark + 0.05) > 3
