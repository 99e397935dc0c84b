"""Eqs. 3–7 in JAX: an identity head and a group head on M, with the group's gradient reversed."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from evenface.mitigate.method import Tensors, Training
from evenface.mitigate.vectors import principal_axes, sums_by, unit

Weights = dict[str, dict[str, Any]]

BATCH = 200
RATE = 0.003
_MOMENTUM, _DECAY = 0.9, 5e-4
_UNITS = 128
_SCALE = 16.0  # of the identity head's cosines
_HEAD_SPEED = 10.0  # an adversary that lags is only dodged


@jax.custom_vjp
def reverse_gradient(features: jax.Array, strength: jax.Array) -> jax.Array:
    """The identity going forward; going back, the gradient times −λ."""
    return features


reverse_gradient.defvjp(
    lambda features, strength: (features, strength),
    lambda strength, gradient: (-strength * gradient, jnp.zeros_like(strength)),
)


def _unit(x: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt((x * x).sum(axis=1, keepdims=True) + 1e-12)


def features(mapping: dict[str, Any], x: jax.Array) -> jax.Array:
    hidden = jax.nn.relu(x @ mapping["hidden"] + mapping["hidden_bias"])
    return _unit(x @ mapping["linear"] + hidden @ mapping["output"] + mapping["bias"])


def identity_loss(head: dict[str, Any], f: jax.Array, person: jax.Array) -> jax.Array:
    """Eq. 3, on scaled cosines."""
    logits = _SCALE * f @ _unit(head["centres"]).T
    return jnp.mean(optax.softmax_cross_entropy_with_integer_labels(logits, person))


def group_loss(head: dict[str, Any], f: jax.Array, group: jax.Array) -> jax.Array:
    """Eq. 4."""
    hidden = jax.nn.relu(f @ head["hidden"] * np.sqrt(_HEAD_SPEED) * 4 + head["hidden_bias"])
    logits = hidden @ head["output"] * np.sqrt(_HEAD_SPEED) + head["bias"]
    return jnp.mean(optax.softmax_cross_entropy_with_integer_labels(logits, group))


def total_loss(
    weights: Weights, x: jax.Array, person: jax.Array, group: jax.Array, strength: jax.Array
) -> jax.Array:
    """Each head descends its own loss (Eqs. 5, 6), and M descends L_ID − λ·L_ATT (Eq. 7)."""
    f = features(weights["mapping"], x)
    reversed_f = reverse_gradient(f, strength)
    return identity_loss(weights["identity"], f, person) + group_loss(weights["group"], reversed_f, group)


_SGD = optax.chain(optax.add_decayed_weights(_DECAY), optax.trace(_MOMENTUM))


@jax.jit
def _descend(state: Any, data: Any, batches: jax.Array, strength: jax.Array, rate: jax.Array) -> Any:
    def step(state: Any, rows: jax.Array) -> tuple[Any, None]:
        weights, momentum = state
        gradient = jax.grad(total_loss)(weights, data[0][rows], data[1][rows], data[2][rows], strength)
        direction, momentum = _SGD.update(gradient, momentum, weights)
        return (jax.tree.map(lambda w, d: w - rate * d, weights, direction), momentum), None

    return jax.lax.scan(step, state, batches)[0]


def initial_weights(training: Training) -> Weights:
    """M starts as PCA and the identity head at the people's centroids, so that verification survives."""
    rng = np.random.default_rng(training.seed)
    x = training.vectors
    d, out = x.shape[1], x.shape[1] // 2
    mean = x.mean(axis=0)
    axes = principal_axes(np.cov(x.T))[1][:, :out]
    linear = np.pad(axes, ((0, 0), (0, out - axes.shape[1])))
    weights = {
        "mapping": {
            "linear": linear,
            "bias": -mean @ linear,
            "hidden": rng.normal(0, 0.3, (d, _UNITS)),
            "hidden_bias": np.zeros(_UNITS),
            "output": np.zeros((_UNITS, out)),
        },
        "identity": {"centres": unit(sums_by(training.person, unit((x - mean) @ linear)))},
        "group": {
            "hidden": rng.normal(0, 0.1, (out, _UNITS)),
            "hidden_bias": np.zeros(_UNITS),
            "output": np.zeros((_UNITS, training.groups)),
            "bias": np.zeros(training.groups),
        },
    }
    narrow: Weights = jax.tree.map(lambda w: np.asarray(w, np.float32), weights)
    return narrow


def train(training: Training, start: Weights, strength: float, stages: int, steps: int) -> Iterator[Tensors]:
    """M after each stage of `steps` batches. The rate drops tenfold after 60% and 80% of the stages."""
    rng = np.random.default_rng(training.seed)
    chance = 1 / np.bincount(training.group)[training.group]  # the paper's groups are equal in size
    data = jax.device_put((training.vectors, training.person, training.group))
    state = (start, _SGD.init(start))
    for stage in range(stages):
        rate = RATE * 0.1 ** ((stage >= 0.6 * stages) + (stage >= 0.8 * stages))
        batches = rng.choice(len(chance), (steps, BATCH), p=chance / chance.sum())
        state = _descend(state, data, batches, np.float32(strength), np.float32(rate))
        yield {name: np.asarray(value) for name, value in state[0]["mapping"].items()}
