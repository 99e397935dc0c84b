"""Reads what `embed` made, from its result or its folder: the vectors, the faces and the encoder."""

import os
from pathlib import Path

import msgspec
import polars as pl

from evenface.core.data import Embeddings
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.provenance import Component, InputFile
from evenface.options.types import Source, is_path
from evenface.photos.catalogue import AURAFACE, SFACE
from evenface.photos.embed import EmbedResult
from evenface.photos.result import ModelFile
from evenface.read.embeddings.vectors import read_embeddings
from evenface.read.names import with_faces_index
from evenface.read.tables import InputTable, open_table, tidied, whole

_SHORT_NAMES = {SFACE.file: "sface", AURAFACE.file: "arcface"}


def embedded_folder(source: Source) -> Path | None:
    """Gives the folder that `embed` wrote, if `source` is that folder or its embeddings.npy."""
    if not is_path(source):
        return None
    folder = Path(source).parent if Path(source).name == "embeddings.npy" else Path(source)
    return folder if os.path.isfile(folder / "embed.json") else None  # noqa: PTH113 (never raises)


def vectors_and_faces(source: Source, faces: Source | None) -> tuple[Source, Source | None]:
    """Splits what `embed` made into its vectors and its faces table. Any other source stays as it is."""
    if isinstance(source, EmbedResult):
        if faces is None:
            return source.vectors, source.faces
        return source.faces.select("face", embedding=pl.Series(source.vectors)), faces
    if folder := embedded_folder(source):
        return folder / "embeddings.npy", folder / "faces.csv" if faces is None else faces
    return source, faces


def read_with_table(
    vectors: Source, faces: Source, encoding: str | None
) -> tuple[Embeddings, InputFile, InputTable]:
    """Reads embeddings in the order of their faces table, the record of their file, and that table."""
    stream = open_table(with_faces_index(faces), "faces", encoding)
    embeddings, file = read_embeddings(vectors, encoding, stream)
    table = tidied(whole(stream))
    if len(table) != file.rows:
        problem = f"it has {len(table):,} rows, but there are {file.rows:,} faces"
        raise table.origin.error(problem, "Give one row for each, in the same order.")
    return embeddings, file, table


class EmbedRecord(msgspec.Struct):
    """The keys of embed.json that say what made the vectors. They can be used without the others."""

    encoder: str
    models: tuple[ModelFile, ...]
    detector: str | None = None
    findings: tuple[Finding, ...] = ()


def record_of(source: Source) -> EmbedResult | EmbedRecord | None:
    """Gives what `embed` recorded of these embeddings, or None if it did not make them."""
    if isinstance(source, EmbedResult):
        return source
    folder = embedded_folder(source)
    if folder is None:
        return None
    try:
        return msgspec.json.decode((folder / "embed.json").read_bytes(), type=EmbedRecord)
    except (OSError, ValueError, RecursionError) as error:
        remedy = "Run `evenface embed` again."
        raise InputError(f"could not be read ({error})", remedy, file=folder / "embed.json") from error


def encoder_of(source: Source) -> Component | None:
    """Names the encoder that made these embeddings, or gives None if `embed` did not make them."""
    record = record_of(source)
    if record is None:
        return None
    file = next((model.name for model in record.models if model.role == "encoder"), "encoder")
    return Component(_SHORT_NAMES.get(file, file), record.encoder)
