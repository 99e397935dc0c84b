"""Reads a table or a view of an SQLite file, which is opened read-only.

The table is read whole, by one query: two queries need not give its rows in the same order.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count

import polars as pl

from evenface.read.formats.frames import cell_text
from evenface.read.formats.parts import choose_part
from evenface.read.headers import column_names
from evenface.read.limits import MAX_DATABASE_CELLS
from evenface.read.sources import File
from evenface.read.table import Stream, row_numbers, stream_of

# Places in the file's header.
_APPLICATION_ID = slice(68, 72)
_JOURNAL_MODE = slice(18, 20)
_WAL, _ROLLBACK = b"\2\2", b"\1\1"
_OUR_OWN = {
    b"EFga": (
        "gallery",
        "Audit the embeddings that were enrolled; verify, identify and probe take a gallery.",
    ),
    b"EFds": ("project", "Run `evenface dataset build` on it, and give what that writes."),
}

# A view may never end. These allow about a second of SQLite's steps, and then many more than a table needs.
_FREE_STEPS, _STEPS_A_BYTE, _STEPS_A_CHECK = 50_000_000, 50, 100_000
_LEAST_CELL_LIMIT = 2**20  # no cell is longer than its file, unless a view makes it
_CELL_BYTES = 8
_FETCHED_CELLS = 100_000
_TYPES: dict[str, type[pl.DataType]] = {
    "integer": pl.Int64,
    "real": pl.Float64,
    "text": pl.String,
    "blob": pl.Binary,
}


def open_sqlite(file: File) -> Stream:
    """Opens the table that follows `#` in the file's name, or else the only one of scores or vectors."""
    if own := _OUR_OWN.get(file.start[_APPLICATION_ID]):
        what, remedy = own
        raise file.error(f"this is an evenface {what}, not a table", remedy, code="not-a-table")
    with _errors_refused(file), closing(_connect(file)) as database:
        size = _limit_work(database)
        tables = _tables(database)
        name = choose_part(file, tables, "tables")
        file.note("sqlite", table=name)
        frame = _read(file, database, name, _columns(database, name), size)
    return stream_of(frame, row_numbers(frame.height), file)


def _connect(file: File) -> sqlite3.Connection:
    """Connects without writing anything, to the file or beside it."""
    if file.path is None:
        content = bytearray(file.content())
        content[_JOURNAL_MODE] = _ROLLBACK  # SQLite reads no other from memory
        database = sqlite3.connect(":memory:")
        database.deserialize(content)
        return database
    path = file.path.resolve()
    # Even a reader makes a write-ahead log if there is none, and fails where it cannot.
    is_at_rest = file.start[_JOURNAL_MODE] == _WAL and not path.with_name(f"{path.name}-wal").exists()
    return sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={int(is_at_rest)}", uri=True)


def _limit_work(database: sqlite3.Connection) -> int:
    """Bounds what the file's views can make SQLite do, and gives the database's size."""
    database.execute("PRAGMA trusted_schema = OFF")
    database.execute("BEGIN")  # every query sees the same rows, though another program writes
    (size,) = database.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    longest = min(max(size, _LEAST_CELL_LIMIT), database.getlimit(sqlite3.SQLITE_LIMIT_LENGTH))
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)
    steps = count(step=_STEPS_A_CHECK)
    database.set_progress_handler(lambda: next(steps) > _FREE_STEPS + _STEPS_A_BYTE * size, _STEPS_A_CHECK)
    return int(size)


def _tables(database: sqlite3.Connection) -> dict[str, list[str]]:
    """Lists each table and view with its columns, but not those that SQLite or an extension keeps."""
    found = database.execute(
        "SELECT name, sql LIKE 'CREATE VIRTUAL%' FROM sqlite_master WHERE type IN ('table', 'view')"
    ).fetchall()
    internal = ("sqlite_", *(f"{name}_" for name, is_virtual in found if is_virtual))
    tables = {}
    for name, _ in found:
        if not name.startswith(internal):
            try:
                tables[name] = _columns(database, name)
            except sqlite3.OperationalError:  # it needs an extension, which matters only if it is chosen
                tables[name] = []
    return tables


def _quoted(name: str) -> str:
    return 'main."' + name.replace('"', '""') + '"'


def _columns(database: sqlite3.Connection, name: str) -> list[str]:
    return [column[0] for column in database.execute(f"SELECT * FROM {_quoted(name)} LIMIT 0").description]


def _read(file: File, database: sqlite3.Connection, name: str, names: list[str], size: int) -> pl.DataFrame:
    """Measures the table, and reads it if it is within the limits. A column of mixed types becomes text."""
    columns = [f"c{position}" for position in range(len(names))]
    chosen = f"WITH chosen({', '.join(columns)}) AS (SELECT * FROM {_quoted(name)})"

    def of_each_column(aggregate: str) -> sqlite3.Cursor:
        return database.execute(f"{chosen} SELECT {', '.join(map(aggregate.format, columns))} FROM chosen")

    most_rows = MAX_DATABASE_CELLS // len(columns)
    counting = f"{chosen} SELECT count(*) FROM (SELECT 1 FROM chosen LIMIT ?)"
    (height,) = database.execute(counting, [most_rows + 1]).fetchone()
    if height > most_rows:
        raise file.error(
            f"the table has more than the limit of {MAX_DATABASE_CELLS:,} cells",
            "Export it as CSV or Parquet, which are read in blocks.",
            code="too-large",
            limit=MAX_DATABASE_CELLS,
        )
    cell_bytes = _CELL_BYTES * height * len(columns)
    file.check_unpacked(cell_bytes, size)
    file.check_unpacked(cell_bytes + sum(of_each_column("total(length({}))").fetchone()), size)

    schema, selected = {}, []
    stored = of_each_column("group_concat(DISTINCT nullif(typeof({}), 'null'))").fetchone()
    for column, types in zip(columns, stored, strict=True):
        schema[column] = _TYPES.get(types, pl.String)
        selected.append(column if types in _TYPES else f"cell_text({column}) AS {column}")
    database.create_function("cell_text", 1, cell_text)  # SQLite's own cast drops digits
    batches = pl.read_database(
        f"{chosen} SELECT {', '.join(selected)} FROM chosen",
        database,
        iter_batches=True,
        batch_size=max(1, _FETCHED_CELLS // len(columns)),
        schema_overrides=schema,
    )
    frame = pl.concat([pl.DataFrame(schema=schema), *batches])
    frame.columns = column_names(names)
    return frame


@contextmanager
def _errors_refused(file: File) -> Iterator[None]:
    """Turns SQLite's errors into an InputError."""
    try:
        yield
    except (sqlite3.Error, UnicodeError) as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code in (sqlite3.SQLITE_INTERRUPT, sqlite3.SQLITE_TOOBIG):
            raise file.error(
                "its view makes far more than the file holds",
                "If that is meant, export the view as CSV or Parquet.",
                code="unpacks-too-large",
            ) from error
        cause = "some text is not UTF-8" if code is None else str(error)[:200]  # Python's own quotes the cell
        raise file.error(
            f"SQLite could not read it ({cause})",
            "If it is damaged or in use, copy it again. If it needs an extension, export the table as CSV.",
            code="damaged",
        ) from error
