"""FairCal (Salvador et al. 2022): a score becomes the chance of a match, calibrated in each cluster."""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.errors import InputError
from evenface.mitigate.method import Fitted, Method, Tensors, Training
from evenface.mitigate.methods.clusters import fit_centres, nearest
from evenface.mitigate.methods.pairs import genuine_pairs, impostor_pairs
from evenface.scoring.similarity import Adjustment

_BINS = 1000
_PRIOR_PAIRS = 10  # of each kind, spread as all clusters' are: many clusters have no genuine pair


def fit(training: Training) -> Fitted:
    genuine, impostor = genuine_pairs(training), impostor_pairs(training)
    if not len(genuine.score):
        raise InputError(
            "faircal learns from genuine pairs, and no person has two faces",
            "Add faces, or choose another method.",
        )
    centres = fit_centres(training)
    cluster = nearest(centres, training.vectors)
    priors = [_PRIOR_PAIRS * _histogram(kind.score) / len(kind.score) for kind in (genuine, impostor)]
    curves, pairs = [], []
    for scores in zip(*(kind.touching(cluster, len(centres)) for kind in (genuine, impostor)), strict=True):
        matches, others = map(_histogram, scores)
        curves.append(_beta_calibration(matches + priors[0], others + priors[1]))
        pairs.append(max(matches.sum() + others.sum(), 1))
    a, b, c = np.transpose(curves)
    tensors = {"centres": centres, "a": a, "b": b, "c": c, "pairs": np.array(pairs)}
    return Fitted(tensors, {"clusters": len(centres)})


def _histogram(scores: Floats) -> Floats:
    place = np.clip(((scores + 1) * (_BINS / 2)).astype(np.int32), 0, _BINS - 1)
    return np.bincount(place, minlength=_BINS).astype(np.float64)


def _features(scores: Floats) -> tuple[Floats, Floats]:
    p = np.clip((scores + 1) / 2, 1e-9, 1 - 1e-9)
    return np.log(p), -np.log1p(-p)


def _sigmoid(logit: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(np.minimum(-logit, 700)))
    return chance


def _beta_calibration(matches: Floats, others: Floats) -> Floats:
    """a, b ≥ 0 and c of logit = a·ln p − b·ln(1 − p) + c, with the two kinds of pair weighed alike."""
    from scipy.optimize import minimize

    design = np.stack([*_features((np.arange(_BINS) + 0.5) * 2 / _BINS - 1), np.ones(_BINS)], axis=1)
    matches, others = matches / matches.sum(), others / others.sum()
    ridge = 1e-6  # keeps the curve finite where the two kinds do not overlap

    def loss(curve: Floats) -> tuple[float, Floats]:
        logit = design @ curve
        value = matches @ np.logaddexp(0, -logit) + others @ np.logaddexp(0, logit)
        slope = design.T @ ((matches + others) * _sigmoid(logit) - matches)
        return float(value + ridge * curve @ curve), slope + 2 * ridge * curve

    bounds = [(1e-3, None), (1e-3, None), (None, None)]
    curve: Floats = minimize(loss, [10.0, 10.0, -5.0], jac=True, method="L-BFGS-B", bounds=bounds).x
    return curve


@dataclass(frozen=True, eq=False)
class _Calibrated:
    """Each face's cluster's curve and count of pairs."""

    a: Floats
    b: Floats
    c: Floats
    pairs: Floats

    def __call__(self, scores: Floats, first: Ints, second: Ints) -> Floats:
        up, down = _features(scores)
        one, other = (
            self.pairs[rows] * _sigmoid(self.a[rows] * up + self.b[rows] * down + self.c[rows])
            for rows in (first, second)
        )
        return (one + other) / (self.pairs[first] + self.pairs[second])


def adjust(tensors: Tensors, x: Floats, _group: Ints) -> Adjustment:
    cluster = nearest(tensors["centres"], x)
    return _Calibrated(*(tensors[name][cluster].astype(np.float64) for name in ("a", "b", "c", "pairs")))


METHOD = Method(
    fit,
    shapes={"centres": ("clusters", "d"), **dict.fromkeys(("a", "b", "c", "pairs"), ("clusters",))},
    holds="cluster centres, and the centre of a small cluster can be one person's template",
    adjust=adjust,
)
