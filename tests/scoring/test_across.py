"""At loose thresholds the FMR matrix is measured on a sample, and no other figure changes. Simulated."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from evenface.auditing.embeddings import audit_embedded
from evenface.auditing.execution import Scoring
from evenface.auditing.rules import parse_rules
from evenface.auditing.systems import Auditor
from evenface.core.plain import plain
from evenface.options.auditing import AuditOptions
from evenface.read.inputs import read_embedded
from evenface.scoring.all_pairs.across import PARTS
from evenface.scoring.all_pairs.impostors import Budget

SAMPLING = Budget(across=1000, large_group=100)
GROUPS = ["a"] * 160 + ["b"] * 160 + ["c"] * 160 + ["small"] * 20 + [None] * 10


def audited(budget, seed=0, **asked):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(len(GROUPS)), 2)
    vectors = 0.2 + rng.normal(size=(len(GROUPS), 16))[person] + 0.5 * rng.normal(size=(len(person), 16))
    vectors[5] = np.nan
    faces = pl.DataFrame({"person": person, "group": pl.Series(GROUPS)[person]})
    options = AuditOptions.of(faces=faces, seed=seed, **{"fmr": (0.1, 0.001)} | asked)
    (part,) = read_embedded(vectors, options).parts
    auditor = Auditor(options, parse_rules(options.gate, has_point=True))
    return audit_embedded(part, auditor, Scoring(budget=budget))[0]


def but_for_the_matrix(system):
    points = tuple(replace(each, fmr_matrix={}, sampled_groups=()) for each in system.operating_points)
    return plain(replace(system, operating_points=points))


@pytest.mark.parametrize("unscored", [None, "non-match"])
def test_only_loose_cells_between_large_groups_are_estimated(unscored):
    asked = {"gate": ["fmr<=0.12", "group_fmr<=0.15"], "unscored": unscored}
    exact, sampled = audited(Budget(), **asked), audited(SAMPLING, **asked)
    assert but_for_the_matrix(sampled.system) == but_for_the_matrix(exact.system)
    assert exact.checks and plain(sampled.checks) == plain(exact.checks)
    (loose, strict), (whole, whole_strict) = sampled.system.operating_points, exact.system.operating_points
    assert plain(strict) == plain(whole_strict)
    assert (loose.sampled_groups, whole.sampled_groups) == (("a", "b", "c"), ())
    for first, row in loose.fmr_matrix.items():
        for second, rate in row.items():
            truth = whole.fmr_matrix[first][second]
            if first == second or "small" in (first, second):
                assert rate == truth
            else:
                assert rate.reason and rate.trials == pytest.approx(truth.trials / PARTS, rel=0.01)
                assert rate.low < truth.value < rate.high


def test_nothing_is_estimated_where_pairs_across_groups_count():
    assert plain(audited(SAMPLING, impostors="all").system) == plain(
        audited(Budget(), impostors="all").system
    )


@pytest.mark.slow
def test_the_estimates_are_unbiased_and_their_intervals_hold_the_count_of_all_pairs():
    ratios, held = [], []
    for seed in range(15):
        whole, sampled = (
            audited(budget, seed, fmr=0.1).system.operating_points[0].fmr_matrix
            for budget in (Budget(), SAMPLING)
        )
        for first, second in ("ab", "ac", "bc"):
            rate, truth = sampled[first][second], whole[first][second].value
            ratios.append(rate.value / truth)
            held.append(rate.low < truth < rate.high)
    assert np.mean(ratios) == pytest.approx(1, abs=0.04) and np.mean(held) > 0.9
