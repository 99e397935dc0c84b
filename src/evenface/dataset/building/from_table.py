"""Reads a faces table that is already labelled, as the pool that a test set is drawn from."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from evenface.core.data import Faces, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.dataset.building.pool import IDENTITY_SOURCE, LABEL_SOURCE, ROW, Pool
from evenface.dataset.crops import Crops
from evenface.options.dataset import BuildOptions
from evenface.options.types import PathLike, Source, is_path
from evenface.photos.embedded import vectors_and_faces
from evenface.read import headers
from evenface.read.embeddings.faces import face_names, read_faces
from evenface.read.embeddings.vectors import read_embeddings
from evenface.read.nobody import named_people
from evenface.read.sources import File
from evenface.read.table import stream_of
from evenface.read.tables import InputTable, read_table

_UNSTATED = "the input table, whose maker was not stated"
_WITHOUT_FACE = ["no face", "unreadable", "too large"]  # the statuses of photos that `embed` could not use


def table_pool(options: BuildOptions) -> Pool:
    """Gives the table's faces that have a subgroup, with their embeddings and photos if those were given."""
    # The table is read twice, so it is opened once: it may be a pipe.
    source = File(options.source, options.encoding) if is_path(options.source) else options.source
    table = read_table(source, "faces", options.encoding)
    if person := table.find(*headers.PERSON):
        named_people(table, person)  # the reader's own refusal would suggest --where
    findings: list[Finding] = []
    faces, file = read_faces(source, options.group or _default_group(table), options.encoding, findings)
    assert faces.group is not None

    frame = _with_sources(_columns(table, faces, faces.group), options.labelled_by)
    frame = frame.with_columns(pl.Series(ROW, np.arange(len(frame))))
    attributes = tuple(table.find(name) or name for name in faces.attributes)
    pool = Pool(frame, attributes, faces.group.names, (file,), tuple(findings))
    if status := table.find("status"):
        pool = pool.without("no face was found", pl.col(status).is_in(_WITHOUT_FACE))
    pool = pool.without("the face has no subgroup", pl.col("group").is_null())
    pool = pool.without("the person is in several subgroups", pl.col("group").n_unique().over("person") > 1)

    if options.photos is not None:
        pool = _with_photos(pool, options.photos)
    if options.embeddings is not None:
        pool = _with_embeddings(pool, options.embeddings, table, options.encoding)
    return pool


def _default_group(table: InputTable) -> list[str]:
    """Chooses the columns to balance by, where --group names none."""
    if name := table.find("group", "a"):  # BFW calls it `a`
        return [name]
    if table.find("ethnicity") and table.find("gender"):
        return ["ethnicity", "gender"]
    raise table.lacks("column 'group'", "Give --group the attributes to balance.")


def _columns(table: InputTable, faces: Faces, group: Labels) -> pl.DataFrame:
    """Gives the columns that we read, then the table's others. Its folds go, since the set gets its own."""
    read = {"face": face_names(table), "person": _as_text(faces.person), "group": _as_text(group)}
    for name, labels in faces.attributes.items():
        if headers.key(name) != "group":
            read[table.find(name) or name] = _as_text(labels)
    if faces.ita is not None:
        read["ita"] = pl.Series(faces.ita).fill_nan(None)
    replaced = {table.find(*headers.PERSON), *(table.find(name) for name in (*read, "fold", ROW))}
    others = [name for name in table.frame.columns if name not in replaced and not headers.is_unnamed(name)]
    return pl.DataFrame(read).hstack(table.frame.select(others).get_columns())


def _as_text(labels: Labels) -> pl.Series:
    """Spells labels out. The code of a missing one is -1, which picks the None at the end."""
    return pl.Series([*labels.names, None], dtype=pl.String).gather(labels.codes)


def _with_sources(faces: pl.DataFrame, labelled_by: str | None) -> pl.DataFrame:
    """Fills in who made each label. --labelled-by prevails over what the table says of its subgroups."""

    def stated(column: str) -> pl.Expr:
        return pl.col(column) if column in faces.columns else pl.lit(None)

    return faces.with_columns(
        pl.coalesce(pl.lit(labelled_by), stated(LABEL_SOURCE), pl.lit(_UNSTATED)).alias(LABEL_SOURCE),
        pl.coalesce(stated(IDENTITY_SOURCE), pl.lit(_UNSTATED)).alias(IDENTITY_SOURCE),
    )


def _with_photos(pool: Pool, folder: PathLike) -> Pool:
    """Lets the pool crop its faces from the photos in this folder."""

    def crops_of(faces: pl.DataFrame) -> Iterable[bytes]:
        return (jpeg for _, jpeg in Crops.of(folder, faces).jpegs(range(len(faces))))

    return replace(pool, crops_of=crops_of)


def _with_embeddings(pool: Pool, source: Source, faces: InputTable, encoding: str | None) -> Pool:
    """Reads an embedding for each row of the table, and leaves out the faces whose embedding is NaN."""
    vectors, _ = vectors_and_faces(source, faces.frame)
    embeddings, file = read_embeddings(vectors, encoding, stream_of(faces.frame, faces.rows, faces.origin))
    (table,) = pool.files
    if file.rows != table.rows:
        problem = f"it has {file.rows:,} embeddings, but the faces table has {table.rows:,} rows"
        raise InputError(problem, "Give one for each row, in the same order.", file=file.name)
    pool = pool.without("the embedding is NaN", pl.col(ROW).is_in(np.flatnonzero(~embeddings.found())))
    return replace(
        pool, files=(table, file), vectors_of=lambda faces: embeddings.vectors[faces[ROW].to_numpy()]
    )
