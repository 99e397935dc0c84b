"""FairCal (Salvador et al. 2022): a score becomes the probability of a match, calibrated in each cluster."""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.errors import InputError
from evenface.mitigate.encoder_check import trace_of_sample
from evenface.mitigate.method import Fitted, Method, Tensors, Training
from evenface.mitigate.methods.clusters import HOLDS_CENTRES, fit_centres, nearest
from evenface.mitigate.methods.pairs import genuine_pairs, impostor_pairs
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
    counts = [_histograms(*pairs.by_label(cluster), len(centres)) for pairs in (genuine, impostor)]
    with_prior = [
        own + _PRIOR_PAIRS * _histograms(0, pairs.score, 1) / len(pairs.score)
        for own, pairs in zip(counts, (genuine, impostor), strict=True)
    ]
    a, b, c = np.transpose(list(map(_beta_calibration, *with_prior)))
    tensors = {
        "centres": centres,
        "a": a,
        "b": b,
        "c": c,
        "pairs": np.maximum(np.sum(counts, axis=(0, 2)), 1),
    }
    return Fitted(tensors, {"clusters": len(centres)})


def _histograms(cluster: Ints | int, scores: Floats, clusters: int) -> Ints:
    """Counts the scores by cluster and by bin."""
    place = np.clip(((scores + 1) * (_BINS / 2)).astype(np.int32), 0, _BINS - 1)
    return np.bincount(np.int64(_BINS) * cluster + place, minlength=clusters * _BINS).reshape(clusters, _BINS)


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
