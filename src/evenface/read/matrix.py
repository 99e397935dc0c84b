"""Reads a matrix of scores, face by face, as a list of pairs."""

from dataclasses import replace

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import EmbeddedFaces, ScoredPairs, Scores
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.findings.reading import matrix_lacks_faces
from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read.embeddings.faces import faces_of, faces_table, kept_faces, pair_folds, with_roles
from evenface.read.matrix_files import Side, StoredMatrix, check_size, open_matrix
from evenface.read.names import (
    best_fit,
    counts_from,
    face_column,
    naming_part,
    numbers_or_names,
    refuse_missing,
    rows_named,
)
from evenface.read.pairs.scored import ScoredFile
from evenface.read.people import PeopleTable
from evenface.read.selection import plain
from evenface.read.sources import InputSource
from evenface.read.table import InputTable, Stream, row_numbers, stream_of
from evenface.read.tables import whole

_GIVE = (
    "Give one row for each face; for probes against references, list the rows' faces and then the columns'."
)

# Square embeddings are taken for scores by their first rows and columns, of which there must be a few.
_CORNER, _FEWEST_FACES = 256, 4
_FEWEST_SHUFFLED = 10  # with fewer, embeddings too often peak in a different column each
_BEST_WITH_ITSELF = 0.9  # in scores, more than this share of the faces score best with themselves


def read_matrix(
    source: Source, options: InputOptions, people: PeopleTable | None, findings: list[Finding]
) -> ScoredFile:
    """Reads one system's matrix. Without `options.faces`, the matrix must name its faces."""
    matrix = open_matrix(source, options)
    values, origin = matrix.values, matrix.origin
    height, width = values.shape
    table = _named_faces(matrix, options) if options.faces is None else options.faces
    table = faces_table(table, options, height if height == width else height + width)
    kept = kept_faces(table, options, people, findings)
    faces, record = faces_of(table, None, options, people, findings)

    # `down` and `across` have the row in the faces table of each row and each column of the matrix.
    named = _placed_by_name(matrix, table, kept)
    down, across = named or _placed_in_order(values.shape, table, len(faces), origin)
    if named:  # in the table's order, so that two systems' matrices list the same pairs
        values, down, across = (
            values[np.ix_(down.argsort(), across.argsort())],
            np.sort(down),
            np.sort(across),
        )
    if not np.isin(down, across).any():
        origin.note("rows-against-columns")
        cells = np.ones(values.shape, bool)
    elif named:
        shorter = min(len(down), len(across))
        values, given, down = _squared(values, down, across, origin)
        across, cells = down, _cells_of_a_square(values, given, origin)
        if max(height, width) == len(down) > shorter + 1 and options.roles is None:
            cells |= np.triu(~(given | given.T), 1)  # so that a gate allows for the rows that were lost
            findings.append(matrix_lacks_faces(file=origin.name, faces=len(down) - shorter, total=len(down)))
    else:
        cells = _cells_of_a_square(values, np.ones(values.shape, bool), origin)
    if kept is not None:
        cells &= kept[down, None] & kept[across]

    row, column = (each.astype(np.int32) for each in np.nonzero(cells))
    if not len(row):
        raise origin.error("the matrix has no pair of two faces", _GIVE, code="no-rows")
    if np.isinf(scores := values[cells].astype(np.float64)).any():
        at = int(np.isinf(scores).argmax())
        problem = f"the score in column {column[at] + 1:,} is not finite"
        raise origin.error(
            problem, "Make it NaN, or name it with --no-score.", int(row[at]) + 1, code="not-finite"
        )
    rows = np.stack([down[row], across[column]], axis=1).astype(np.int32)
    pairs = replace(faces.paired(rows), fold=pair_folds(faces, rows), rows=row + 1)
    pairs, admitted = with_roles(pairs, faces, rows, origin.label, findings)
    files = (origin.record("scores", len(values)), *([record] if options.faces is not None else []))
    part = ScoredPairs(pairs, (Scores(origin.stem, scores[admitted]),))
    return ScoredFile(part, origin.stem, files, "/".join(faces.attributes) or None)


