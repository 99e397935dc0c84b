"""Whatever was given as PHOTOS, as one listing."""

import os
from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl

from evenface.model.errors import InputError
from evenface.model.estimates import Finding
from evenface.model.options import Source
from evenface.photos.layouts import SUFFIXES, Listing, list_folder, list_photos, with_people
from evenface.photos.rows import COLUMNS

_PATH_COLUMNS = (
    "path",
    "photo",
    "file",
    "filename",
    "file_name",
    "filepath",
    "file_path",
    "image",
    "image_path",
    "face",
)
_PERSON_COLUMNS = ("person", "person_id", "identity", "subject", "subject_id")


def list_inputs(photos: Source, layout: str | None, root: Path | None, outputs: Collection[Path]) -> Listing:
    """`outputs` are the paths that this run will write, which are never its input."""
    if isinstance(photos, list | tuple) and len(photos) == 1:
        photos = photos[0]
    path = Path(photos) if isinstance(photos, str | os.PathLike) and str(photos) != "-" else None
    if path is not None and not os.path.exists(path):  # noqa: PTH110
        raise InputError("there is no such file or folder", "Check the path.", file=path)
    if path is not None and path.is_dir():
        _refuse("--root", root, "a table of paths")
        return list_folder(path, layout, outputs)
    _refuse("--layout", layout, "a folder")
    suffix = path.suffix.lower() if path else ""
    if isinstance(photos, list | tuple | np.ndarray) or suffix in SUFFIXES or suffix == ".bin":
        _refuse("--root", root, "a table of paths")
        if path is not None and suffix == ".bin":
            return _list_pack(path)
        many = isinstance(photos, list | tuple) or np.ndim(photos) == 4
        return list_photos(list(photos) if many else [photos])
    if path is not None and path.resolve() in {output.resolve() for output in outputs}:
        raise InputError("the results would overwrite this table", "Choose another folder for -o.", file=path)
    return _list_table(
        photos, [root] if root else [path.parent, path.parent / "photos", Path()] if path else [Path()]
    )


def _refuse(flag: str, value: object, kind: str) -> None:
    if value is not None:
        raise InputError(f"{flag} applies only to {kind}", "Leave it out.")


def _list_pack(path: Path) -> Listing:
    from evenface.photos.packs import list_pack
    from evenface.read.packs import read_pack

    images, same = read_pack(path)
    return list_pack(images, np.asarray(same, bool))


def _list_table(source: Source, roots: list[Path]) -> Listing:
    from evenface.read.tables import read_table

    table = read_table(source)
    frame = table.frame
    names = {name.strip().lower().replace(" ", "_"): name for name in frame.columns}
    path_column = next((names[name] for name in _PATH_COLUMNS if name in names), None)
    person_column = next((names[name] for name in _PERSON_COLUMNS if name in names), None)
    file = source if isinstance(source, str | os.PathLike) else None
    if path_column is None or frame.is_empty():
        raise InputError(
            f"this table lists no photos: it has {len(frame):,} rows of {', '.join(frame.columns[:20])}",
            "Put the photos' paths in a column named `path` or `face`.",
            file=file,
        )
    for column in filter(None, (path_column, person_column)):
        if len(blank := (frame[column].fill_null("") == "").arg_true()):
            raise table.error(blank[0], column, "this cell is blank", "Fill it in, or delete the row.")
    paths = [path.replace("\\", "/") for path in frame[path_column]]
    root = _root_with_photos(paths, roots)
    if root is None:
        raise table.error(
            0, path_column, f"no listed photo exists, such as {paths[0]}", "Give their folder with --root."
        )
    person = frame[person_column] if person_column else pl.Series([None] * len(frame), dtype=pl.String)
    faces, findings = with_people(pl.DataFrame({"face": paths, "person": person}))
    attributes = frame.drop(filter(None, (path_column, person_column)))
    taken = [name for key, name in names.items() if key in ("face", *COLUMNS) and name in attributes.columns]
    renamed = {name: f"input_{name}" for name in taken}
    if renamed:
        message = f"The table's columns {', '.join(taken)} are kept as {', '.join(renamed.values())}."
        findings += (Finding("renamed-columns", "info", message),)
    faces = faces.hstack(attributes.drop(renamed.values(), strict=False).rename(renamed).get_columns())
    return Listing([root / path for path in paths], faces, "a table of paths", findings, root.absolute())


def _root_with_photos(paths: list[str], roots: list[Path]) -> Path | None:
    """The first of the folders that hold the most of these paths."""
    counts = [sum(os.path.isfile(root / path) for path in paths) for root in roots]  # noqa: PTH113
    return roots[counts.index(max(counts))] if max(counts) else None
