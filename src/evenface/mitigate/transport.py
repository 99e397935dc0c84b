"""Moves each face from its predicted group's distribution onto one that all groups share."""

import numpy as np

from evenface.mitigate.method import Fitted, Method, Tensors, Training
from evenface.mitigate.vectors import principal_axes, sums_by
from evenface.model.arrays import Floats


def fit(training: Training) -> Fitted:
    x = training.vectors.astype(np.float64)
    means = sums_by(training.group, x) / np.bincount(training.group)[:, None]
    rest = x - means[training.group]
    variance, axes = principal_axes(rest.T @ rest / len(x))
    read = (axes / (variance + 0.1 * variance.mean())) @ axes.T @ means.T
    return Fitted({"read": read, "bias": -(means * read.T).sum(axis=1) / 2, "means": means})


def move(tensors: Tensors, x: Floats) -> Floats:
    logit = x @ tensors["read"] + tensors["bias"]
    weight = np.exp(logit - logit.max(axis=1, keepdims=True))
    moved: Floats = x - weight / weight.sum(axis=1, keepdims=True) @ tensors["means"]
    return moved


METHOD = Method(
    fit,
    shapes={"read": ("d", "groups"), "bias": ("groups",), "means": ("groups", "out")},
    holds="a group classifier",
    map=move,
)
