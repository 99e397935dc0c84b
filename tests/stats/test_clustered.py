"""Rates clustered by person equal their plain statement in method.py, on a few simulated people."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evenface.stats.clustered import ClusteredEstimator, Subsets
from evenface.stats.person_counts import PairIndex
from tests.stats import method
from tests.stats.method import Sample, Trial

pytestmark = pytest.mark.filterwarnings("error")

# The people of each trial. Those under 10 are one group, and the others another.
MEETINGS = {
    "uneven photos": [(person,) for person in range(4, 15) for _ in range(1 + person * 7 % 9)],
    "one photo each": [(person,) for person in range(4, 16)],
    "a giant and a loner": [(0,)] * 40 + [(1,), (2,), (2,), (10,)],
    "everyone meets": [pair for pair in combinations(range(6, 14), 2) for _ in range(1 + sum(pair) % 4)],
    "references": [*product((0, 1), range(2, 40))],
    "a reference in a crowd": [*product([0], range(1, 20)), *zip(range(1, 19), range(2, 20), strict=True)],
    "couples": [(person, person + 1) for person in range(4, 12, 2)] * 4,
    "lookalikes": [*combinations(range(12), 2), *[(7, 8)] * 5],
}


@cache
def simulated(name, seed):
    """Scores with a part for each person, and one for each pair of people."""
    rng, meetings = np.random.default_rng(seed), MEETINGS[name]
    own, shared = rng.standard_normal(40), {people: rng.standard_normal() for people in meetings}
    return [
        Trial(
            tuple((min(person // 10, 1), person) for person in people),
            (min(people[0] // 10, 1), min(people[-1] // 10, 1)),
            (0.6 * (own[list(people)].sum() + shared[people]) + rng.standard_normal())
            + 9 * (name == "lookalikes" and people == (7, 8)),
        )
        for people in meetings
    ]


@cache
def stated(name, seed, threshold, named, cautious):
    """For all the trials, and for those of each first face's group."""
    rows = []
    for group in (None, 0, 1):
        if trials := [trial for trial in simulated(name, seed) if group in (None, trial.groups[0])]:
            sample = Sample(trials, named, cautious)
            wrong, loose = ([int(trial.score > cut) for trial in trials] for cut in (threshold, 0.2))
            latents, influence = sample.latents(loose), sample.influence(wrong)
            limits = method.limits(sum(wrong), sample.design, sample.seen_effect(wrong), latents, [2.0])
            figures = [*sample.design, *latents, sum(wrong), sample.effect(wrong, latents), *np.ravel(limits)]
            rows.append((figures, [influence[person] for person in sorted(influence)]))
    return rows


def estimator_of(trials, named=True, cautious=False):
    """With some people besides whose pairs all went unscored: in the first group, and as a third group."""
    sides = len(trials[0].people)
    trials = trials + [Trial(((g, 40 + g), (g, 41 + g))[:sides], (g, g), np.nan) for g in (0, 2)]
    person, group = np.array([t.people for t in trials])[..., 1], np.array([t.groups for t in trials])
    index = PairIndex.of(person, group, np.repeat([0, 1, 0, 2], [10, 30, 2, 2]), named)
    first = index.person_index.group_pairs[:, 0]
    subsets = Subsets(index.person_index, np.array([first >= 0, first == 0, first == 1, first == 2]))
    scores = np.array([t.score for t in trials])
    dyad_trials = index.by_dyad(~np.isnan(scores))

    def above(threshold):
        return index.count_by_person(scores > threshold, dyad_trials)

    return ClusteredEstimator(subsets, above(-9), **{"cautious": True} if cautious else {}), above


@pytest.mark.parametrize(
    "case",
    [
        *((name, seed, cut, True, False) for name in MEETINGS for seed, cut in ((0, 0.9), (1, 1.4), (2, 9))),
        ("uneven photos", 0, 0.9, False, True),
        ("couples", 0, 0.9, False, False),
    ],
    ids=str,
)
def test_rates_from_trials(case):
    name, seed, threshold, named, cautious = case
    estimator, above = estimator_of(simulated(name, seed), named, cautious)
    dependence = estimator.dependence(above(0.2))
    rates = estimator.measure(above(threshold), dependence, np.array([2.0]))
    found = np.transpose([*estimator.design, *dependence, rates.errors, rates.effect, *rates.intervals.at(2)])
    scored = estimator.subsets.person < 40
    for subset, (figures, influence) in enumerate(stated(*case)):
        assert_allclose(found[subset], figures, rtol=1e-6, atol=1e-9)
        assert_allclose(rates.influence[(estimator.subsets.subset == subset) & scored], influence, atol=1e-9)
    assert not rates.influence[~scored].any()
    known = estimator.measure(above(threshold), dependence, np.array([2.0]), rates.trials / 2)
    assert known.intervals.value[0] == 0.5
    assert_allclose([rates.trials[3], rates.intervals.value[3], rates.effect[3]], [0, np.nan, 1 + cautious])


@pytest.mark.parametrize(("pairs", "effect"), [(60, 2), (420, 6), (9000, 100)])
def test_the_design_effect_that_a_gate_assumes(pairs, effect):
    estimator, _ = estimator_of([Trial(((0, 0),), (0, 0), 0)] * pairs, named=False, cautious=True)
    assert estimator.design.assumed_effect[0] == effect


def test_subsets_of_nobody():
    nothing = np.zeros((0, 2), int)
    subsets = Subsets(
        PairIndex.of(nothing, nothing, nothing[:, 0], True).person_index, np.zeros((1, 0), bool)
    )
    assert subsets.sum_rows(np.zeros(0)).tolist() == [0]


def test_each_group_of_each_subset_is_a_stratum_and_a_subset_may_be_empty():
    person = np.array([[0], [1]])
    index = PairIndex.of(person, person.repeat(2, axis=1), np.arange(2), True).person_index
    subsets = Subsets(index, np.array([[True, True], [True, True], [False, False]]))
    assert len({*subsets.stratum}) == 4
    assert subsets.sum_group_pairs(np.array([1, 2])).tolist() == [3, 3, 0]


def test_products_of_subsets_are_summed_over_the_people_in_both():
    subsets = estimator_of(simulated("everyone meets", 0))[0].subsets
    subsets = Subsets(subsets.person_index, np.vstack([subsets.member, subsets.member[0] & False]))
    values = np.random.default_rng(0).standard_normal(len(subsets.subset))
    table = np.zeros((5, 44))
    table[subsets.subset, subsets.person] = values
    assert_allclose(subsets.products(values), table @ table.T)
