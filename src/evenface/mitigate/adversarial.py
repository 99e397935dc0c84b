"""The paper's mapping to d/2 (Eqs. 3–7), reconstructed: it gives no layers, λ or epochs."""

import numpy as np

from evenface.mitigate.method import Fitted, Method, Tensors, Training
from evenface.model.arrays import Floats


def fit(training: Training) -> Fitted:
    from evenface.mitigate.adversarial_tuning import tune  # JAX is needed to train, never to apply

    return tune(training)


def project(tensors: Tensors, x: Floats) -> Floats:
    """M: a linear map, and beside it one hidden layer for what a linear map cannot remove."""
    hidden = np.maximum(x @ tensors["hidden"] + tensors["hidden_bias"], 0)
    mapped: Floats = x @ tensors["linear"] + hidden @ tensors["output"] + tensors["bias"]
    return mapped


METHOD = Method(
    fit,
    shapes={
        "linear": ("d", "out"),
        "bias": ("out",),
        "hidden": ("d", "units"),
        "hidden_bias": ("units",),
        "output": ("units", "out"),
    },
    holds="the mapping's weights, without the identity and group heads that trained it",
    map=project,
)
