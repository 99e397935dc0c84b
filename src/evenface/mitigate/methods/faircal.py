"""FairCal (Salvador et al. 2022): a score becomes the probability of a match, calibrated in each cluster."""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.errors import InputError
from evenface.mitigate.encoder_check import trace_of_sample
from evenface.mitigate.method import Fitted, Method, Tensors, Training
from evenface.mitigate.methods.clusters import HOLDS_CENTRES, fit_centres, nearest
from evenface.mitigate.methods.pairs import Scored, genuine_pairs, impostor_pairs
from evenface.scoring.similarity import Adjustment

_BINS = 1000  # of the cosine: a curve is fitted to histograms, in place of millions of pairs
_PRIOR_PAIRS = 10  # of each kind, spread as all clusters' are: many clusters have no genuine pair
_RIDGE = 1e-6  # keeps a curve finite where genuine and impostor scores do not overlap
_LEAST_SLOPE = 1e-3  # so that a higher score always gives a higher probability
_START = (10.0, 10.0, -5.0)  # for the optimiser; the loss is convex, so any start will do


def fit(training: Training) -> Fitted:
    """Clusters the faces, and fits a calibration curve to the pairs that touch each cluster."""
    genuine, impostor = genuine_pairs(training), impostor_pairs(training)
    if not len(genuine.score):
        raise InputError(
            "faircal learns from genuine pairs, and no person has two faces",
            "Add faces, or choose another method.",
            code="no-genuine-pairs",
        )
    centres = fit_centres(training)
    cluster = nearest(centres, training.vectors)
    genuine_counts, genuine_prior = _counts_and_prior([genuine], cluster, len(centres))
    impostor_counts, impostor_prior = _counts_and_prior(impostor, cluster, len(centres))
    curves = map(_beta_calibration, genuine_counts + genuine_prior, impostor_counts + impostor_prior)
    a, b, c = np.transpose(list(curves))
    pairs = np.maximum((genuine_counts + impostor_counts).sum(axis=1), 1)
    tensors = {"centres": centres, "a": a, "b": b, "c": c, "pairs": pairs}
    return Fitted(tensors, {"clusters": len(centres)})


def _counts_and_prior(parts: list[Scored], cluster: Ints, clusters: int) -> tuple[Floats, Floats]:
    """Gives the histogram of the pairs that touch each cluster, and the prior that is added to each."""
    counts, overall = np.zeros(clusters * _BINS), np.zeros(_BINS)
    for part in parts:
        touched, scores = part.by_label(cluster)
        counts += np.bincount(touched.astype(np.intp) * _BINS + _bin_of(scores), minlength=len(counts))
        overall += _histogram(part.score)
    return counts.reshape(clusters, _BINS), _PRIOR_PAIRS * overall / overall.sum()


def _bin_of(scores: Floats) -> Ints:
    return np.clip(((scores + 1) * (_BINS / 2)).astype(np.int32), 0, _BINS - 1)


def _histogram(scores: Floats) -> Floats:
    return np.bincount(_bin_of(scores), minlength=_BINS).astype(np.float64)


def _features(scores: Floats) -> tuple[Floats, Floats]:
    """Gives ln p and −ln(1 − p), where p is the cosine scaled to lie between 0 and 1."""
    p = np.clip((scores + 1) / 2, 1e-9, 1 - 1e-9)
    return np.log(p), -np.log1p(-p)


def _sigmoid(logit: Floats) -> Floats:
    probability: Floats = 1 / (1 + np.exp(np.minimum(-logit, 700)))  # beyond that, exp overflows
    return probability


def _beta_calibration(genuine: Floats, impostor: Floats) -> Floats:
    """Fits a, b and c of logit = a·ln p − b·ln(1 − p) + c to two histograms, which are weighed alike."""
    from scipy.optimize import minimize

    design = np.stack([*_features((np.arange(_BINS) + 0.5) * 2 / _BINS - 1), np.ones(_BINS)], axis=1)
    genuine, impostor = genuine / genuine.sum(), impostor / impostor.sum()

    def loss(curve: Floats) -> tuple[float, Floats]:
        logit = design @ curve
        value = genuine @ np.logaddexp(0, -logit) + impostor @ np.logaddexp(0, logit)
        gradient = design.T @ ((genuine + impostor) * _sigmoid(logit) - genuine)
        return float(value + _RIDGE * curve @ curve), gradient + 2 * _RIDGE * curve

    bounds = [(_LEAST_SLOPE, None), (_LEAST_SLOPE, None), (None, None)]
    curve: Floats = minimize(loss, _START, jac=True, method="L-BFGS-B", bounds=bounds).x
    return curve


@dataclass(frozen=True, eq=False)
class _Calibrated:
    """Averages the probabilities from two faces' clusters, by their counts of pairs. Fields are by face."""

    a: Floats
    b: Floats
    c: Floats
    pairs: Floats

    def __call__(self, scores: Floats, first: Ints, second: Ints) -> Floats:
        log_p, log_rest = _features(scores)

        def weighted(rows: Ints) -> Floats:
            return self.pairs[rows] * _sigmoid(self.a[rows] * log_p + self.b[rows] * log_rest + self.c[rows])

        return (weighted(first) + weighted(second)) / (self.pairs[first] + self.pairs[second])


def adjust(tensors: Tensors, x: Floats, _group: Ints) -> Adjustment:
    """Gives the adjustment for these faces, by their nearest clusters."""
    cluster = nearest(tensors["centres"], x)
    return _Calibrated(*(tensors[name][cluster].astype(np.float64) for name in ("a", "b", "c", "pairs")))


METHOD = Method(
    fit,
    shapes={"centres": ("clusters", "d"), **dict.fromkeys(("a", "b", "c", "pairs"), ("clusters",))},
    holds=HOLDS_CENTRES,
    adjust=adjust,
    trace=lambda tensors: trace_of_sample(tensors["centres"]),
)
