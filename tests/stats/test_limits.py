"""Limits equal their plain statement in method.py, on small and awkward designs."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evenface.stats import intervals
from tests.stats import method
from tests.stats.method import Design

pytestmark = pytest.mark.filterwarnings("error")

# Errors, design, the design effect seen, and the latent correlations.
CASES = {
    "independent": (3, Design(40, 40), 1, (0, 0)),
    "one trial": (0, Design(1, 1), 1, (0, 1)),
    "assumed effect": (9, Design(300, 300, assumed_effect=4.5), 1, (0, 1)),
    "even": (30, Design(1000, 50, 0, 19_000, 0.02), 1.5, (0, 0.3)),
    "seen clusters": (30, Design(1000, 50, 0, 19_000, 0.02), 9, (0, 0.01)),
    "less than binomial": (300, Design(1000, 50, 0, 19_000, 0.02), 0.3, (0, 0.001)),
    "no errors": (0, Design(1000, 50, 0, 19_000, 0.02), 1, (0, 0.6)),
    "all errors": (1000, Design(1000, 50, 0, 19_000, 0.02), 1, (0, 0.6)),
    "dyads": (4, Design(5000, 30, 40_000, 900_000, 0.1), 2, (0.5, 0.1)),
    "lookalikes": (0, Design(5000, 300, 400_000, 9000, 0.02), 1, (0.9, 0.02)),
    "a giant": (1, Design(400, 25, 0, 41_000, 0.5), 1, (0, 0.4)),
    "a giant with no errors": (0, Design(400, 200, 0, 10_100, 0.25), 1, (0, 0.9)),
    "a star": (2, Design(60, 9, 0, 3540, 1), 1, (0, 0.05)),
    "one person": (2, Design(30, 1, 0, 870, 1), 1, (0, 0.01)),
    "under two people": (2, Design(900, 1.7, 0, 600_000, 0.8), 1, (0, 0.001)),
    "few repeats": (1, Design(12, 5, 0, 2, 1 / 6), 1, (0, 0.5)),
    "couples": (3, Design(60, 20, 300, 0, 0.1), 1, (0.6, 0)),
    "a star of lookalikes": (2, Design(600, 90, 80_000, 9700, 0.5), 1, (0.01, 0.5)),
    "two trials": (0, Design(2, 30, 0, 2, 1), 1, (0, 0.05)),
    "two people": (3, Design(20, 2, 0, 180, 0.5), 4, (0, 1)),
}


def columns(kind, rows):
    return kind(*np.array(rows, float).T)


@pytest.mark.parametrize("names", [list(CASES), ["couples"]], ids=["together", "alone"])
def test_limits_from_a_design(names):
    errors, designs, seen, latents = zip(*map(CASES.get, names), strict=True)
    design, dependence = columns(intervals.Design, designs), columns(intervals.Dependence, latents)
    found = intervals.clustered_intervals(
        np.array(errors), design, np.array(seen), dependence, intervals.LEVELS
    )
    assert_allclose(found.value, np.array(errors) / design.trials)
    assert_allclose(found.levels, method.LEVELS)
    expected = [method.limits(*CASES[name]) for name in names]
    assert_allclose(np.stack([found.low, found.high], axis=1), expected, rtol=1e-6, atol=1e-9)


def test_limits_that_allow_for_missed_people():
    designs = [
        Design(400, 9, 0, 3600),
        Design(400, 9, 0, 30_000),
        Design(400, 9, 0, 3600),
        Design(3, 1, 0, 6),
    ]
    value, high, people = [0.1, 0.2, 0.1, 0], [0.13, 0.25, 0.7, 0.1], [40, 30, 40, 1]
    given = intervals.Intervals(np.array(value), None, np.array(high)[:, None], np.array([1.5]))
    found = intervals.allowing_for_missed_people(given, columns(intervals.Design, designs), np.array(people))
    expected = [
        method.with_missed_people(*row, 1.5) for row in zip(high, value, designs, people, strict=True)
    ]
    assert_allclose(found.high[:, 0], expected)


def test_binomial_limits_of_whole_and_fractional_counts():
    errors, trials = np.array([0, 2.5, 6.5, 7]), np.full(4, 7)
    found = intervals.binomial_intervals(errors, trials, intervals.BOTH_95)
    assert_allclose(found.value, errors / 7)
    for z in (method.ONE_SIDED, method.TWO_SIDED):
        expected = [
            (1 - method.clopper_pearson(7 - e, 7, z), method.clopper_pearson(e, 7, z)) for e in errors
        ]
        assert_allclose(np.transpose(found.at(z)), expected, atol=1e-12)


def test_limits_between_levels_are_interpolated_and_drawn_from():
    low, high = np.array([[4.0, 3, 1], [40, 30, 10]]), np.array([[6.0, 8, 12], [60, 80, 120]])
    both = intervals.Intervals(np.array([5, 50]), low, high, np.array([1.0, 2, 4]))
    last = both.take(slice(1, None))
    assert last.value.tolist() == [50]
    assert [np.ravel(last.at(z)).tolist() for z in (1.25, 3, 4)] == [[37.5, 65], [20, 100], [10, 120]]
    assert both.draw(np.array([[0, -3], [2, 1.5], [-9, 9]])).tolist() == [[5, 20], [8, 70], [1, 120]]


def test_the_correlation_of_errors_at_every_rate():
    for rate, latent in product((0, 1e-6, 0.3, 1), (0, 0.4, 1)):
        found = intervals.error_correlation(np.array(rate), np.array(latent))
        assert found == pytest.approx(method.error_correlation(rate, latent), abs=1e-6)
    assert intervals.ratio([1, 1, 1], [0.5, 0, -1], 7.0).tolist() == [2, 7, 7]


def test_the_latent_correlation_and_the_design_effect_that_it_implies():
    rates, seen = [0.2, 0.01, np.nan], [0.3, 0.6, np.nan]
    found = intervals.latent_correlation(np.array(rates), np.array(seen))
    assert_allclose(found, [*map(method.latent_correlation, rates, seen)])
    design = columns(intervals.Design, [Design(10, 5, 20, 30), Design(0, 0)])
    both, one = (method.error_correlation(0.2, latent) for latent in (0.5, 0.1))
    found = intervals.modelled_effect(np.array(0.2), design, intervals.Dependence(0.5, 0.1))
    assert_allclose(found, [1 + 2 * both + 3 * one, 1])


def test_a_ratio_broadcasts_and_the_usual_level_is_95_percent():
    assert [intervals.ratio(*both).tolist() for both in (([2, 4], 2), (4, [4, 2]))] == [[1, 2]] * 2
    assert_allclose(intervals.ONLY_95, [method.TWO_SIDED])


@pytest.mark.parametrize(
    ("given", "drawn"),
    [
        (None, np.eye(3)),
        ([[1, 0.6, -0.3], [0.6, 1, 0.1], [-0.3, 0.1, 1]],) * 2,
        ([[1, 1, 0], [1, 1, 0], [0, 0, 1]],) * 2,
        # No rates can be related so: the nearest that can keep the variance of each.
        ([[1, 1.5, 0], [1.5, 1, 0], [0, 0, 1]], [[1, 1, 0], [1, 1, 0], [0, 0, 1]]),
    ],
)
def test_rates_of_the_same_people_are_drawn_with_their_correlation(given, drawn):
    """Limits that equal their level return the deviates, so unit deviates give a root of the covariance."""
    levels = np.array([1.0, 2])
    reach = np.tile(levels, (3, 1))
    rates = intervals.Intervals(np.zeros(3), -reach, reach, levels, given and np.array(given))
    root = rates.draw(np.eye(3))
    assert_allclose(root.T @ root, drawn, atol=1e-12)
    assert_allclose(
        rates.take(np.array([2, 0])).correlations(), np.array(given or drawn)[np.ix_([2, 0], [2, 0])]
    )
