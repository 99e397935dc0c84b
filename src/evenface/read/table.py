"""Defines the two types that every table format is read into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from evenface.core.arrays import Ints
from evenface.core.cached import cached_property
from evenface.core.errors import InputError
from evenface.read.headers import is_unnamed, key, listed, shortened
from evenface.read.sources import InputSource

HEAD_ROWS = 2000  # from which a table's layout is judged
BATCH_ROWS = 250_000


@dataclass(frozen=True, eq=False)
class InputTable:
    """Some rows of a table. `rows` numbers them as the user's editor does."""

    frame: pl.DataFrame
    rows: Ints
    origin: InputSource

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.frame.columns:
            names.setdefault(key(name), []).append(name)
        return names

    def find(self, *names: str) -> str | None:
        """Finds the column with the first of these names that the table has, in any case or spacing."""
        for name in names:
            found = self._by_key.get(key(name), [])
            if len(found) > 1:
                problem = f"{len(found)} columns have this name"
                raise InputError(
                    problem,
                    "Rename all but one.",
                    file=self.origin.label,
                    column=found[0],
                    code="ambiguous-column",
                )
            if found:
                return found[0]
        return None

    def column(self, name: str) -> pl.Series:
        """Gives the column with this name, in any case or spacing, or refuses the table."""
        found = self.find(name)
        if found is None:
            raise self.lacks_column(name, "Add it, or check the spelling.")
        return self.frame[found]

    def lacks(
        self, what: str, remedy: str, *, code: str = "no-column", name: str | None = None
    ) -> InputError:
        """Makes the error for a column that the table does not have.

        Its field `name` is the column that an option named, or None, and `columns` are the table's own.
        """
        columns = shortened(each for each in self.frame.columns if not is_unnamed(each))
        problem = f"there is no {what}" + (f" among: {listed(columns)}" if columns else "")
        return self.origin.error(problem, remedy, code=code, name=name, columns=columns)

    def lacks_column(self, name: str, remedy: str) -> InputError:
        """Makes the error for a column that was asked for by name."""
        return self.lacks(f"column {name!r}", remedy, name=name)

    def error(
        self, index: int, column: str | None, problem: str, remedy: str = "", **facts: Any
    ) -> InputError:
        """Makes an error that points to the row at this index."""
        row = int(self.rows[index])
        return InputError(problem, remedy, file=self.origin.label, row=row, column=column, **facts)


@dataclass(frozen=True, eq=False)
class Stream:
    """A table too long to hold as text: its first rows, and any of its columns in batches.

    Cells are as stored: text that is not yet stripped, or the numbers of a typed format.
    `headed` is false where the file names no columns.
    """

    head: InputTable
    batches: Callable[[Sequence[str]], Iterator[InputTable]]
    headed: bool = True
    separator: str | None = None

    @property
    def origin(self) -> InputSource:
        return self.head.origin


def stream_of(frame: pl.DataFrame, rows: Ints, origin: InputSource, *, headed: bool = True) -> Stream:
    """Makes a stream of a table that is all in memory."""

    def batches(columns: Sequence[str]) -> Iterator[InputTable]:
        chosen = frame[list(columns)]
        for start in range(0, len(rows), BATCH_ROWS):
            yield InputTable(chosen.slice(start, BATCH_ROWS), rows[start : start + BATCH_ROWS], origin)

    return Stream(InputTable(frame.head(HEAD_ROWS), rows[:HEAD_ROWS], origin), batches, headed)


def row_numbers(count: int) -> Ints:
    """Numbers the rows of a table that has no lines of its own, from 1."""
    return np.arange(1, count + 1, dtype=np.int32)
