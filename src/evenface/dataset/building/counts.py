"""The figures of a datasheet, counted from the tables that are written."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from evenface.core.estimates import Finding
from evenface.dataset.building.balance import FOLDS, Quota
from evenface.dataset.building.pool import IDENTITY_SOURCE, LABEL_SOURCE, MODEL_LABELLED
from evenface.dataset.results import LabelSource, SubgroupCounts


def subgroup_counts(
    faces: pl.DataFrame, pairs: pl.DataFrame, eligible: dict[str, int], folds: int
) -> dict[str, SubgroupCounts]:
    same, genuine = pl.col("a1") == pl.col("a2"), pl.col("label") == 1
    kinds = pairs.group_by("a1").agg(
        genuine=genuine.sum(), within=(same & ~genuine).sum(), across=(~same).sum()
    )
    by_group = {name: counts for name, *counts in kinds.rows()}
    result = {}
    for (name,), members in faces.group_by("group", maintain_order=True):
        people = members.unique("person")
        result[name] = SubgroupCounts(
            eligible_people=eligible[name],
            people=len(people),
            faces=len(members),
            people_by_fold=tuple(np.bincount(people["fold"].to_numpy() - 1, minlength=folds).tolist()),
            genuine_pairs=by_group[name][0],
            impostor_pairs_within=by_group[name][1],
            impostor_pairs_across=by_group[name][2],
            ita=_five_numbers(members["ita"]) if "ita" in members.columns else None,
        )
    return result


def _five_numbers(angles: pl.Series) -> tuple[float, ...] | None:
    measured = angles.drop_nulls().drop_nans().to_numpy()
    return tuple(np.quantile(measured, [0, 0.25, 0.5, 0.75, 1]).tolist()) if len(measured) else None


def label_sources(faces: pl.DataFrame) -> tuple[LabelSource, ...]:
    return tuple(
        LabelSource(label, source, count)
        for label, column in (("subgroup", LABEL_SOURCE), ("identity", IDENTITY_SOURCE))
        for source, count in faces.group_by(column).len().sort(column).rows()
    )


def cautions(faces: pl.DataFrame, pairs: pl.DataFrame, quota: Quota) -> Iterator[Finding]:
    guessed = pl.any_horizontal(pl.col(LABEL_SOURCE, IDENTITY_SOURCE).str.contains(MODEL_LABELLED))
    if count := len(faces.filter(guessed)):
        message = f"{count:,} faces are model-labelled. Say so beside any figure from this set."
        yield Finding("model-labelled", "warning", message)
    if quota.folds < FOLDS and quota.people < 2 * FOLDS:
        message = f"Folds: {quota.folds}, not {FOLDS}, so that each holds two people of every subgroup."
        yield Finding("fewer-folds", "info", message)
    genuine = int(pairs["label"].sum())
    if len(pairs) - genuine < 0.9 * quota.impostor_ratio * genuine:
        message = (
            f"Folds this small gave {(len(pairs) - genuine) / genuine:.2f} impostors for each genuine pair."
        )
        yield Finding("few-impostors", "info", message)
