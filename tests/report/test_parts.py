import re
from xml.etree import ElementTree

import numpy as np
import pytest

from soakcal.core.estimate import Estimate
from soakcal.report import numbers
from soakcal.report.levels import levels
from soakcal.report.svg import Key, Plot
from soakcal.report.timeline import thinned
from soakcal.report.unlike import outliers


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.0996, "0.10"), (-0.00123, "−0.0012"), (6549, "6500"), (1.5e-12, "1.5e-12"), (np.nan, "–")],
)
def test_two_significant_figures(value, text):
    assert numbers.significant(value) == text


def test_a_value_is_rounded_to_its_uncertainty():
    assert numbers.rounded(-1.23456, 0.034) == "−1.235"
    assert numbers.rounded(-0.0001, 0.034) == "0.000"
    assert numbers.rounded(893411.5, 3300) == "893400"


def test_runs_of_numbers_are_shortened():
    assert numbers.ranges([12, 3, 4, 5, 7]) == "3 to 5, 7, 12"


@pytest.mark.parametrize("seed", range(30))
def test_a_point_reads_true_against_the_printed_ticks(seed):
    random = np.random.default_rng(seed)
    scale = 10 ** random.uniform(-12, 12, 2)
    x, y = (scale * (random.normal(size=(9, 2)) + random.choice([0, -3, 1e4], 2))).T
    plot = Plot("title", "x", "y")
    plot.marks(x, y, Key("", "c1", "dot"))
    svg = ElementTree.fromstring(plot.__html__())
    drawn = re.findall(r"M([\d.]+) ([\d.]+)", svg.find("path[@class='marks c1']").get("d"))
    x_ticks = [(each.get("x"), each.text) for each in svg.findall("text")[1:-2]]
    y_ticks = [(float(each.get("y")) - 3, each.text) for each in svg.findall("g/text")]
    for values, pixels, ticks in zip(
        (x, y), np.array(drawn, float).T, (x_ticks, y_ticks), strict=True
    ):
        at, says = np.array([(float(a), float(b.replace("−", "-"))) for a, b in ticks]).T
        assert len(set(says)) == len(says) >= 2
        read = says[0] + (pixels - at[0]) * (says[-1] - says[0]) / (at[-1] - at[0])
        assert read == pytest.approx(values, rel=0, abs=0.02 * np.ptp(values))


@pytest.mark.parametrize("y", [[], [np.nan, np.inf], [0, 0], [5, 5]])
def test_a_plot_of_nothing_or_of_one_value_still_draws(y):
    plot = Plot("title", "x", "y")
    plot.line(range(len(y)), y, Key("", "c1"))
    assert not re.search("nan|inf", plot.__html__())


def test_many_points_make_a_small_plot():
    plot = Plot("title", "x", "y")
    plot.marks(*np.random.default_rng(0).normal(size=(2, 200_000)), Key("", "c1", "square"))
    assert len(plot.__html__()) < 100_000


def test_thinning_keeps_peaks_and_breaks():
    x, y = np.arange(100_003.0), np.zeros(100_003)
    y[[777, 50_001, 90_000]] = 9, np.nan, -4
    kept, values = thinned(x, y)
    assert len(kept) < 2000
    assert {0, 777, 50_001, 90_000, 100_002} <= set(kept)
    assert np.array_equal(values, y[kept.astype(int)], equal_nan=True)


def test_soaks_are_levels_and_a_sweep_is_bands():
    soaks = np.repeat([50.0, -10, 20, 50.2], 5) + np.linspace(0, 0.1, 20)
    found, swept = levels(soaks)
    assert ([len(rows) for rows in found], swept) == ([5, 5, 10], False)
    found, swept = levels(np.linspace(-10, 60, 700))
    assert ([len(rows) for rows in found], swept) == ([100] * 7, True)


def test_outliers_that_mask_each_other_are_found():
    assert set(outliers(np.array([0.1, -0.2, 9.0, 0.0, 0.15, 9.1, -0.1, 0.05]))) == {2, 5}


@pytest.mark.parametrize("size", [5, 8, 30])
def test_a_uniform_lot_seldom_has_an_outlier(size):
    lots = np.random.default_rng(size).normal(size=(600, size))
    assert np.mean([bool(outliers(values)) for values in lots]) < 0.035


def test_a_small_coefficient_shares_a_power_of_ten_with_its_interval():
    small = Estimate(-6.8114e-7, 9.5e-8, 4.1, (-9.42e-7, -4.2028e-7))
    assert numbers.coefficient(small) == ("−680e-9", "−940e-9 to −420e-9", "95e-9")
    bound = Estimate(0.79923, 0.0009, 5, None, se_is_lower_bound=True)
    assert numbers.coefficient(bound) == ("0.79923", "no interval", "≥ 0.00090")
