"""Explains a failure to read embeddings and their faces table that were given in the wrong places."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from evenface.core.errors import InputError
from evenface.core.paths import spelled
from evenface.options.inputs import InputOptions
from evenface.options.types import Source, is_path

_WIDEST_TABLE = 5  # columns of scored pairs with no header, as bob writes them
# The errors that reading vectors as a table, or a table as vectors, ends in.
_SYMPTOMS = ("no-faces", "no-header", "no-column", "no-score-column")


def misplaced_faces(error: InputError, inputs: Sequence[Source], options: InputOptions) -> InputError | None:
    """Gives the error that names the mistake, if the faces table is an INPUT."""
    tables = [each for each in inputs if not _is_vectors(each)]
    if error.code not in _SYMPTOMS or len(tables) != 1 or options.format == "matrix":
        return None
    vectors = [each for each in inputs if _is_vectors(each)]
    table = _called(tables[0], "a table")
    if options.faces is None and vectors:
        first = vectors[0]
        problem = f"embeddings ({_called(first, 'an array')}) and {table} were both given as inputs"
    elif _is_vectors(options.faces) and not vectors:
        first = options.faces
        problem = (
            f"embeddings ({_called(first, 'an array')}) were given as the faces, and {table} as the input"
        )
    else:
        return None
    if is_path(first) and is_path(tables[0]):
        remedy = f"Write {_called(first, '')} --faces {table}, or in Python (embeddings, faces=table)."
    else:
        remedy = "Give the embeddings first, and name the table: (embeddings, faces=table)."
    return InputError(problem, remedy, code="misplaced-faces")


def _is_vectors(source: Source) -> bool:
    """Tells a matrix of many columns, in memory or in a .npy file, from anything else."""
    if is_path(source) and Path(source).suffix.lower() == ".npy" and Path(source).is_file():
        with suppress(OSError, ValueError, EOFError):
            source = np.load(source, mmap_mode="r", allow_pickle=False)  # only its header is read
    is_matrix = getattr(source, "ndim", 0) == 2 and not hasattr(source, "columns")
    return is_matrix and source.shape[1] > _WIDEST_TABLE


def _called(source: Source, in_memory: str) -> str:
    return spelled(str(source)) if is_path(source) else in_memory
