import itertools

import numpy as np
import pytest

from evenface.stats.thresholds import (
    SortedByGroupPair,
    SortedScores,
    allowed_errors,
    equal_error,
    most_accurate,
    threshold_for,
)
from tests import oracle

# Every list of one to three scores out of three values, so every pattern of ties.
LISTS = [
    each for size in (1, 2, 3) for each in itertools.combinations_with_replacement((0.0, 1.0, 2.0), size)
]


def plain(scores):
    return SortedScores(np.array(scores))


def weighted(scores):
    distinct, counts = np.unique(scores, return_counts=True)
    return SortedScores(distinct, counts.astype(float))


@pytest.mark.parametrize("ranked", [plain, weighted])
def test_every_small_case_equals_brute_force(ranked):
    for genuine, impostor in itertools.product(LISTS, LISTS):
        both = ranked(impostor), ranked(genuine)
        for target in (0.1, 1 / 3, 0.5, 0.7):
            assert threshold_for(target, *both) == oracle.threshold_for(target, genuine, impostor)
        assert equal_error(*both)[0] == pytest.approx(oracle.eer(genuine, impostor))
        errors = {
            t: sum(s < t for s in genuine) + sum(s >= t for s in impostor)
            for t in sorted({*genuine, *impostor})
        }
        assert most_accurate(*both) == min(errors, key=errors.get)


def test_the_most_accurate_threshold_among_many_scores():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        genuine, impostor = (
            np.sort(rng.standard_normal(20 * seed + 20) + shift).round(2) for shift in (seed / 4, 0)
        )
        candidates = np.unique([genuine, impostor])
        errors = (genuine < candidates[:, None]).sum(axis=1) + (impostor >= candidates[:, None]).sum(axis=1)
        assert most_accurate(SortedScores(impostor), SortedScores(genuine)) == candidates[errors.argmin()]


def test_an_unscored_pair_is_never_the_threshold():
    assert most_accurate(plain([0.5]), plain([-np.inf, -np.inf])) == 0.5
    assert np.isnan(most_accurate(plain([]), plain([-np.inf])))


@pytest.mark.parametrize("weights", [None, np.ones(3)])
def test_a_band_counts_what_lies_on_either_side(weights):
    band = SortedScores(np.array([1.0, 2, 3]), weights, above=10, below=100)
    assert (band.total, band.at_least([2, 4]).tolist(), band.under(2)) == (113, [12, 10], 101)
    assert band.last_exceeding([10, 11.5, 12, 13]).tolist() == [3, 2, 1, -np.inf]
    assert plain([]).last_exceeding([0]).tolist() == [-np.inf]


def test_the_thresholds_around_the_crossing():
    assert equal_error(plain([0.1, 0.5]), plain([0.4, 0.8, 0.9])) == pytest.approx((1 / 3, 0.5, 0.8))
    assert equal_error(plain([0.1]), plain([0.9])) == (0, 0.1, 0.9)
    assert equal_error(plain([1.0]), plain([1.0])) == (0.5, 1, np.inf)


def test_allowed_errors_survive_rounding():
    assert [
        allowed_errors(*each) for each in ((0.29, 100), (0.07, 100), (0.1, 9), (np.nextafter(0.9, 0), 10))
    ] == [29, 7, 0, 8]


def test_rankings_by_cell_and_block_leave_out_unscored_pairs():
    scores, weights = np.array([3, np.nan, 1, 2, 0]), np.array([1.0, 2, 3, 4, 5])
    subset_scores = SortedByGroupPair(scores, np.array([0, 0, 0, 1, 0]), np.array([1, 1, 1, 1, 0]), weights)
    first = subset_scores.of(np.array([True, False]))
    assert (first.scores.tolist(), first.total, subset_scores.of(np.array([True, True])).total) == (
        [0, 1, 3],
        9,
        13,
    )
    later = first.in_fold_pairs(np.array([False, True]))
    assert (later.scores.tolist(), later.total) == ([1, 3], 4)


@pytest.mark.parametrize("count", [3, 500])
def test_any_set_of_group_pairs_is_cut_in_order_of_score(count):
    rng = np.random.default_rng(0)
    scores, group_pair, chosen = rng.random(900), rng.integers(count, size=900), np.arange(count) % 3 != 1
    found = SortedByGroupPair(scores, group_pair, group_pair).of(chosen)
    assert found.scores.tolist() == sorted(scores[chosen[group_pair]])


def test_scores_of_any_type_are_sorted_as_float64():
    found = SortedScores.of(np.float32([2, 1]))
    assert (found.scores.tolist(), found.scores.dtype, found.at_least(2).dtype) == ([1, 2], float, float)
    assert found.take(np.array([1])).scores.tolist() == [2]


@pytest.mark.parametrize("wanted", [(0,), (0, 3), (0, 1, 3), (1, 2)])
@pytest.mark.parametrize("size", [1, 7])
def test_pairs_that_are_only_counted_lie_in_the_folds_as_the_others_do(wanted, size):
    fold_pair = np.array([0, 1, 3, 0, 3, 3, 0])[:size]
    every = SortedScores(np.arange(size), fold_pair=fold_pair, below=10)
    found, kept = every.in_fold_pairs(np.isin(range(4), wanted)), np.flatnonzero(np.isin(fold_pair, wanted))
    assert (found.scores.tolist(), found.below) == (kept.tolist(), 10 * len(kept) // size)


def test_where_unscored_pairs_keep_the_rates_apart_the_eer_is_the_least_fnmr():
    impostors = SortedScores(np.array([1.0]), below=9)
    assert equal_error(impostors, SortedScores(np.array([2.0]), below=3)) == (0.75, 1, 1)
