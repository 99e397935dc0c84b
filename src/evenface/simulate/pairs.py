"""A table of scored pairs, as a user who holds no embeddings would bring."""

import numpy as np
import polars as pl

from evenface.simulate.population import Population


def pair_table(population: Population, seed: int = 0) -> pl.DataFrame:
    """Distinct pairs inside each fold. For each face, about: one genuine, two impostors of its own
    group, and one of any group.
    """
    rng, faces = np.random.default_rng(seed), population.faces
    drawn = []
    for shared in (["person"], ["fold", "group"], ["fold", "group"], ["fold"]):
        for rows in faces.with_row_index().group_by(shared, maintain_order=True).agg("index")["index"]:
            ring = rng.permutation(rows.to_numpy())
            drawn.append(np.sort([ring, np.roll(ring, 1)], axis=0).T)
    pairs = np.unique(np.concatenate(drawn), axis=0)
    first, second = pairs[pairs[:, 0] != pairs[:, 1]].T

    vectors = population.vectors.astype(np.float64)
    sides = {
        f"{column}{side}": faces[column].gather(rows)
        for column in ("person", "group", "face")
        for side, rows in ((1, first), (2, second))
    }
    return pl.DataFrame(
        {
            "score": np.einsum("ij,ij->i", vectors[first], vectors[second]).round(6),
            "label": (sides["person1"] == sides["person2"]).cast(pl.Int8),
            **sides,
            "fold": faces["fold"].gather(first),
        }
    )
