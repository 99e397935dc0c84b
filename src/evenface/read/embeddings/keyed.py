"""Makes a table of vectors that are stored under their faces' names, where no faces table is given."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from evenface.core.errors import InputError
from evenface.options.inputs import InputOptions
from evenface.options.types import Source, is_path
from evenface.read.embeddings.shards import shards
from evenface.read.embeddings.vectors import columns_by_name, open_vectors
from evenface.read.formats.arrays import are_faces, vectors_by_name
from evenface.read.names import face_column
from evenface.read.refusals import no_faces_table
from evenface.read.sources import File, as_file
from evenface.read.table import stream_of
from evenface.read.tables import container


def keyed_as_table(source: Source, options: InputOptions) -> Source:
    """Gives a table of `face` and `embedding`, or the source itself if it is not stored by name.

    Anything but a folder could also be named columns of scores, so it takes --person-from and no --map.
    """
    if not _has_shards(source):
        if options.person_from is None or options.map or options.score:
            return source
        source = as_file(source, options.encoding)
        if not _is_keyed(source):
            return source
    stored = open_vectors(source, options)
    if not (names := stored.names):
        raise no_faces_table()
    face = face_column(names) or names.frame.columns[0]
    if face == "person":  # the names of shards
        raise no_faces_table()
    frame = names.frame.rename({face: "face"}).with_columns(
        embedding=pl.Series(np.array(stored.vectors, np.result_type(stored.vectors.dtype, np.float32)))
    )
    return stream_of(frame, names.rows, stored.origin)


def _has_shards(source: Source) -> bool:
    with suppress(InputError):  # opening it as a table says what it is instead
        return is_path(source) and source != "-" and bool(shards(Path(source)))
    return False


def _is_keyed(source: Source) -> bool:
    if isinstance(source, File):
        return vectors_by_name(source, container(source)) is not None
    if hasattr(source, "iloc"):
        columns = list(map(str, getattr(source, "columns", ())))
        return source.index.inferred_type == "string" and (not columns or are_faces(columns))
    return columns_by_name(source) is not None
