"""Counts a set's figures and findings from the very tables that are written."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from evenface.core.estimates import Finding
from evenface.dataset.building.balance import LEAST_IN_FOLD, USUAL_FOLDS, fold_count
from evenface.dataset.building.pairs import impostors_per_subgroup
from evenface.dataset.building.pool import IDENTITY_SOURCE, LABEL_SOURCE, MODEL_LABELLED
from evenface.dataset.results import LabelSource, SubgroupCounts
from evenface.findings import dataset as found
from evenface.options.dataset import BuildOptions


def subgroup_counts(
    faces: pl.DataFrame, pairs: pl.DataFrame, eligible: Mapping[str, int], folds: int
) -> dict[str, SubgroupCounts]:
    """Counts each subgroup's people, faces and pairs."""
    within, genuine = pl.col("a1") == pl.col("a2"), pl.col("label") == 1
    by_kind = pairs.group_by("a1").agg(
        genuine=genuine.sum(), within=(within & ~genuine).sum(), across=(~within).sum()
    )
    pairs_of = {row["a1"]: row for row in by_kind.iter_rows(named=True)}
    counts = {}
    for (name,), members in faces.group_by("group", maintain_order=True):
        people = members.unique("person")
        counts[name] = SubgroupCounts(
            eligible_people=eligible[name],
            people=len(people),
            faces=len(members),
            people_by_fold=tuple(np.bincount(people["fold"].to_numpy() - 1, minlength=folds).tolist()),
            genuine_pairs=pairs_of[name]["genuine"],
            impostor_pairs_within=pairs_of[name]["within"],
            impostor_pairs_across=pairs_of[name]["across"],
            ita=_five_number_summary(members["ita"]) if "ita" in members.columns else None,
        )
    return counts


def _five_number_summary(values: pl.Series) -> tuple[float, ...] | None:
    """Gives the least, the quartiles and the greatest of the values, or None if none was measured."""
    measured = values.drop_nulls().drop_nans().to_numpy()
    return tuple(np.quantile(measured, [0, 0.25, 0.5, 0.75, 1]).tolist()) if len(measured) else None


def label_sources(faces: pl.DataFrame) -> tuple[LabelSource, ...]:
    """Counts the faces by who or what gave them their subgroup, and then their person."""
    return tuple(
        LabelSource(label, source, count)
        for label, column in (("subgroup", LABEL_SOURCE), ("identity", IDENTITY_SOURCE))
        for source, count in faces.group_by(column).len().sort(column).rows()
    )


def findings_about(faces: pl.DataFrame, pairs: pl.DataFrame, options: BuildOptions) -> Iterator[Finding]:
    """Says where the set rests on a model's labels, or is too small for the usual design."""
    marked = pl.any_horizontal(pl.col(LABEL_SOURCE, IDENTITY_SOURCE).str.contains(MODEL_LABELLED))
    if model_labelled := len(faces.filter(marked)):
        yield found.model_labelled_faces(faces=model_labelled)
    if options.people_per_group < LEAST_IN_FOLD * USUAL_FOLDS:
        yield found.set_has_fewer_folds(folds=fold_count(options), usual=USUAL_FOLDS)
    genuine = int(pairs["label"].sum())
    impostors = len(pairs) - genuine
    if impostors < impostors_per_subgroup(options) * faces["group"].n_unique():
        yield found.set_has_few_impostor_pairs(ratio=impostors / genuine, wanted=options.impostor_ratio)
