"""How alike the trials are that share a person or a face: BFW's, or a pilot's as far as it shows it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenface.auditing.planning.cohorts import Kind
from evenface.core.arrays import Floats
from evenface.metrics import error_kind
from evenface.stats.intervals import error_correlation

# The rates at which a gate measures dependence.
LOOSE: dict[Kind, float] = {"fmr": error_kind._REFERENCE_FMR, "fnmr": error_kind._REFERENCE_FNMR}
MOST_LATENT = 0.95
_LATENTS = MOST_LATENT * np.sin(np.linspace(0, np.pi / 2, 97))


class Likeness(NamedTuple):
    """Correlations of two scores, on a normal scale: if they share one `person`, or a `pair` of people.

    Sharing a `face` adds to either. Each is one value, or one for each group.
    """

    person: Floats | float
    face: Floats | float
    pair: Floats | float = 0.0

    def one(self, rate: ArrayLike, face_share: ArrayLike) -> Floats:
        """The mean correlation of the errors of trials that share one person."""
        return self._mixed(self.person, rate, face_share)

    def both(self, rate: ArrayLike, face_share: ArrayLike) -> Floats:
        return self._mixed(self.pair, rate, face_share)

    def _mixed(self, latent: Floats | float, rate: ArrayLike, face_share: ArrayLike) -> Floats:
        apart, together = (
            error_correlation(np.asarray(rate), np.minimum(each, MOST_LATENT))
            for each in (latent, latent + self.face)
        )
        return np.asarray(apart + np.asarray(face_share) * (together - apart))


class Clustering(NamedTuple):
    """`loose` is what the gate will measure where errors are many, and `strict` holds at the threshold."""

    loose: Likeness
    strict: Likeness

    def times(self, factor: float) -> "Clustering":
        return Clustering(*(Likeness(*(factor * part for part in likeness)) for likeness in self))


# From benchmarks/plans.py, over a loose and a strict threshold, which differ little. docs/plan.md has them.
_OF_BFW: dict[Kind, Likeness] = {"fmr": Likeness(0.047, 0.055, 0.33), "fnmr": Likeness(0.24, 0.37)}
BFW = {kind: Clustering(likeness, likeness) for kind, likeness in _OF_BFW.items()}


def latent_of(rate: float, correlation: ArrayLike) -> Floats:
    """The inverse of `error_correlation`, for many correlations at one rate."""
    return _inverse(lambda latent: error_correlation(np.array(rate), latent), correlation)


def likeness_from(
    rate: float, latents: tuple[float, float], face_shares: tuple[float, float], person_part: float
) -> Likeness:
    """The likeness with these mean `latents`, for both people and for one, where so many share a face.

    A mean cannot tell the person from the face, so `person_part` says how they divide their sum.
    """
    both, one = error_correlation(np.array(rate), np.array(latents))

    def divided(whole: Floats) -> Likeness:
        return Likeness(person_part * whole, (1 - person_part) * whole)

    person, face, _ = divided(_inverse(lambda whole: divided(whole).one(rate, face_shares[1]), one))
    pair = _inverse(lambda pair: Likeness(person, face, pair).both(rate, face_shares[0]), both)
    return Likeness(float(person), float(face), float(pair))


def _inverse(correlation_at: Callable[[Floats], Floats], correlation: ArrayLike) -> Floats:
    return np.asarray(np.interp(np.asarray(correlation), correlation_at(_LATENTS), _LATENTS))
