"""Lists whatever was given as PHOTOS: a folder, photos, a table of paths, pairs or images, or a .bin pack."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evenface.core.arrays import Bools, Ints
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.paths import expanded, file_and_part
from evenface.core.provenance import Note
from evenface.findings import photos as found
from evenface.findings.reading import about_files
from evenface.options.photos import EmbedOptions
from evenface.options.types import Source, is_path
from evenface.photos.image_tables import TableImages, described_rows, image_column
from evenface.photos.images import on_disk
from evenface.photos.layouts import Listing, list_folder, list_photos, with_people
from evenface.photos.pair_tables import photos_of_pairs
from evenface.photos.rows import COLUMNS
from evenface.photos.suffixes import SUFFIXES
from evenface.read import headers
from evenface.read.formats.packs import read_pack
from evenface.read.nobody import named_people
from evenface.read.table import InputTable, Stream
from evenface.read.tables import open_table, tidied, whole
from evenface.read.values import shown

_PATH_COLUMNS = ("path", "filepath", "imagepath", "photo", "file", "filename", "image", "face")
_SHARD_SUFFIXES = (".parquet", ".arrow")
_FOLDS = 10  # InsightFace's evaluation cuts a pack's pairs into ten runs, in order


def list_inputs(options: EmbedOptions, ignored: Collection[Path]) -> Listing:
    """Lists the photos and their people. A folder's listing passes over the `ignored` files."""
    photos = _expanded(options.photos)
    path = Path(photos) if is_path(photos) and str(photos) != "-" else None
    if path is not None and not os.path.exists(file_and_part(path)[0]):  # noqa: PTH110 (never raises)
        raise InputError("there is no such file or folder", "Check the path.", file=path)
    if path is not None and path.is_dir():
        _refuse("--root", options.root, "a table of paths")
        return list_folder(path, options.layout, ignored)

    _refuse("--layout", options.layout, "a folder")
    suffix = path.suffix.lower() if path else ""
    is_table = not isinstance(photos, list | np.ndarray) and suffix not in (*SUFFIXES, ".bin")
    if is_table or _are_shards(photos):
        sources = [photos] if is_table else photos
        streams = [open_table(source, "table", options.encoding) for source in sources]
        roots = _possible_roots(options, path)
        if len(streams) > 1 or image_column(streams[0]):
            return _list_images(streams, roots[0])
        return _list_table(tidied(whole(streams[0])), roots)

    _refuse("--root", options.root, "a table of paths")
    if path is not None and suffix == ".bin":
        return _list_pack(*read_pack(path))
    many = isinstance(photos, list) or np.ndim(photos) == 4
    return list_photos(list(photos) if many else [photos])


def _expanded(photos: Source) -> Source:
    """Replaces each pattern by its files, and unwraps a list of one."""
    if is_path(photos):
        photos = [photos]
    if not isinstance(photos, list | tuple):
        return photos
    photos = expanded(photos)
    if len(photos) != 1:
        return photos
    return list(photos[0]) if isinstance(photos[0], tuple) else photos[0]


def _are_shards(photos: Source) -> bool:
    """Tells whether these are the files into which one table of images was cut."""
    if not isinstance(photos, list) or not photos:
        return False
    return all(is_path(each) and Path(each).suffix.lower() in _SHARD_SUFFIXES for each in photos)


def _refuse(flag: str, value: object, kind: str) -> None:
    if value is not None:
        raise InputError(f"{flag} applies only to {kind}", "Leave it out.")


def _possible_roots(options: EmbedOptions, table: Path | None) -> list[Path]:
    """Lists the folders from which a table's paths may start."""
    if options.root is not None:
        return [Path(options.root)]
    if table is None:
        return [Path()]
    return [table.parent, table.parent / "photos", Path()]


def _list_table(given: InputTable, roots: list[Path]) -> Listing:
    """Lists a table's photos, under whichever of the `roots` holds most of them."""
    table, path_column, note = given, given.find(*_PATH_COLUMNS), Note("photo-table")
    if path_column is None and (photos := photos_of_pairs(given)) is not None:
        table, path_column, note = photos, photos.frame.columns[0], Note("photo-pairs")
    person_column = table.find(*headers.PERSON)
    if path_column is None:
        raise table.lacks("column of paths", "Put the photos' paths in a column named `path` or `face`.")
    used_columns = [path_column] if person_column is None else [path_column, person_column]
    if len(blank := table.frame[path_column].is_null().arg_true()):
        raise table.error(blank[0], path_column, "this cell is blank", "Fill it in, or delete the row.")

    ids = [path.replace("\\", "/") for path in table.frame[path_column]]
    present = {root: sum(os.path.isfile(on_disk(root, face)) for face in ids) for root in roots}  # noqa: PTH113
    root = max(roots, key=present.__getitem__)
    if not present[root]:
        problem = f"no listed photo exists, such as {shown(ids[0])}"
        raise table.error(0, path_column, problem, "Give their folder with --root.")

    person = (
        named_people(table, person_column) if person_column else pl.Series([None] * len(ids), dtype=pl.String)
    )
    faces, unnamed = with_people(pl.DataFrame({"face": ids, "person": person}))
    attributes, renamed = _attributes(table.frame.drop(used_columns))
    findings = [*about_files([table.origin.record("photos", len(given))]), *unnamed]
    if absent := len(ids) - present[root]:
        findings.append(found.listed_photos_missing(photos=absent))
    return Listing(
        photos=[on_disk(root, face) for face in ids],
        faces=faces.hstack(attributes),
        note=note,
        findings=(*findings, *renamed),
        root=root.absolute(),
    )


