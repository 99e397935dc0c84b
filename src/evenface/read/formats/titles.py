"""Finds the title above a text table, which must be told from its header and from a broken first row."""

import re
from collections.abc import Sequence

from evenface.read import headers

MOST_TITLES = 5  # lines
_YEAR = re.compile(r"(19|20)\d\d")


def without_titles(rows: dict[int, list[str]], *, spaced: bool) -> dict[int, list[str]]:
    """Drops the first rows that are prose, above rows with numbers or labels. Rows come by their lines."""
    lines, cells = list(rows), list(rows.values())
    prose = next((at for at, row in enumerate(cells[: MOST_TITLES + 2]) if not _is_prose(row)), 0)
    data = cells[prose:]
    if not prose or 2 * sum(map(_is_prose, data)) >= len(data):
        return rows
    width, shapes = headers.commonest(map(len, data)), {_shape(row[0]) for row in data}
    is_double_spaced = len(data) > 1 and lines[prose + 1] - lines[prose] > 1
    for at, row in enumerate(cells[:prose]):
        if headers.known_names(row) > 1 or _is_like(row, data):
            break
        # The first column may have no name, and the header may end in a separator.
        could_be_header = len(row) == width or headers.filled(row) == width or _names_all_but_first(row, data)
        stands_apart = lines[at + 1] - lines[at] > 1 and not is_double_spaced
        is_above_header = at + 1 < prose and (len(cells[at + 1]) == width or row[0] == "#")
        if could_be_header:
            # Split at spaces, a sentence may have as many words as there are columns.
            is_sentence = any(word.endswith((",", ":")) for word in row)
            is_title = spaced and (
                is_above_header or is_sentence or (stands_apart and not headers.known_names(row))
            )
        else:
            is_title = stands_apart or is_above_header or _shape(row[0]) not in shapes
        if not is_title:
            break
    else:
        at = prose
    return dict(zip(lines[at:], cells[at:], strict=True))


def _is_prose(row: Sequence[str]) -> bool:
    return not any(headers.is_value(cell) and not _YEAR.fullmatch(cell) for cell in row)


def _is_like(row: Sequence[str], data: Sequence[Sequence[str]]) -> bool:
    """Tells whether a row is data in words, such as `a.jpg b.jpg same`: a cell recurs in its column."""
    alike = (other for other in data if len(other) == len(row))
    return any(
        cell.strip() and cell == below for other in alike for cell, below in zip(row, other, strict=True)
    )


def _names_all_but_first(row: Sequence[str], data: Sequence[Sequence[str]]) -> bool:
    """Tells whether a row may name the columns of numbers after one of names, as R and CelebA write it."""
    first = data[0]
    if len(row) != len(first) - 1 or any(" " in cell.strip() for cell in row):
        return False
    return first[0] == "1" or not headers.is_number(first[0]) or headers.known_names(row) > 0


def _shape(cell: str) -> str:
    """Gives a cell's pattern of letters, digits and signs, which ids of one kind share."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", cell.strip()))
