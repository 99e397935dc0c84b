import numpy as np
import pytest

from evenface.core.sorting import ascending

RNG = np.random.default_rng(0)
ODD = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 5e-324, -1e308]


@pytest.mark.parametrize(
    "values",
    [
        RNG.permutation(np.append(RNG.standard_normal(9000), ODD * 9)),
        RNG.standard_normal(9000).round(1).astype(np.float32),
        1 + 1e-12 * RNG.standard_normal(9000),
        RNG.integers(2**62, size=9000),
        RNG.integers(2**16 + 1, size=9000).astype(np.int32),
        np.zeros(9000, np.int16),
        np.zeros(0),
    ],
    ids=["odd floats", "ties", "close", "large", "17 bits", "zeros", "empty"],
)
def test_it_is_numpys_stable_argsort(values):
    assert np.array_equal(ascending(values), np.argsort(values, kind="stable"))
