"""The photos of an InsightFace `.bin` pack, with its list of pairs."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evenface.model.arrays import Bools, Ints
from evenface.model.estimates import Finding
from evenface.photos.layouts import Listing

_FOLDS = 10  # InsightFace's evaluation cuts the pairs into ten runs, in order


def list_pack(images: Sequence[bytes], same: Bools) -> Listing:
    """Pair k is images 2k and 2k + 1."""
    ids = [f"{i:06d}" for i in range(len(images))]
    faces = pl.DataFrame({"face": ids, "person": [f"linked{i:06d}" for i in _people(images, same)]})
    pairs = pl.DataFrame({"face1": ids[0::2], "face2": ids[1::2], "label": same.astype(int)})
    if len(same) >= _FOLDS:
        sizes = [len(run) for run in np.array_split(same, _FOLDS)]
        pairs = pairs.with_columns(fold=np.repeat(np.arange(1, _FOLDS + 1), sizes))
    message = (
        "A pack names no people: `person` only joins photos that are identical or paired as the same. One "
        "real person can be several, so audit with --pairs pairs.csv, never all pairs, and expect "
        "intervals that are somewhat too narrow."
    )
    return Listing(
        images, faces, "an InsightFace pack", (Finding("pack-people", "warning", message),), pairs=pairs
    )


def _people(images: Sequence[bytes], same: Bools) -> Ints:
    first: dict[bytes, int] = {}
    originals = np.array([first.setdefault(image, i) for i, image in enumerate(images)])
    genuine = originals.reshape(-1, 2)[same]
    links = coo_array((np.ones(len(genuine)), tuple(genuine.T)), shape=(len(images), len(images)))
    people: Ints = connected_components(links, directed=False)[1][originals]
    # Where the labels contradict each other, the pair's own label stands.
    contradicted = 2 * np.flatnonzero(~same & (people[0::2] == people[1::2])) + 1
    people[contradicted] = people.max() + 1 + np.arange(len(contradicted))
    return people