def _named_faces(matrix: StoredMatrix, options: InputOptions) -> Stream:
    """Makes a faces table of the names along the matrix's sides, for --person-from to search."""
    names = sorted({*(matrix.down or ()), *(matrix.across or ())})
    if not names or matrix.is_counted or options.person_from is None:
        remedy = "Add --faces TABLE; or name its rows and columns, and give --person-from."
        raise matrix.origin.error("the matrix does not say whose faces it compares", remedy, code="no-faces")
    return stream_of(pl.DataFrame({"face": names}), row_numbers(len(names)), matrix.origin)


def _placed_by_name(matrix: StoredMatrix, table: Stream, kept: Bools | None) -> tuple[Ints, Ints] | None:
    """Finds the row of the faces table that each row and each column names, or None if they name none.

    A square that names only one side has the same faces along the other.
    """
    origin, (height, width) = matrix.origin, matrix.values.shape
    faces = naming_part(table) if matrix.down or matrix.across else None
    sides = [_side_by_name(names, matrix, faces) for names in (matrix.down, matrix.across)]
    known = [side for side in sides if side]
    if not known:
        return None
    if len(known) == 1 and height != width:
        problem = f"it names the faces of its {'rows' if sides[0] else 'columns'} only"
        raise origin.error(problem, "Name those of both sides, or of neither.", code="no-face-names")
    assert faces is not None
    (down, column), (across, _) = known[0], known[-1]
    present = np.isin(np.arange(len(faces)), [*down, *across])
    refuse_missing(present if kept is None else present | ~kept, column, origin.name, faces)
    origin.note("joined-by-name", file=table.origin.name)
    return down, across


def _side_by_name(
    names: Side, matrix: StoredMatrix, faces: InputTable | None
) -> tuple[Ints, pl.Series] | None:
    """Gives one side's rows of the faces table, and the column there that has its names.

    Numbers that count up are names only if the table has them.
    """
    if not names:
        return None
    share, column = best_fit(pl.Series(names), faces) if faces else (0, None)
    if (counts_from(0, names) and share < 1) or (counts_from(1, names) and not share):
        return None
    if matrix.is_counted and column is not None:
        if counts_from(0, column):
            return None
        raise numbers_or_names(matrix.origin.label, column.name)
    if faces and column is None and (face := face_column(faces)):
        column = faces.frame[face]
    if faces is None or column is None:
        remedy = "Add that column, or give --person-from and no --faces."
        raise matrix.origin.error(
            "it names faces, but the faces table has no column 'face'", remedy, code="no-face-names"
        )
    return rows_named(names, column, matrix.origin.label, faces), column


def _placed_in_order(
    shape: tuple[int, ...], table: Stream, count: int, origin: InputSource
) -> tuple[Ints, Ints]:
    """Takes the faces table to list a square's faces, or else the rows' faces and the columns'.

    A column `role` with two values says which faces are the rows. Otherwise they come first.
    """
    height, width = shape
    everyone = np.arange(count)
    if height == width == count:
        return everyone, everyone
    if height + width != count:
        problem = f"the matrix is {height:,} × {width:,}, but {table.origin.name} has {count:,} faces"
        raise origin.error(problem, _GIVE, code="row-count")
    is_row = everyone < height
    name = table.head.find("role")
    role = plain(whole(table, [name]).frame[name]) if name else None
    if role is not None and role.n_unique() == 2:
        is_row = (role == role[0]).to_numpy()
        is_row = is_row if is_row.sum() == height else ~is_row
        if is_row.sum() != height:
            raise origin.error(
                f"neither value of {name!r} has as many faces as the matrix has rows", _GIVE, code="row-count"
            )
    origin.note("matrix-rows", faces=height, file=table.origin.name, row=is_row.argmax() + 1)
    return everyone[is_row], everyone[~is_row]


