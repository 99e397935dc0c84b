"""What the gate would see in many tests of one size: counts of errors, and how they cluster.

People are drawn into bins by how error-prone they are, and errors by bin, so a test of a million people
costs no more than one of ten. Where no two trials share a person, the errors are exactly binomial.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from evenface.auditing.planning.cohorts import Kind, Pairing
from evenface.auditing.planning.dependence import LOOSE, Clustering, Likeness, latent_of
from evenface.core.arrays import Floats, Ints
from evenface.stats.intervals import Dependence, Design, ratio

_PRONENESS = np.arange(-4, 6.6, 0.5)  # normal deviates; the rarest errors come from far up
_SHARES = np.exp(-(_PRONENESS**2) / 2) / np.exp(-(_PRONENESS**2) / 2).sum()


@dataclass(frozen=True, eq=False)
class Tests:
    """Arrays have a row for each test, and a column for overall and then for each group."""

    errors: Floats
    design: Design
    seen_effect: Floats
    dependence: Dependence


class _Tally(NamedTuple):
    """Errors, and the squared residuals summed over people and over pairs of people."""

    errors: Floats
    by_person: Floats
    by_dyad: Floats


def simulate(
    kind: Kind,
    rates: Floats,
    pairing: Pairing,
    clustering: Clustering,
    overlap: tuple[float, float],
    count: int,
    rng: np.random.Generator,
) -> Tests:
    """`count` tests of groups with these true `rates`. `overlap` is that of `Scheme`."""
    impostors = kind == "fmr"
    sharing = pairing.sharing_both if impostors else pairing.sharing_one
    clusters = _Clusters(pairing.trials, sharing, count, rng)
    people = _into_bins(np.maximum(pairing.carriers.round(), 2), count, rng) if impostors else None

    def tally(rates: Floats, likeness: Likeness) -> _Tally:
        if people is not None:
            return _impostor_tally(rates, likeness, pairing, clusters, people, rng)
        errors, squares = clusters.errors(rates, rates, likeness.one(rates, pairing.face_one), rng)
        return _Tally(errors, squares, np.zeros_like(squares))

    errors, by_person, by_dyad = map(_with_overall, tally(rates, clustering.strict))
    loose = _Tally(*map(_with_overall, tally(np.full(len(rates), LOOSE[kind]), clustering.loose)))
    design = _design(pairing, count)
    dependence = _measured(loose, design, LOOSE[kind], 1 + impostors)
    variance = np.maximum(by_dyad, by_person - by_dyad)
    seen = ratio(variance, errors * (1 - errors / design.trials), 1.0)
    errors[:, 0] *= overlap[0]
    for part, power in ((design.trials, 1), (design.sharing_both, 1), (design.sharing_one, 2)):
        part[:, 0] *= overlap[1] ** power
    return Tests(errors, design, seen, dependence)


class _Clusters:
    """The trials as clusters of one size: a person's genuine pairs, or the impostor pairs of two people."""

    def __init__(self, trials: Floats, sharing: Floats, count: int, rng: np.random.Generator) -> None:
        self._size = np.ceil(1 + sharing / trials - 1e-9)
        self._dilution = ratio(sharing / trials, self._size - 1, 0.0)  # keeps the variance, as size is whole
        self._number = np.maximum((trials / self._size).round(), 1)
        self._trials, self._bins = trials, _into_bins(self._number, count, rng)

    def errors(
        self, rates: Floats, usual: Floats, correlation: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """With their clusters' squared residuals. `correlation` holds at the `usual` rates."""
        bins, size, number = self._bins, self._size[:, None], self._number
        held = bins * size.astype(np.int64)
        found = rng.binomial(held, _chances(rates, usual, correlation * self._dilution)).astype(np.float64)
        # Given a bin's errors, how often two fall in one cluster has this mean and about this variance.
        together = (found * (found - 1) * ratio(size - 1, held - 1, 0.0)).sum(axis=-1)
        within = ratio(found, bins, 0.0) * (1 - ratio(found, held, 0.0))
        noise = (2 * (bins - 1) * (1 - 1 / size) * within**2).sum(axis=-1)
        scale = ratio(noise, together, 0.0)
        together = np.where(scale > 0, rng.gamma(ratio(together, scale, 1.0), scale), together)
        errors, stretch = found.sum(axis=-1), self._trials / (number * self._size)
        squares = np.maximum(errors + together - errors**2 / number, 0) * ratio(number, number - 1, 1.0)
        return np.minimum((errors * stretch).round(), self._trials), squares * stretch


def _impostor_tally(
    rates: Floats,
    likeness: Likeness,
    pairing: Pairing,
    clusters: _Clusters,
    people: Ints,
    rng: np.random.Generator,
) -> _Tally:
    """Two people match as often as the product of their propensities says, which have a mean of 1."""
    count, trials = people[0].sum(axis=-1).astype(np.float64), pairing.trials
    correlation = likeness.one(rates, pairing.face_one) * pairing.sharing_one * count / (2 * trials) ** 2
    propensity = _chances(rates, rates, correlation) / rates[:, None]
    total, squares = ((people * propensity**power).sum(axis=-1) for power in (1, 2))
    drawn = np.clip(rates * (total**2 - squares) / (count * (count - 1)), 1e-15, 1 - 1e-9)
    errors, by_dyad = clusters.errors(drawn, rates, likeness.both(rates, pairing.face_both), rng)
    spread = np.maximum(squares - total**2 / count, 0) * count / (count - 1)
    signal = (2 * trials * rates * total / count**2) ** 2 * spread
    own = 2 * by_dyad / count * (pairing.sharing_one > 0)
    noise = np.sqrt(2 * count * own**2 + 4 * own * signal) * rng.standard_normal(errors.shape)
    return _Tally(errors, np.maximum(2 * by_dyad + signal + noise, 0), by_dyad)


def _into_bins(number: Floats, count: int, rng: np.random.Generator) -> Ints:
    return rng.multinomial(number.astype(np.int64), _SHARES, size=(count, len(number)))


def _chances(rates: Floats, usual: Floats, correlation: Floats) -> Floats:
    """The chance of an error in each bin, such that their mean is the rate."""
    latent = np.array([latent_of(*each) for each in zip(usual, correlation, strict=True)])[:, None]
    rates = rates[..., None]
    chances = special.ndtr((special.ndtri(rates) + np.sqrt(latent) * _PRONENESS) / np.sqrt(1 - latent))
    return np.asarray(np.minimum(chances * ratio(rates, (chances @ _SHARES)[..., None], 0.0), 1))


def _with_overall(by_group: Floats) -> Floats:
    return np.concatenate([by_group.sum(axis=-1, keepdims=True), by_group], axis=-1)


def _design(pairing: Pairing, count: int) -> Design:
    trials = pairing.trials
    people = trials.sum() ** 2 / (trials**2 / pairing.people).sum()
    parts = (
        _with_overall(trials),
        np.append(people, pairing.people),
        _with_overall(pairing.sharing_both),
        _with_overall(pairing.sharing_one),
        np.append((pairing.largest * trials).max() / trials.sum(), pairing.largest),
        np.ones(len(trials) + 1),
    )
    return Design(*(np.tile(part, (count, 1)) for part in parts))


def _measured(loose: _Tally, design: Design, rate: float, sides: int) -> Dependence:
    """As `ErrorKind.dependence` has it: a group's own, or overall's if that is greater."""
    binomial = np.maximum(loose.errors * (1 - loose.errors / design.trials), 1e-9) / design.trials
    both = np.clip(ratio(loose.by_dyad / binomial - design.trials, design.sharing_both, 0.0), 0, 1)
    excess = loose.by_person / binomial - sides * (design.trials + both * design.sharing_both)
    latents = (latent_of(rate, each) for each in (both, ratio(excess, design.sharing_one, 1.0)))
    return Dependence(*(np.maximum(each, each[:, :1]) for each in latents))