def _list_images(streams: Sequence[Stream], root: Path) -> Listing:
    """Lists the images that tables hold. Each is named by its path, with its number if need be."""
    tables, frames, people, paths, records = [], [], [], [], []
    for stream in streams:
        column = image_column(stream)
        if column is None:
            raise stream.head.lacks(
                "column of images", "Give one table of paths, or tables that hold images."
            )
        table, stored_paths = described_rows(stream, column)
        path, person = table.find(*_PATH_COLUMNS), table.find(*headers.PERSON)
        paths.append(table.frame[path] if path else stored_paths)
        people.append(named_people(table, person) if person else stored_paths.clear(len(table)))
        frames.append(table.frame.drop(filter(None, (path, person))))
        tables.append((stream, column, len(table)))
        records.append(stream.origin.record("photos", len(table)))
    names = pl.concat(paths).str.replace_all("\\", "/", literal=True)
    if names.has_nulls() or names.is_duplicated().any():
        names = pl.Series([f"{row:06d}" + (f"_{name}" if name else "") for row, name in enumerate(names)])
    faces, unnamed = with_people(pl.DataFrame({"face": names, "person": pl.concat(people)}))
    if any(set(frame.columns) != set(frames[0].columns) for frame in frames):
        raise InputError("the tables have different columns", "Embed each by itself.", code="shards-differ")
    attributes, renamed = _attributes(pl.concat(frames, how="diagonal"))
    return Listing(
        photos=TableImages(tables, root),
        faces=faces.hstack(attributes),
        note=Note("image-table", {"column": tables[0][1]}),
        findings=(*about_files(records), *unnamed, *renamed),
    )


def _attributes(frame: pl.DataFrame) -> tuple[list[pl.Series], tuple[Finding, ...]]:
    """Keeps the table's other columns, renamed where `embed` writes one of the same name."""
    ours = {headers.key(name) for name in ("face", *COLUMNS)}
    taken = {headers.key(name) for name in frame.columns}
    new_names = {}
    for name in frame.columns:
        if headers.key(name) in ours:
            new_name = f"input_{name}"
            while headers.key(new_name) in taken:
                new_name = f"input_{new_name}"
            new_names[name] = new_name
            taken.add(headers.key(new_name))
    columns = [column for column in frame.rename(new_names) if not headers.is_unnamed(column.name)]
    findings = (found.photo_columns_renamed(new_names=new_names),) if new_names else ()
    return columns, findings


def _list_pack(images: Sequence[bytes], same: Bools) -> Listing:
    """Lists a pack's photos and pairs. Pair k is images 2k and 2k + 1, and `same` holds its label."""
    ids = [f"{row:06d}" for row in range(len(images))]
    people = [f"linked{person:06d}" for person in _linked_people(images, same)]
    pairs = pl.DataFrame({"face1": ids[0::2], "face2": ids[1::2], "label": same.astype(int)})
    if len(same) >= _FOLDS:
        sizes = [len(run) for run in np.array_split(same, _FOLDS)]
        pairs = pairs.with_columns(fold=np.repeat(np.arange(1, _FOLDS + 1), sizes))
    return Listing(
        photos=images,
        faces=pl.DataFrame({"face": ids, "person": people}),
        note=Note("insightface-pack"),
        findings=(found.pack_names_no_people(),),
        pairs=pairs,
    )


def _linked_people(images: Sequence[bytes], same: Bools) -> Ints:
    """Numbers a pack's people, by joining images that are identical or that form a genuine pair."""
    first_copy: dict[bytes, int] = {}
    originals = np.array([first_copy.setdefault(image, row) for row, image in enumerate(images)])
    genuine = originals.reshape(-1, 2)[same]
    links = coo_array((np.ones(len(genuine)), tuple(genuine.T)), shape=(len(images), len(images)))
    _, components = connected_components(links, directed=False)
    people: Ints = components[originals]
    # Where the links join an impostor pair, its own label stands: its second image becomes a new person.
    contradicted = 2 * np.flatnonzero(~same & (people[0::2] == people[1::2])) + 1
    people[contradicted] = people.max() + 1 + np.arange(len(contradicted))
    return people
