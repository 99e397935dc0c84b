"""The model of how alike the trials are that share a person or a face, and its values on BFW.

Scores are taken to be jointly normal. The correlation of two scores is called *latent*: it is the same at
any threshold, while that of their errors falls as errors get rarer.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenface.auditing.planning.cohorts import Kind
from evenface.core.arrays import Floats
from evenface.metrics import error_kind
from evenface.stats.intervals import error_correlation

# The error rates at which a gate measures dependence, since errors are many there.
LOOSE: dict[Kind, float] = {"fmr": error_kind.REFERENCE_FMR, "fnmr": error_kind.REFERENCE_FNMR}
MOST_LATENT = 0.95  # the simulation divides by the square root of 1 - latent
# The grid on which `error_correlation` is inverted. It is densest at the top, where that is steepest.
_LATENTS = MOST_LATENT * np.sin(np.linspace(0, np.pi / 2, 97))


class Correlations(NamedTuple):
    """The latent correlations of two scores. Each is one value, or one for each group."""

    person: Floats | float  # if they share one person
    face: Floats | float  # what sharing a face adds to either of the others
    dyad: Floats | float = 0.0  # if they share both people

    def sharing_one(self, rate: ArrayLike, face_share: ArrayLike) -> Floats:
        """Gives the mean correlation of the errors of trials that share one person."""
        return self._of_errors(self.person, rate, face_share)

    def sharing_both(self, rate: ArrayLike, face_share: ArrayLike) -> Floats:
        """Gives the mean correlation of the errors of trials that share both people."""
        return self._of_errors(self.dyad, rate, face_share)

    def _of_errors(self, latent: Floats | float, rate: ArrayLike, face_share: ArrayLike) -> Floats:
        """Averages over the trials that share a face too, which are `face_share` of them, and the rest."""
        other_faces = error_correlation(np.asarray(rate), np.minimum(latent, MOST_LATENT))
        same_face = error_correlation(np.asarray(rate), np.minimum(latent + self.face, MOST_LATENT))
        return np.asarray(other_faces + np.asarray(face_share) * (same_face - other_faces))


class Clustering(NamedTuple):
    """The dependence of one kind of trial, at two thresholds."""

    loose: Correlations  # at the `LOOSE` rate, where the gate measures it to set its bounds
    strict: Correlations  # at the planned threshold, where it sets the true variance

    def times(self, factor: float) -> "Clustering":
        """Scales every correlation."""
        return Clustering(*(Correlations(*(factor * each for each in part)) for part in self))


# Measured by benchmarks/plans.py, as means over a loose and a strict threshold, which differ little.
# docs/gate.md has the table.
_OF_BFW: dict[Kind, Correlations] = {
    "fmr": Correlations(person=0.047, face=0.055, dyad=0.33),
    "fnmr": Correlations(person=0.24, face=0.37),
}
BFW = {kind: Clustering(correlations, correlations) for kind, correlations in _OF_BFW.items()}


def latent_of(rate: float, correlation: ArrayLike) -> Floats:
    """Inverts `error_correlation`, for many correlations of errors at one rate."""
    return _inverse(lambda latent: error_correlation(np.array(rate), latent), correlation)


def correlations_from(
    rate: float, latents: tuple[float, float], face_shares: tuple[float, float], person_part: float
) -> Correlations:
    """Finds the correlations that would show as these mean `latents`, where so many trials share a face.

    Both tuples are for trials that share both people, and then one. A mean cannot tell the person from the
    face, so `person_part` says how the two divide their sum.
    """
    both, one = error_correlation(np.array(rate), np.array(latents))
    face_both, face_one = face_shares

    def divided(whole: Floats) -> Correlations:
        return Correlations(person_part * whole, (1 - person_part) * whole)

    person, face, _ = divided(_inverse(lambda whole: divided(whole).sharing_one(rate, face_one), one))
    dyad = _inverse(lambda dyad: Correlations(person, face, dyad).sharing_both(rate, face_both), both)
    return Correlations(float(person), float(face), float(dyad))


def _inverse(correlation_at: Callable[[Floats], Floats], correlation: ArrayLike) -> Floats:
    """Finds the latent correlation at which a rising function gives this `correlation` of errors."""
    return np.asarray(np.interp(np.asarray(correlation), correlation_at(_LATENTS), _LATENTS))
