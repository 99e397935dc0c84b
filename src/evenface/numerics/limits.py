"""Confidence limits for rates whose trials share people. docs/methods.md derives them.

Each limit is the wider of two. One trusts the variance seen between people at this threshold, and so
follows whatever clusters of errors the data has. The other trusts the dependence seen at a looser
threshold, where errors are many, and so allows for the error-prone people that a small sample misses.
Where no two trials share a person, both are the exact binomial limit.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from evenface.model.arrays import Floats

TWO_SIDED = 1.959963984540054
ONE_SIDED = 1.6448536269514722
# Limits are tabulated at these normal deviates where other levels are needed too.
LEVELS = np.array([0.01, 1.0, ONE_SIDED, TWO_SIDED, 2.5, 3.0, 3.6, 4.4, 5.6])
ONLY_95 = np.array([TWO_SIDED])
# Variance is raised by this much: with skewed people, limits at face value covered nearer 94% than 95%.
_MARGIN = 1.08
BOTH_95 = np.array([ONE_SIDED, TWO_SIDED])


class Design(NamedTuple):
    """For each rate: its trials, its people, the ordered pairs of trials that share people, and the
    share of the trials that involve the one person with most."""

    trials: Floats
    people: Floats
    sharing_both: Floats
    sharing_one: Floats
    largest: Floats


class Dependence(NamedTuple):
    """The correlation, on a normal scale, of two trials' scores when they share two people or one."""

    both: Floats
    one: Floats


@dataclass(frozen=True, eq=False)
class Bounds:
    """Rates (NaN without trials), with a row of limits each: a column for each of `levels`."""

    value: Floats
    low: Floats
    high: Floats
    levels: Floats

    def at(self, z: float) -> tuple[Floats, Floats]:
        place = float(np.interp(z, self.levels, np.arange(len(self.levels))))
        left, part = int(place), place % 1
        right = min(left + 1, len(self.levels) - 1)
        low, high = ((1 - part) * side[:, left] + part * side[:, right] for side in (self.low, self.high))
        return low, high

    def take(self, rows: np.ndarray | slice) -> "Bounds":
        return Bounds(self.value[rows], self.low[rows], self.high[rows], self.levels)

    def draw(self, deviates: Floats) -> Floats:
        """Plausible true rates: each standard normal deviate (draws × rates) picks the limit at its level."""
        levels = np.concatenate([-self.levels[::-1], self.levels])
        limits = np.hstack([self.low[:, ::-1], self.high])
        return np.stack(
            [np.interp(z, levels, row) for z, row in zip(deviates.T, limits, strict=True)], axis=1
        )


def ratio(top: ArrayLike, bottom: ArrayLike, undefined: float = np.nan) -> Floats:
    """top / bottom, or `undefined` where bottom is not positive."""
    top, bottom = np.broadcast_arrays(np.asarray(top, np.float64), np.asarray(bottom, np.float64))
    quotient: Floats = np.divide(top, bottom, out=np.full(top.shape, undefined), where=bottom > 0)
    return quotient


def error_correlation(rate: Floats, latent: Floats) -> Floats:
    """The correlation of two trials' errors at this rate, if their scores are jointly normal."""
    rate = np.clip(rate, 1e-14, 1 - 1e-14)
    disagree = 2 * special.owens_t(special.ndtri(rate), np.sqrt((1 - latent) / (1 + latent)))
    correlation: Floats = np.clip(1 - disagree / (rate * (1 - rate)), 0, 1)
    return correlation


def latent_correlation(rate: Floats, observed: Floats) -> Floats:
    """The inverse of `error_correlation`. Where nothing could be observed (NaN), the worst: 1."""
    grid = np.sin(np.linspace(0, np.pi / 2, 49))
    curves = error_correlation(np.nan_to_num(rate)[:, None], grid)
    latent = np.array([np.interp(seen, curve, grid) for seen, curve in zip(observed, curves, strict=True)])
    return np.asarray(np.nan_to_num(latent, nan=1.0))


def modelled_effect(rate: Floats, design: Design, dependence: Dependence) -> Floats:
    """The design effect (variance over binomial variance) that the dependence implies at this rate."""
    shared = design.sharing_both * error_correlation(rate, dependence.both)
    shared = shared + design.sharing_one * error_correlation(rate, dependence.one)
    return 1 + ratio(shared, design.trials, 0.0)