def _squared(values: Floats, down: Ints, across: Ints, origin: InputSource) -> tuple[Floats, Bools, Ints]:
    """Puts the same faces along both sides, and gives the scores, the given cells and the faces."""
    faces = np.union1d(down, across)
    check_size(len(faces) ** 2, origin)
    square, given = np.full((len(faces),) * 2, np.nan), np.zeros((len(faces),) * 2, bool)
    cells = np.ix_(faces.searchsorted(down), faces.searchsorted(across))
    square[cells], given[cells] = values, True
    return square, given, faces


def _cells_of_a_square(values: Floats, given: Bools, origin: InputSource) -> Bools:
    """Marks the cells to take: each pair once, unless its two orders have scores of their own."""
    upper = ~np.tri(len(values), dtype=bool)
    above, below = values[upper], values.T[upper]
    above_varies, below_varies = (len(np.unique(half[~np.isnan(half)])) > 1 for half in (above, below))
    if above_varies != below_varies:
        origin.note("triangular-matrix")
        return np.triu(given, 1) if above_varies else np.tril(given, -1)
    if not (_alike(above, below) | np.isnan(above) | np.isnan(below)).all():
        origin.note("asymmetric-matrix")
        return given & ~np.eye(len(values), dtype=bool)
    origin.note("symmetric-matrix")
    # A pair is taken from above the diagonal, unless only the cell below has its score.
    from_below = upper & (~given | (np.isnan(values) & ~np.isnan(values.T)))
    cells: Bools = given & ((upper & ~from_below) | from_below.T)
    return cells


def _alike(above: Floats, below: Floats) -> Bools:
    """Marks the pairs whose two orders have the same score but for rounding, or are both blank."""
    return np.isclose(above, below, rtol=1e-3, atol=1e-5, equal_nan=True)


def refuse_if_scores(part: EmbeddedFaces, file: str) -> None:
    """Refuses a matrix of scores that was given as embeddings, which would give plausible, wrong rates."""
    for system in part.systems:
        if _looks_like_scores(system.vectors):
            raise InputError(
                f"{system.name} has a row and a column for each face, and looks like scores, not embeddings",
                "Say which, with --format matrix or --format embeddings.",
                file=file,
                code="scores-or-embeddings",
            )._suggesting("--format", "matrix")


def _looks_like_scores(vectors: Floats) -> bool:
    """Tells whether a square is symmetric or triangular, or has a diagonal that stands out or is constant."""
    if len(vectors) != vectors.shape[1] or len(vectors) < _FEWEST_FACES:
        return False
    corner = np.asarray(vectors[:_CORNER, :_CORNER], np.float64)
    diagonal, upper = np.diag(corner), ~np.tri(len(corner), dtype=bool)
    above, below = corner[upper], corner.T[upper]
    if np.ptp([above, below]) == 0:  # embeddings with one axis for each face
        return False
    if _looks_like_shuffled_scores(vectors):
        return True
    highest, lowest = (diagonal >= corner.max(axis=1)).mean(), (diagonal <= corner.min(axis=1)).mean()
    return bool(
        _alike(above, below).all()
        or min(np.ptp(above), np.ptp(below)) == 0
        or max(highest, lowest) > _BEST_WITH_ITSELF
        or np.ptp(diagonal) == 0
    )


def _looks_like_shuffled_scores(square: Floats) -> bool:
    """Tells whether some order of the columns would make a square symmetric, or its diagonal stand out."""
    rows = np.asarray(square[:_CORNER])
    if len(rows) < _FEWEST_SHUFFLED or len(np.unique(rows)) <= 2:
        return False
    down, across = (np.sort(square.sum(axis, dtype=np.float64)) for axis in (0, 1))
    distinct = max(len(np.unique(best)) for best in (rows.argmax(axis=1), rows.argmin(axis=1)))
    return bool(np.allclose(down, across, rtol=1e-4) or distinct > _BEST_WITH_ITSELF * len(rows))
