"""Lists the photos in a folder, or those that were given one by one, and says whose they are."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.paths import spelled
from evenface.core.provenance import Note
from evenface.findings import photos as found
from evenface.photos.images import PhotoSource, Pixels
from evenface.photos.suffixes import SUFFIXES

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}  # left by macOS, Windows and Synology
_MOST_SUFFIXES = 5  # to name in a finding

Folders = tuple[str, ...]  # those that lead from the root to one photo


@dataclass(frozen=True, eq=False)
class Listing:
    """The photos to embed, and what is known of them beforehand.

    `faces` has a row for each photo: `face`, `person`, then attributes. Its ids are relative to `root`.
    `note` says how the input was read, and only a pack has `pairs`.
    """

    photos: Sequence[PhotoSource]
    faces: pl.DataFrame
    note: Note
    findings: tuple[Finding, ...] = ()
    root: Path | None = None
    pairs: pl.DataFrame | None = None


def list_folder(root: Path, layout: str | None, ignored: Collection[Path] = ()) -> Listing:
    """Lists a folder's photos in order of their paths. It passes over hidden files, and counts others."""
    files = list(_walk(root, {path.resolve() for path in ignored}))
    photos = [path for path in files if path.suffix.lower() in SUFFIXES]
    if not photos:
        remedy = f"Photos must have one of these extensions: {' '.join(sorted(SUFFIXES))}."
        raise InputError("this folder holds no photos", remedy, file=root, code="no-photos")
    ids = [spelled(path.relative_to(root).as_posix()) for path in photos]
    folders = [tuple(name.split("/")[:-1]) for name in ids]
    top_folders = [parts[0] if parts else None for parts in folders]
    findings = list(_other_files([path for path in files if path.suffix.lower() not in SUFFIXES]))

    grouped = (layout or _guess_layout(folders, root)) == "groups"
    if grouped:
        people, recurring = _people_in_groups(folders)
        findings += recurring
    else:
        people = top_folders
        if layout is None and (nested := sum(len(parts) > 1 for parts in folders)):
            findings.append(found.photos_in_subfolders(photos=nested))
    if len(photos) > 1 and len(set(people)) == 1 and people[0] is not None:
        findings.append(found.all_photos_in_one_folder())

    faces, unnamed = with_people(pl.DataFrame({"face": ids, "person": pl.Series(people, dtype=pl.String)}))
    if grouped:
        faces = faces.with_columns(group=pl.Series(top_folders, dtype=pl.String))
    return Listing(photos, faces, Note("photo-folders", {"grouped": grouped}), (*findings, *unnamed), root)


def list_photos(photos: Sequence[str | os.PathLike[str] | Pixels]) -> Listing:
    """Lists photos in the order given. Below their common folder, a photo's own folder is its person."""
    if not photos:
        remedy = "Give a folder, a table, or one or more photos."
        raise InputError("no photos were given", remedy, code="no-photos")
    sources = [_source(photo) for photo in photos]
    # Unlike `resolve`, `abspath` removes ".." without following links.
    paths = {row: Path(os.path.abspath(each)) for row, each in enumerate(sources) if isinstance(each, Path)}  # noqa: PTH100
    ids = [f"array{row}" for row in range(len(sources))]
    root = None
    if paths:
        root = Path(os.path.commonpath([path.parent for path in paths.values()]))
        for row, path in paths.items():
            ids[row] = spelled(path.relative_to(root).as_posix())
    people = pl.Series([name.rpartition("/")[0] or None for name in ids], dtype=pl.String)
    faces, findings = with_people(pl.DataFrame({"face": ids, "person": people}))
    return Listing(sources, faces, Note("photo-list"), findings, root)


def with_people(faces: pl.DataFrame) -> tuple[pl.DataFrame, tuple[Finding, ...]]:
    """Makes each photo of nobody known a person of its own, and warns of that."""
    unnamed = faces["person"].null_count()
    filled = faces.with_columns(person=pl.coalesce("person", "face"))
    if unnamed and len(faces) > 1:
        return filled, (found.photos_without_person(unnamed=unnamed, photos=len(faces)),)
    return filled, ()


def _source(photo: object) -> PhotoSource:
    """Checks that one photo is a file or an RGB array."""
    if isinstance(photo, str | os.PathLike):
        if not Path(photo).is_file():
            raise InputError("there is no such photo", "Check the path.", file=photo)
        return Path(photo)
    if isinstance(photo, np.ndarray) and photo.dtype == np.uint8 and photo.shape[2:] == (3,) and photo.size:
        return photo
    raise InputError(
        "a photo must be a path or an RGB array", "Give uint8 pixels of shape (height, width, 3)."
    )


def _walk(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    """Lists the files below a folder, less the `skipped`. It follows links, but never in a circle."""
    skipped = skipped | {folder.resolve()}
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(
            f"cannot be listed: {error.strerror}", "Check its permissions.", file=folder
        ) from error
    ignored = {path.name for path in skipped if path.parent == folder.resolve()}
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(".") or entry.name.lower() in _CLUTTER or entry.name in ignored:
            continue
        if not os.path.isdir(path):  # noqa: PTH112 (never raises)
            yield path
        elif path.resolve() not in skipped:
            yield from _walk(path, skipped)


def _guess_layout(folders: list[Folders], root: Path) -> str:
    """Tells the layout from the photos' depth: all at depth two, or at least half at depth one."""
    depths = Counter(len(parts) for parts in folders if parts)
    if set(depths) == {2}:
        return "groups"
    if 2 * depths[1] >= depths.total():
        return "people"
    raise InputError(
        "its photos are arranged neither as person/photo nor as group/person/photo",
        "Say --layout people if each top folder is a person, or --layout groups if each is a group of "
        "people's folders; or list the photos in a table.",
        file=root,
        code="unclear-layout",
    )


def _people_in_groups(folders: list[Folders]) -> tuple[list[str | None], tuple[Finding, ...]]:
    """Names each photo's person. A name that recurs, as in female/001 and male/001, is several people."""
    person_folders = {parts[:2] for parts in folders if len(parts) > 1}
    groups_with_name = Counter(name for _, name in person_folders)
    recurring = {name for name, groups in groups_with_name.items() if groups > 1}

    def person(parts: Folders) -> str | None:
        if len(parts) < 2:
            return None
        group, name = parts[:2]
        return f"{group}/{name}" if name in recurring else name

    findings = (found.folder_names_recur(names=len(recurring)),) if recurring else ()
    return [person(parts) for parts in folders], findings


def _other_files(files: list[Path]) -> Iterator[Finding]:
    """Reports the files that are not photos, if there are any."""
    if files:
        suffixes = Counter(spelled(path.suffix.lower()) for path in files).most_common(_MOST_SUFFIXES)
        yield found.files_that_are_not_photos(files=len(files), commonest_suffixes=dict(suffixes))