def binomial_upper(errors: Floats, trials: Floats, z: ArrayLike) -> Floats:
    """Clopper and Pearson's limit; counts may be fractions."""
    rest = np.maximum(trials - errors, 1e-300)
    return np.where(errors < trials, special.betaincinv(errors + 1, rest, special.ndtr(z)), 1.0)


def binomial_bounds(errors: Floats, trials: Floats, levels: Floats) -> Bounds:
    errors, trials = errors[:, None], trials[:, None]
    low, high = 1 - binomial_upper(trials - errors, trials, levels), binomial_upper(errors, trials, levels)
    return Bounds(ratio(errors, trials)[:, 0], low, high, levels)


def clustered_bounds(
    errors: Floats, design: Design, seen_effect: Floats, dependence: Dependence, levels: Floats
) -> Bounds:
    """`seen_effect` is the design effect measured at this threshold."""
    value = ratio(errors, design.trials)
    design = Design(*(part[:, None] for part in design))
    dependence = Dependence(*(part[:, None] for part in dependence))
    trials = np.maximum(design.trials, 1)
    largest = np.clip(design.largest, 1e-9, 0.99)
    worst = 1 + (design.sharing_both + design.sharing_one) / trials
    student = (special.stdtrit(np.maximum(design.people - 1, 1), special.ndtr(levels)) / levels) ** 2
    student = np.where(design.people > 1, student, np.inf)

    def allowing_for_few_people(effect: Floats) -> Floats:
        capped: Floats = np.minimum(np.maximum(effect, 1) * student * _MARGIN, worst)
        return capped

    def excess(rate: Floats) -> tuple[Floats, Floats]:
        """The variance beyond the binomial, over rate × (1 − rate): the largest person's part and the rest's."""
        plain = modelled_effect(rate, design, dependence)
        whole = (allowing_for_few_people(plain) - 1) / trials
        own = error_correlation(rate, dependence.one) * largest * np.maximum(largest - 1 / trials, 0)
        own = whole * np.minimum(ratio(own * trials, plain - 1, 0.0), 1)
        return own, whole - own

    def modelled_upper(count: Floats) -> Floats:
        """The binomial limit, moved up by as much as unusually sound people could have lowered the rate."""
        middle, exact = (_logit(binomial_upper(count, trials, z)) for z in (0.0, levels))
        limit = exact
        for _ in range(4):
            rate = special.expit(limit)
            own, rest = excess(rate)
            (own_middle, own_drop), (rest_middle, rest_drop) = (
                _skewed(rate, own, largest, levels),
                _skewed(rate, rest, 1 - largest, levels),
            )
            typical = _logit(own_middle + rest_middle)
            drop = typical - _logit(own_middle + rest_middle - np.hypot(own_drop, rest_drop))
            limit = middle + (_logit(rate) - typical) + np.hypot(exact - middle, drop)
        return np.asarray(special.expit(limit))

    # Errors that come in clusters are missed altogether more often than a skewed factor allows.
    none = np.zeros_like(trials)
    own, rest = excess(modelled_upper(none))
    independent = np.maximum(
        1 / (1 / trials + own + rest), (1 - largest) ** 2 / ((1 - largest) / trials + rest)
    )
    floor = binomial_upper(none, np.where(design.people > 1, independent, trials / worst), levels)
    seen = allowing_for_few_people(seen_effect[:, None])

    def upper(count: Floats) -> Floats:
        measured = binomial_upper(count / seen, trials / seen, levels)
        widest = np.maximum(np.maximum(measured, modelled_upper(count)), floor)
        return np.asarray(np.maximum.accumulate(widest, axis=1))

    low = np.minimum(1 - upper(trials - errors[:, None]), value[:, None])
    return Bounds(value, low, np.maximum(upper(errors[:, None]), value[:, None]), levels)


def _skewed(rate: Floats, excess: Floats, weight: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """One part of a rate, taken as normal in log odds: its median, and the drop from there to each level."""
    spread = np.log1p(excess / weight**2 / np.maximum(rate * (1 - rate), 1e-15))
    centre = _logit(rate) - spread * (0.5 - rate)
    median = weight * special.expit(centre)
    return median, median - weight * special.expit(centre - levels * np.sqrt(spread))


def _logit(rate: Floats) -> Floats:
    return np.asarray(special.logit(np.clip(rate, 1e-15, 1 - 1e-15)))
