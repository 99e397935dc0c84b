"""Pools embeddings into IJB's templates: the mean within a medium, summed over media, and normalised."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from evenface.core.arrays import Floats, Ints
from evenface.core.data import Embeddings, Faces, Labels
from evenface.core.estimates import Finding
from evenface.core.provenance import InputFile
from evenface.core.vectors import unit
from evenface.findings.reading import faces_in_no_template
from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.codes import cross, in_several, labels_of, look_up
from evenface.read.embeddings.linked import people_from_pairs
from evenface.read.names import best_fit, face_column
from evenface.read.nobody import without_nulls
from evenface.read.pairs.lists import PairFile
from evenface.read.pairs.matching import names_of, only_fits
from evenface.read.paths import find_by_path
from evenface.read.tables import InputTable, open_table, tidied, whole
from evenface.read.values import shown

_CHUNK_VALUES = 2**22


def pool_templates(
    options: InputOptions,
    faces: Faces | None,
    systems: Sequence[Embeddings],
    carried: Sequence[InputTable | None],
    lists: Sequence[PairFile],
    findings: list[Finding],
) -> tuple[Faces, tuple[Embeddings, ...], InputFile]:
    """Gives one face and one vector for each template, named by its id.

    `carried` has the columns that may name each system's vectors.
    """
    table, (image, template, medium) = _read_list(options.templates, options.encoding)
    medium, pooled = cross(template, medium), []
    for system, own in zip(systems, carried, strict=True):
        rows = _embedding_rows(table, image, _vector_names(image, faces, own), system)
        pooled.append(replace(system, vectors=_pool(system, rows, template, medium)))
    ids = Labels(np.arange(len(template.names), dtype=np.int32), template.names)
    if faces is None:
        owners = Faces(person=people_from_pairs(ids, lists, findings, templates=True), face=ids)
    else:
        owners = replace(_owners(table, faces.take(rows), template), face=ids, status=None, ita=None)
        if unused := len(faces) - len(np.unique(rows)):
            findings.append(faces_in_no_template(faces=unused, total=len(faces)))
    table.origin.note("templates", count=len(template.names))
    return owners, tuple(pooled), table.origin.record("templates", len(table))


def _read_list(source: Source, encoding: str | None) -> tuple[InputTable, list[Labels]]:
    """Reads the list, and each line's image, template and medium."""
    stream = open_table(source, "templates", encoding, ragged=True)
    table = tidied(whole(stream))
    columns: Sequence[str | None] = [column.name for column in table.frame if column.count()]
    if stream.headed:
        roles = (headers.FACE, ("template", "templateid"), ("media", "medium", "mediaid", "sightingid"))
        columns = [table.find(*names) for names in roles]
    if len(columns) != 3 or None in columns:
        raise table.lacks("'image template media'", "Give these three fields on each line.")
    read = [without_nulls(labels_of(table.frame[name])) for name in columns if name]
    for name, labels in zip(columns, read, strict=True):
        if labels.codes.min() < 0:
            raise table.error(
                int(labels.codes.argmin()),
                name,
                "the field is missing, or a null",
                "Complete the line.",
                code="blank-cell",
            )
    return table, read


def _vector_names(image: Labels, faces: Faces | None, carried: InputTable | None) -> list[str] | None:
    """Names a system's vectors: as the faces table does, or else by their own column that has the images."""
    if faces is not None and faces.face is not None:
        return names_of(faces.face)
    if carried is None:
        return None
    column = best_fit(pl.Series(image.names), carried)[1]
    if column is None and (face := face_column(carried)):
        column = carried.frame[face]
    return None if column is None else column.fill_null("").to_list()


def _embedding_rows(table: InputTable, image: Labels, names: list[str] | None, system: Embeddings) -> Ints:
    """Finds each line's embedding: by name if they have names, else in order, as InsightFace does."""
    listed = names_of(image)
    if names is None or names == listed:
        if len(system.vectors) != len(table):
            raise table.origin.error(
                f"it has {len(table):,} lines, but {system.name} has {len(system.vectors):,} embeddings",
                "Give one line an embedding, in order; or give the faces table a column 'face'.",
                code="row-count",
            )
        return np.arange(len(table))
    rows = look_up(only_fits(map(find_by_path(names), image.names)), image.codes)
    if rows.min() < 0:
        problem = f"{shown(listed[rows.argmin()])} names no embedding, or several"
        raise table.error(
            int(rows.argmin()), None, problem, "Name the images alike in both.", code="unknown-face"
        )
    return rows


def _pool(system: Embeddings, rows: Ints, template: Labels, medium: Labels) -> Floats:
    """Pools one system's vectors. Faces that were not found are left out, and a template of none is NaN."""
    found = system.found()[rows]
    media = medium.codes[found]
    weights = sparse.csc_array(
        (1 / np.bincount(media)[media], (template.codes[found], rows[found])),
        shape=(len(template.names), len(system.vectors)),
    )
    total = np.zeros((len(template.names), system.vectors.shape[1]))
    step = max(1, _CHUNK_VALUES // total.shape[1])
    for start in range(0, len(system.vectors), step):
        some = weights[:, start : start + step].tocsr()
        touched = np.flatnonzero(np.diff(some.indptr))
        total[touched] += some[touched] @ np.nan_to_num(
            system.vectors[start : start + step].astype(np.float64)
        )
    total[~total.any(axis=1)] = np.nan
    return unit(total)


def _owners(table: InputTable, members: Faces, template: Labels) -> Faces:
    """Lets each template's first face that has a group stand for it, once all of its faces agree."""
    shared = {
        "people": members.person,
        "folds": members.fold,
        "groups": members.group,
        "strata": members.stratum,
        "roles": Labels(members.roles.probe.astype(np.int32), ()) if members.roles else None,
    }
    for what, labels in shared.items():
        if labels is not None and len(mixed := in_several(template, labels.codes)):
            problem = f"template {shown(template.names[mixed[0]])} holds faces of different {what}"
            index = int(np.argmax(template.codes == mixed[0]))
            raise table.error(
                index, None, problem, "Correct this list or the faces table.", code="mixed-template", of=what
            )
    ungrouped = np.zeros(len(members), bool) if members.group is None else members.group.codes < 0
    order = np.lexsort((ungrouped, template.codes))
    return members.take(order[np.unique(template.codes[order], return_index=True)[1]])
