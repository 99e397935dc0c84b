"""Notes on how a file was read. A reader gives a code with fields, and `described` puts them into words."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from evenface.core.provenance import InputFile, Note
from evenface.core.words import listing

MOST_COLUMNS = 20  # to name in a message
# The separators of text tables. Where several fit a file, the first wins, since a comma may be a decimal mark
# and a space part of a name.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_PAIR_LAYOUTS = {
    "table": "pair table",
    "bfw": "BFW's pair table",
    "bob": "bob's scores",
    "bt4vt": "bt4vt's scores",
    "label-last": "a list of 'face1 face2 label'",
    "voxceleb": "VoxCeleb's list of 'label face1 face2'",
    "unlabelled": "a list of 'face1 face2'",
}


def _pair_columns(layout: str, columns: Mapping[str, Sequence[str]]) -> str:
    roles = "; ".join(f"{role}: {', '.join(names)}" for role, names in columns.items())
    return f"{_PAIR_LAYOUTS[layout]} ({roles})"


_WORDINGS: dict[str, Callable[..., str]] = {
    # The kind of file.
    "packed": lambda packer: packer,
    "encoding-assumed": lambda encoding: encoding,
    "in-memory": lambda: "in memory",
    "parquet": lambda: "Parquet",
    "arrow": lambda: "Arrow",
    "sqlite": lambda table: f"SQLite, table {table!r}",
    "matlab": lambda: "MATLAB .mat",
    "numpy": lambda suffix: f"NumPy .{suffix}",
    "safetensors": lambda: "safetensors",
    "fvecs": lambda: ".fvecs",
    "array": lambda name: f"array {name!r}",
    "pickle": lambda: "pickle, read as plain data",
    "pandas-pickle": lambda: "pandas pickle, read as plain data",
    "workbook": lambda sheet, sheets: f"workbook, sheet {sheet!r}" + (f" of {sheets}" if sheets > 1 else ""),
    "json-lines": lambda: "JSON Lines",
    "json-records": lambda key: "JSON records" + ("" if key is None else f" in {key!r}"),
    "shards": lambda count, first, last: f"{count} shards, {first} to {last}",
    "mitigation": lambda method: f"{method} mitigation",
    "audit": lambda systems: f"an audit of {listing(systems)}",
    "project": lambda: "project",
    # Text.
    "delimited": lambda separator: f"text split at {SEPARATORS[separator]}",
    "one-column": lambda: "text, one value a line",
    "header": lambda line: "no header" if line is None else f"header on line {line}",
    "sheet-header": lambda row: "no header" if row is None else f"header on row {row}",
    "comments-skipped": lambda: "comment lines skipped",
    "decimal-commas": lambda: "decimal commas",
    # Columns and people.
    "mapped": lambda role, column: f"{column} as {role}" if column else f"no {role}",
    "columns-used": lambda columns: f"columns used: {listing(columns, MOST_COLUMNS)}",
    "columns-not-used": lambda columns: f"not used: {listing(columns, MOST_COLUMNS)}",
    "rows-chosen": lambda conditions: f"rows where {listing(conditions, MOST_COLUMNS)}",
    "people-by": lambda column: f"people by {column!r}",
    "people-in": lambda array: f"people in {array!r}",
    "people-from-names": lambda pattern: f"people from the faces' names by {pattern}",
    "people-from-folders": lambda crowded_photos: "people from the photos' folders",
    "joined-by-name": lambda file: f"put in the order of {file}, by name",
    "people-by-photo": lambda column: f"photos by {column!r}",
    "label-list": lambda: "a list of labels",
    "labelled-photos": lambda line: f"a photo and its person on each line, from line {line}",
    "rows-of-nobody": lambda rows: f"rows with no id, which describe nobody: {rows:,}",
    # Pairs and scores.
    "pair-columns": _pair_columns,
    "interleaved-pairs": lambda: "a label for every two rows of the embeddings",
    "labels-named": lambda: "labels as named",
    "calfw-pairs": lambda: "CALFW's pairs, two lines each",
    "lfw-pairs": lambda folds: "LFW's pairs" + (f" in {folds} folds" if folds else ""),
    "joined-by-order": lambda file: f"joined to {file} by order",
    "joined-by-columns": lambda file, columns: f"joined to {file} by {listing(columns)}",
    "score-list": lambda: "a list of scores",
    "score-last-on-line": lambda: "a list of scores, each the last on its line",
    "histogram": lambda: "as pyeer's histogram",
    "rows-against-columns": lambda: "each row against each column",
    "matrix-rows": lambda faces, file, row: f"its rows are {faces:,} faces of {file}, from row {row:,}",
    "triangular-matrix": lambda: "a triangular matrix",
    "asymmetric-matrix": lambda: "a square matrix that is not symmetric, so both orders of a pair count",
    "symmetric-matrix": lambda: "a symmetric matrix",
    # Embeddings.
    "vectors": lambda count, dimension, dtype: f"{count:,} × {dimension} {dtype}",
    "mitigated": lambda method: f"mapped by a {method} mitigation",
    "vector-column": lambda column: f"vectors in column {column!r}",
    "vector-bytes": lambda kind: f"stored as {kind} bytes",
    "column-a-dimension": lambda first, last: f"one column for each dimension, {first} to {last}",
    "column-a-face": lambda array: f"{array!r} has one column for each face",
    "templates": lambda count: (
        f"{count:,} templates, averaged within each photo or video, then summed and normalised"
    ),
    # Photos.
    "photo-folders": lambda grouped: f"folders of {'group/' if grouped else ''}person/photo",
    "photo-list": lambda: "a list of photos",
    "photo-table": lambda: "a table of paths",
    "image-table": lambda column: f"a table with images in {column!r}",
    "photo-pairs": lambda: "the photos of a table of pairs",
    "insightface-pack": lambda: "an InsightFace pack",
}


def described(notes: Iterable[Note]) -> str:
    """Says in one line how a file was read."""
    return "; ".join(_WORDINGS[note.code](**note.fields) for note in notes)


def input_file(name: str, role: str, sha256: str, rows: int, *notes: Note) -> InputFile:
    """Makes the record of one input, for a result's provenance."""
    return InputFile(name, role, sha256, rows, described(notes), notes)
