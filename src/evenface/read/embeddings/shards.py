"""Lists the files of a folder or pattern of embeddings, and says what their names tell."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from evenface.core.errors import InputError
from evenface.core.paths import file_and_part, spelled
from evenface.read.data_sets import saved_data_set
from evenface.read.sources import InputSource
from evenface.read.table import InputTable, row_numbers
from evenface.read.values import tidy_text


def shards(path: Path) -> list[Path] | None:
    """Lists the files of a folder or pattern in name order, with 2 before 10. A plain file gives None."""
    try:
        if saved_data_set(path):  # which is one table
            return None
        if path.is_dir():
            patterns = ("*.npy", "*.parquet", "**/*.npy")
            found = next(
                filter(None, (_visible(f"{glob.escape(str(path))}/{each}") for each in patterns)), []
            )
        elif re.search(r"[*?[]", str(path)) and not file_and_part(path)[0].exists():
            found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (may be absolute)
        else:
            return None
    except OSError:
        return None  # opening it as a file says why
    if not found:
        remedy = "Give embeddings; evenface embed makes them from photos."
        raise InputError("there are no .npy or Parquet files here", remedy, file=path, code="no-such-file")
    return sorted(found, key=lambda each: (re.sub(r"\d+", lambda n: n[0].zfill(24), str(each)), each))


def _visible(pattern: str) -> list[Path]:
    found = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207 (it passes over hidden folders)
    return [each for each in found if each.name[0] != "_"]


def table_from_embed(path: Path) -> Path | None:
    """Gives the faces table that `embed` wrote beside this file, if it is that command's embeddings."""
    table, record = path.with_name("faces.csv"), path.with_name("embed.json")
    return table if path.name == "embeddings.npy" and record.is_file() and table.is_file() else None


def names_of_files(paths: Sequence[Path], counts: Sequence[int], origin: InputSource) -> InputTable:
    """Names each vector after its file: as its face if most files hold one, and else as its person."""
    root = os.path.commonpath([path.absolute().parent for path in paths])
    names = [spelled(path.absolute().relative_to(root).with_suffix("").as_posix()) for path in paths]
    role = "face" if 2 * counts.count(1) > len(counts) else "person"
    cells = tidy_text(pl.Series(role, names)).gather(np.repeat(np.arange(len(names)), counts))
    return InputTable(cells.to_frame(), row_numbers(len(cells)), origin)
