"""Coding by hash gives each cell its own name, also where hashes collide."""

import numpy as np
import polars as pl
import pytest

from evenface.read import codes


@pytest.mark.parametrize("slots", [1, 64, 2**18])
def test_paths_keep_their_names(slots, monkeypatch):
    monkeypatch.setattr(codes, "_SLOTS", slots)
    names = [None, "", *(f"a/long/folder/{number}.jpg" for number in range(50))]
    cells = np.random.default_rng(0).choice(np.array(names), (400, 2)).tolist()
    coder = codes.PathCoder(["a", "b"])
    for batch in pl.DataFrame(cells, dict.fromkeys("ab", pl.String), orient="row").iter_slices(7):
        coder.add(batch)
    labels = coder.finish()
    read = np.array([*labels.names, None])[labels.codes].tolist()
    assert read == [[cell or None for cell in row] for row in cells]
