"""Limits for ratios and differences, recovered from the limits of their parts (Zou and Donner's MOVER)."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from evenface.core.arrays import Floats
from evenface.stats.intervals import TWO_SIDED, Intervals, ratio

_DEVIATES = np.linspace(6.5, 0.5, 121)


def combined(first: ArrayLike, second: ArrayLike, correlation: ArrayLike = 0.0) -> Floats:
    """The distance to a sum's limit, from the distances of its two parts to theirs."""
    first, second = np.asarray(first, np.float64), np.asarray(second, np.float64)
    return np.asarray(np.sqrt(np.maximum(first**2 + second**2 + 2 * first * second * correlation, 0)))


def lowest_ratio(
    top: Floats, top_low: Floats, bottom: Floats, bottom_high: Floats, correlation: Floats | float = 0.0
) -> Floats:
    """The lower limit of top / bottom: finite, also where bottom is 0."""
    shrunk_top, shrunk_bottom = top**2 - (top - top_low) ** 2, bottom**2 - (bottom_high - bottom) ** 2
    product = top * bottom - (top - top_low) * (bottom_high - bottom) * correlation
    root = np.sqrt(np.maximum(product**2 - shrunk_top * shrunk_bottom, 0))
    return ratio(shrunk_top, product + root, 0.0)


def range_tail(z: ArrayLike, groups: int) -> Floats:
    """The chance that some two of `groups` equal rates differ by z standard errors (Tukey's range)."""
    x = np.linspace(-9, 9, 145)
    within = special.ndtr(x + np.sqrt(2) * np.asarray(z)[..., None]) - special.ndtr(x)
    density = groups * _density(x) * within ** (groups - 1)
    return np.asarray(np.clip(1 - np.trapezoid(density, x), 0, 1))


@cache
def range_limit(groups: int, z: float) -> float:
    """What stands for z when all pairs of equal groups must keep within it, at least 95% of the time."""
    if groups == 2:
        return z
    return float(np.interp(min(0.05, 2 * special.ndtr(-z)), range_tail(_DEVIATES, groups), _DEVIATES))


def max_min_levels(groups: int | np.integer) -> Floats:
    """The only levels that 95% limits of rates and of their max/min read."""
    return np.unique([1.0, TWO_SIDED, range_limit(max(int(groups), 2), TWO_SIDED)])


def max_min_interval(intervals: Intervals, z: float) -> tuple[float, float]:
    """The lower limit holds for all pairs of groups at once, since the data chose which pair to show."""

    def lowest(level: float) -> Floats:
        low, high = intervals.at(level)
        return lowest_ratio(
            intervals.value[:, None], low[:, None], intervals.value, high, intervals.correlations()
        )[others]

    others = ~np.eye(len(intervals.value), dtype=bool)
    low = max(1.0, lowest(range_limit(len(intervals.value), z)).max())
    return low, float(ratio(1, lowest(_level_for_highest(intervals, z)).min(), np.inf))


def _level_for_highest(intervals: Intervals, z: float) -> float:
    """Among many close groups the gap seen overstates the true one, so its upper limit needs less room."""
    if len(intervals.value) < 3 or intervals.value.min() == 0 or intervals.correlation is not None:
        return z
    low, high = intervals.at(1.0)
    noise = np.quantile(np.log(high / np.maximum(low, 1e-300)) / 2, 0.25)
    seen = np.log(intervals.value.max() / intervals.value.min()) / noise
    return z if seen > 12 else _room_above_range(int(np.ceil(10 * seen)) / 10, len(intervals.value), z)


@cache
def _room_above_range(seen: float, groups: int, z: float) -> float:
    """By how many standard errors of a difference can the true range of normal means exceed the one `seen`?

    The range looks smallest when one mean is at each end and all others are midway, so that case decides.
    """
    seen = max(seen, np.sqrt(2) * float(np.interp(0.5, range_tail(_DEVIATES, groups), _DEVIATES)))
    room = np.linspace(z, z / 4, 16)
    x, half = np.linspace(-16, 10, 209), (seen + np.sqrt(2) * room[:, None]) / 2
    density, within = zip(
        *(
            (_density(x - mean), special.ndtr(x + seen - mean) - special.ndtr(x - mean))
            for mean in (-half, half, 0)
        ),
        strict=True,
    )
    an_end_is_lowest = (density[0] * within[1] + density[1] * within[0]) * within[2]
    another_is = (groups - 2) * density[2] * within[0] * within[1]
    as_narrow = np.trapezoid((an_end_is_lowest + another_is) * within[2] ** (groups - 3), x)
    return float(np.interp(special.ndtr(-z), as_narrow, room))


def _density(x: Floats) -> Floats:
    return np.asarray(np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi))


def surest_gap(intervals: Intervals) -> tuple[float, int, int]:
    """The p-value of the best-established difference between two rates, with the higher and the lower."""
    value = intervals.value
    gap = np.maximum(value[:, None] - value, 0)
    distance = combined(
        (value[:, None] - intervals.low)[:, None],
        (intervals.high - value[:, None])[None],
        -intervals.correlations()[..., None],
    )
    # The level at which the limits first bridge the gap; past the table, its last level.
    passed = (gap[..., None] > distance).sum(axis=2)
    left = np.clip(passed - 1, 0, len(intervals.levels) - 2)
    near, far = (np.take_along_axis(distance, step[..., None], 2)[..., 0] for step in (left, left + 1))
    part = np.maximum(ratio(gap - near, far - near, 0.0), 0)
    z = np.where(passed > 0, intervals.levels[left] + part * np.diff(intervals.levels)[left], 0)
    higher, lower = np.unravel_index(z.argmax(), z.shape)
    return float(range_tail(min(z.max(), intervals.levels[-1]), len(value))), int(higher), int(lower)


def mean_of(intervals: Intervals) -> Intervals:
    """The mean of independent rates."""
    value = intervals.value.mean(keepdims=True)

    def distance(limits: Floats) -> Floats:
        parts = (limits - intervals.value[:, None]) / len(intervals.value)
        return np.asarray(np.sqrt((parts**2).sum(axis=0, keepdims=True)))

    return Intervals(
        value,
        np.maximum(value - distance(intervals.low), 0),
        value + distance(intervals.high),
        intervals.levels,
    )


def log_odds(errors: Floats, trials: Floats) -> Floats:
    """Half an error is added on each side, so that none is not infinitely few."""
    return np.asarray(np.log((errors + 0.5) / (trials - errors + 0.5)))


def widen_for_threshold(
    intervals: Intervals, centre: Floats, down: Floats, up: Floats, correlation: Floats
) -> Intervals:
    """Limits that also allow each rate to move `down` or `up` in log odds, a column for each level.

    They never get narrower: they must still hold the rate at the threshold that the report prints.
    """
    centre, correlation = centre[:, None], correlation[:, None]
    own_low, own_high = (
        special.logit(np.clip(side, 1e-300, 1 - 1e-16)) for side in (intervals.low, intervals.high)
    )
    low = special.expit(centre - combined(np.maximum(centre - own_low, 0), down, correlation))
    high = special.expit(centre + combined(np.maximum(own_high - centre, 0), up, correlation))
    low = np.minimum.accumulate(np.minimum(low, intervals.low), axis=1)
    return Intervals(
        intervals.value,
        low,
        np.maximum.accumulate(np.maximum(high, intervals.high), axis=1),
        intervals.levels,
    )
