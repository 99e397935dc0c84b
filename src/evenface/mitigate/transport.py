"""Moves each face from its predicted group's distribution onto one that all groups share."""

from dataclasses import replace

import numpy as np

from evenface.mitigate.method import Fitted, Method, Training
from evenface.mitigate.shrinkage import face_weights, held_out_axes
from evenface.mitigate.transport_groups import ALIKE, fit_groups, group_means
from evenface.mitigate.transport_map import SHAPES, build_map, move
from evenface.mitigate.transport_tuning import affordable_drop, even_lifts, trials
from evenface.model.arrays import Floats

_VARIANCE_KEPT = 0.98
_MOST_DIMENSIONS = 512


def fit(training: Training) -> Fitted:
    span = _span(training)
    training = replace(training, vectors=training.vectors @ span)
    tried = list(trials(training))
    drop = affordable_drop(training, tried)
    model = fit_groups(training)
    tensors = build_map(model, training, drop)

    # Two faces lifted by the same vector gain its squared length in score.
    common = (tensors["lift"][0] ** 2).sum()
    tensors["lift"] *= np.sqrt(np.maximum(1 + even_lifts(training, tried, drop) / common, 0))[:, None]
    for name in ("read", "vote", "carry"):
        tensors[name] = span @ tensors[name]
    return Fitted(tensors, {"dropped_share": drop, "erased_directions": model.erased})


def _span(training: Training) -> Floats:
    """The directions in which faces vary within their groups: many encoders fill only some of theirs."""
    weight = face_weights(training.person, ALIKE**2)
    variance, axes = held_out_axes(group_means(training)[2], weight, training.person)
    needed = int(np.searchsorted(np.cumsum(variance) / variance.sum(), _VARIANCE_KEPT)) + 1
    return axes[:, : min(max(needed, 2), _MOST_DIMENSIONS)].astype(np.float32)


METHOD = Method(
    fit,
    SHAPES,
    holds="a group classifier, which reads the group from the encoder's own embeddings",
    map=move,
)
