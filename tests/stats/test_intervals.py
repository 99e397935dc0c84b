import numpy as np
import pytest
from scipy import stats

from evenface.stats import mover as ratios
from evenface.stats.clustered import ClusteredEstimator, Subsets
from evenface.stats.intervals import (
    LEVELS,
    ONE_SIDED,
    TWO_SIDED,
    Dependence,
    Design,
    Intervals,
    binomial_intervals,
    clustered_intervals,
    error_correlation,
    latent_correlation,
)
from evenface.stats.person_counts import PairIndex
from evenface.stats.rates import rate_of_trials


def limits(errors, people=50, each=20, seen=1.0, latent=0.0, z=TWO_SIDED):
    design = Design(
        *np.array([[people * each], [people], [0], [people * each * (each - 1)], [1 / people], [1]], float)
    )
    dependence = Dependence(np.zeros(1), np.array([latent]))
    return np.ravel(
        clustered_intervals(np.array([errors], float), design, np.array([seen]), dependence, LEVELS).at(z)
    )


@pytest.mark.parametrize("errors", [0, 1, 17, 200])
def test_trials_that_share_nobody_get_the_exact_binomial_limits(errors):
    exact = stats.binomtest(errors, 200).proportion_ci()
    assert limits(errors, people=200, each=1, seen=5, latent=0.9) == pytest.approx(
        [exact.low, exact.high], abs=1e-9
    )


def test_29956_clean_trials_and_no_fewer_show_one_in_ten_thousand():
    assert limits(0, 29_956, 1, z=ONE_SIDED)[1] <= 1e-4 < limits(0, 29_955, 1, z=ONE_SIDED)[1]


def test_seen_clustering_gives_the_binomial_limits_of_fewer_trials():
    effect = 4 * 1.08 * (stats.t.ppf(0.975, 49) / TWO_SIDED) ** 2
    x, n = 100 / effect, 1000 / effect
    assert limits(100, seen=4) == pytest.approx(
        [stats.beta.ppf(0.025, x, n - x + 1), stats.beta.ppf(0.975, x + 1, n - x)]
    )


def test_dependence_alone_widens_the_limits_most_on_the_skewed_side():
    (low, high), (wide_low, wide_high) = limits(30), limits(30, latent=0.5)
    assert wide_low < low - 0.004
    assert wide_high - high > 2 * (low - wide_low)


def test_with_no_errors_the_bound_lies_between_counting_trials_and_counting_people():
    by_trials, by_people = 1 - 0.025 ** (1 / 1000), 1 - 0.025 ** (1 / 50)
    intervals = [limits(0, latent=latent)[1] for latent in (0, 0.3, 0.7, 1)]
    assert by_trials < intervals[0] < intervals[1] < intervals[2] < intervals[3]
    assert intervals[1] < 2.5 * by_trials
    assert intervals[3] == pytest.approx(by_people, rel=0.1)


def test_limits_rise_with_the_errors_and_mirror_about_one_half():
    found = np.array([limits(errors, latent=0.4) for errors in (0, 1, 2, 5, 30, 500, 970)])
    assert (np.diff(found, axis=0) >= 0).all()
    assert found[-1] == pytest.approx(1 - found[-3][::-1])


def test_one_person_shows_almost_nothing():
    rate = rate_of_trials(np.arange(1000) < 5, np.zeros(1000, int), np.ones(1000, bool))
    assert rate.value == 0.005
    assert rate.high > 0.9


def test_error_correlation_is_that_of_a_bivariate_normal_and_inverts():
    rate, cut = 0.1, stats.norm.ppf(0.1)
    both = stats.multivariate_normal(cov=[[1, 0.36], [0.36, 1]]).cdf([cut, cut])
    found = error_correlation(np.array([rate]), np.array([0.36]))
    assert found == pytest.approx((both - rate**2) / (rate * (1 - rate)), rel=1e-3)
    assert latent_correlation(np.array([rate]), found) == pytest.approx(0.36, abs=0.005)


def impostors(people, repeats, magnet, lookalike, seed=0):
    """Simulated scores of every two people, `repeats` times each, in one scope."""
    rng = np.random.default_rng(seed)
    a, b = np.triu_indices(people, 1)
    own = rng.standard_normal(people)
    shared = np.repeat(magnet * (own[a] + own[b]) + lookalike * rng.standard_normal(len(a)), repeats)
    scores = shared + np.sqrt(1 - 2 * magnet**2 - lookalike**2) * rng.standard_normal(len(shared))
    person = np.repeat(np.stack([a, b], axis=1), repeats, axis=0)
    index = PairIndex.of(person, np.zeros_like(person), np.zeros(people, int), named=True)
    trials = index.by_dyad(np.ones(len(person), bool))
    estimator = ClusteredEstimator(
        Subsets(index.person_index, np.ones((1, 1), bool)),
        index.count_by_person(np.ones(len(person), bool), trials),
    )
    return estimator, index.count_by_person(scores > 1.2, trials), person, scores > 1.2


def test_both_kinds_of_dependence_are_recovered():
    estimator, by_person, *_ = impostors(300, 4, magnet=0.3, lookalike=0.5)
    both, one = estimator.dependence(by_person)
    assert (both[0], one[0]) == pytest.approx((2 * 0.09 + 0.25, 0.09), rel=0.15)


