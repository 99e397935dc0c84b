"""Trains a small classifier with JAX, and applies it with NumPy alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenface.core.arrays import Floats, Ints

BATCH = 128  # faces
_PAPER_LEARNING_RATE = 1e-3
_STEPS_AT_ONCE = 25  # whose batches are handed to the compiled loop together
# Networks are trained side by side, each on one core.
_COMPILER = {"xla_cpu_multi_thread_eigen": False, "xla_cpu_prefer_vector_width": 512}
_drawing = Lock()  # so that folds which start together do not each make the draws that they share


@dataclass(frozen=True, eq=False)
class Network:
    """Holds float32 (weight, bias) pairs, with a ReLU after each but the last."""

    layers: tuple[tuple[Floats, Floats], ...]

    def logits(self, x: Floats) -> Floats:
        for weight, bias in self.layers[:-1]:
            x = np.maximum(x @ weight + bias, 0)
        weight, bias = self.layers[-1]
        return x @ weight + bias


def train_network(
    x: Floats,
    y: Ints,
    classes: int,
    *,
    hidden: Sequence[int],
    steps: int,
    seed: int,
    dropout: float = 0.0,
    learning_rate: float = _PAPER_LEARNING_RATE,
) -> Network:
    """Minimises cross-entropy with Adam, on batches in which every class present is equally likely.

    The columns of `x` should have about unit variance. Only a few batches reach the compiled loop, so
    data sets of any length share one compilation.
    """
    import jax

    x, y = np.asarray(x, np.float32), np.asarray(y, np.int32)
    with _drawing:
        draws = _draws(seed, steps, (x.shape[1], *hidden, classes), dropout)
    chance = 1 / np.bincount(y)[y]
    ends = np.cumsum(chance / chance.sum())
    batches = np.searchsorted(ends / ends[-1], draws.uniform, "right")

    start, run = _compiled(learning_rate, dropout)
    layers: Any = jax.tree.map(np.copy, draws.layers)
    state = start(layers)
    for first in range(0, steps, _STEPS_AT_ONCE):
        # The last part is padded to the same shape, and the loop stops before the padding.
        part = np.minimum(first + np.arange(_STEPS_AT_ONCE), steps - 1)
        kept = [
            np.unpackbits(bits[part], axis=-1, count=width)
            for bits, width in zip(draws.kept, hidden, strict=True)
        ]
        rows = batches[part]
        layers, state = run(layers, state, x[rows], y[rows], kept, min(steps - first, _STEPS_AT_ONCE))
        layers[0][0].block_until_ready()  # or all the batches would wait in memory
    return Network(tuple((np.array(weight), np.array(bias)) for weight, bias in jax.device_get(layers)))


def _glorot(rng: np.random.Generator, inputs: int, outputs: int) -> tuple[Floats, Floats]:
    """Draws a layer's first weights, by Glorot and Bengio's uniform rule."""
    limit = np.sqrt(6 / (inputs + outputs))
    return rng.uniform(-limit, limit, (inputs, outputs)).astype(np.float32), np.zeros(outputs, np.float32)


class _Draws(NamedTuple):
    """Holds the numbers that pick each batch, the first weights, and each layer's dropout masks as bits."""

    uniform: Floats
    layers: list[tuple[Floats, Floats]]
    kept: list[NDArray[np.uint8]]


@lru_cache(8)
def _draws(seed: int, steps: int, widths: tuple[int, ...], dropout: float) -> _Draws:
    """Draws all that is random in one training. NumPy does it, so it is the same on every device.

    The draws do not depend on the data, so the folds share them.
    """
    rng = np.random.default_rng(seed)
    uniform = rng.random((steps, BATCH))
    layers = [_glorot(rng, *shape) for shape in pairwise(widths)]
    kept = [
        [np.packbits(rng.random((BATCH, width), np.float32) >= dropout, axis=1) for width in widths[1:-1]]
        for _ in range(steps)
    ]
    return _Draws(uniform, layers, [np.stack(masks) for masks in zip(*kept, strict=True)])


@cache
def _compiled(learning_rate: float, dropout: float) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Compiles two functions: one makes the optimiser's first state, and one takes a few steps."""
    import jax
    import optax

    optimiser = optax.adam(learning_rate)

    def loss(layers: Any, x: Any, y: Any, kept: Any) -> Any:
        for (weight, bias), mask in zip(layers[:-1], kept, strict=True):
            x = jax.nn.relu(x @ weight + bias) * (mask / (1 - dropout))
        weight, bias = layers[-1]
        return optax.softmax_cross_entropy_with_integer_labels(x @ weight + bias, y).mean()

    def run(layers: Any, state: Any, x: Any, y: Any, kept: Any, steps: Any) -> Any:
        def step(at: Any, carried: Any) -> Any:
            layers, state = carried
            gradients = jax.grad(loss)(layers, x[at], y[at], [masks[at] for masks in kept])
            updates, state = optimiser.update(gradients, state, layers)
            return optax.apply_updates(layers, updates), state

        return jax.lax.fori_loop(0, steps, step, (layers, state))

    return jax.jit(optimiser.init), jax.jit(run, donate_argnums=(0, 1), compiler_options=_COMPILER)
