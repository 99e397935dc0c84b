"""Integer products as processors make them, and a way to force each screen."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from evenface.scoring.all_pairs import integers, screens


def exact(rows, columns, scales):
    return ((rows.astype(int) - 128) @ columns.astype(int)).astype(np.float32) * scales


def saturating(rows, columns, scales):
    """As x86 without VNNI: unsigned times signed, and each two neighbours added in 16 bits."""
    terms = np.pad(rows.astype(int)[:, None] * columns.T, ((0, 0), (0, 0), (0, len(columns) % 2)))
    sums = np.clip(terms[..., ::2] + terms[..., 1::2], -(2**15), 2**15 - 1).sum(axis=2)
    return (sums - 128 * columns.sum(axis=0, dtype=int)).astype(np.float32) * scales


KERNELS = {
    "leading": lambda terms: None,
    "integers": integers.kernel,
    "no VNNI": lambda terms: integers.tried(saturating, terms),
}


@contextmanager
def forced(screen):
    """For every job, however small and whatever it would let through."""
    with (
        patch.multiple(screens, FEWEST_FACES=0, FEWEST_PAIRS=0, _prepared={}),
        patch.object(integers, "kernel", KERNELS[screen]),
        patch.object(screens.Screens, "costs", lambda *_: (2, 1, 0)),
    ):
        yield
        assert screens._prepared