def test_the_seen_variance_is_the_jackknifes_less_the_dyads():
    estimator, by_person, person, wrong = impostors(12, 3, magnet=0.5, lookalike=0.3)
    rate, trials = wrong.mean(), len(wrong)
    without = np.array([wrong[(person != each).all(axis=1)].mean() for each in range(12)])
    jackknife = 11 / 12 * ((without - rate) ** 2).sum()
    dyads = ((wrong.reshape(-1, 3).sum(axis=1) - 3 * rate) ** 2).sum() / trials**2
    measured = estimator.measure(by_person, Dependence(np.zeros(1), np.zeros(1)), LEVELS)
    assert measured.effect[0] == pytest.approx((jackknife - dyads) / (rate * (1 - rate) / trials))


@pytest.mark.parametrize("groups", [2, 3, 16])
def test_the_critical_value_for_all_pairs_is_tukeys(groups):
    tukey = stats.studentized_range.ppf(0.95, groups, np.inf) / np.sqrt(2)
    assert ratios.range_limit(groups, TWO_SIDED) == pytest.approx(tukey, abs=2e-3)


def test_the_ratio_of_two_large_counts_has_the_textbook_limits():
    intervals = binomial_intervals(np.array([8000.0, 4000]), np.full(2, 1e7), LEVELS)
    textbook = 2 * np.exp(np.array([-1, 1]) * TWO_SIDED * np.sqrt(1 / 8000 + 1 / 4000))
    assert ratios.max_min_interval(intervals, TWO_SIDED) == pytest.approx(textbook, rel=5e-4)


@pytest.mark.parametrize("half_range", [0.03, 0.06, 0.12])
def test_the_upper_limit_of_max_min_covers_where_it_is_most_at_risk(half_range):
    truth = 0.01 * np.exp(np.array([half_range, *[0] * 6, -half_range]))
    drawn = np.random.default_rng(1).binomial(100_000, truth, (500, 8)).astype(float)
    highs = [
        ratios.max_min_interval(binomial_intervals(x, np.full(8, 1e5), LEVELS), TWO_SIDED)[1] for x in drawn
    ]
    assert np.mean(np.array(highs) < truth[0] / truth[-1]) <= 0.04


@pytest.mark.parametrize("higher", [1000, 1010, 1060, 1088, 1130, 1170, 1220, 1900])
def test_the_p_value_of_the_surest_gap_is_near_tukeys(higher):
    errors = np.array([1002.0, 1000, higher + 4]) * 100
    z = (errors[2] - errors[1]) / np.sqrt(errors[2] + errors[1]) / 10
    intervals = binomial_intervals(errors, np.full(3, 1e10), LEVELS)
    value = intervals.value[:, None]
    wide = Intervals(
        intervals.value, value - 10 * (value - intervals.low), value + 10 * (intervals.high - value), LEVELS
    )
    p_value, *pair = ratios.surest_gap(wide)
    assert pair == [2, 1]
    assert p_value == pytest.approx(stats.studentized_range.sf(min(z, 5.6) * np.sqrt(2), 3, np.inf), rel=0.02)


def test_ratios_with_no_errors_are_unbounded_and_not_below_one():
    def of(*errors):
        return ratios.max_min_interval(
            binomial_intervals(np.array(errors), np.full(2, 1e3), LEVELS), TWO_SIDED
        )

    assert (of(0.0, 0), of(40.0, 0)[1]) == ((1, np.inf), np.inf)
    assert of(40.0, 0)[0] == pytest.approx(10.4, abs=0.1)


def test_the_last_level_and_fractional_counts():
    intervals = binomial_intervals(np.array([0.3]), np.array([0.8]), LEVELS)
    assert intervals.at(TWO_SIDED)[1] == pytest.approx(stats.beta.ppf(0.975, 1.3, 0.5))
    assert intervals.at(5.0)[1] == pytest.approx(intervals.high[0, -2:].mean(), abs=1e-13)
    assert latent_correlation(np.array([np.nan]), np.array([np.nan])) == 1


def test_few_people_count_as_no_more_than_their_number():
    assert limits(0, people=1) == pytest.approx([0, 0.975])
    assert limits(20, people=2, seen=9) == pytest.approx(stats.binomtest(1, 2).proportion_ci(), abs=0.01)


def test_repeats_of_the_same_two_people_count_once_even_if_nobody_meets_anyone_else():
    design = Design(*np.array([[1000], [100], [1000 * 19], [0], [0.02], [1]]))
    intervals = clustered_intervals(
        np.zeros(1), design, np.ones(1), Dependence(np.ones(1), np.zeros(1)), LEVELS
    )
    assert intervals.at(TWO_SIDED)[1] == pytest.approx(1 - 0.025 ** (1 / 50), rel=0.1)


@pytest.mark.parametrize("z", [0.5, 2.2, 3.3, 5.0])
def test_the_p_value_is_read_where_the_limits_just_bridge_the_gap(z):
    reach = 1e-3 * LEVELS**2  # far from straight, as with few errors
    value = np.array([0.5 + np.sqrt(2) * np.interp(z, LEVELS, reach), 0.5])
    intervals = Intervals(value, value[:, None] - reach, value[:, None] + reach, LEVELS)
    assert ratios.surest_gap(intervals)[0] == pytest.approx(2 * stats.norm.sf(z), rel=1e-3)


@pytest.mark.parametrize("trials", [3e12, 2.4e13, 1e15])
def test_limits_are_the_normal_ones_at_the_largest_sizes_that_a_plan_tries(trials):
    rates = np.array([1e-6, 1e-3, 0.02, 0.3])
    low, high = binomial_intervals(rates * trials, np.full(4, trials), LEVELS).at(ONE_SIDED)
    reach = ONE_SIDED * np.sqrt(rates * (1 - rates) / trials)
    assert high - rates == pytest.approx(reach, rel=0.02, abs=0)
    assert rates - low == pytest.approx(reach, rel=0.02, abs=0)
