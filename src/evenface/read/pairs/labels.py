"""Reads a column of labels as genuine and impostor, by the usual words or by the user's own."""

from collections import Counter

import numpy as np
import polars as pl

from evenface.core.arrays import Bools
from evenface.core.errors import InputError
from evenface.options.inputs import InputOptions
from evenface.read.headers import LABEL_WORDS, is_unnamed, listed
from evenface.read.table import InputTable, Stream
from evenface.read.values import as_text, label_word, shown

_MOST_LABELS = 6  # a column with more values is probably something else, so no command is suggested


def label_words(options: InputOptions) -> dict[str, bool]:
    """Says of each label whether it means a genuine pair. A kind that the user names has no other words."""
    genuine, impostor = (
        set(map(label_word, each)) for each in (options.genuine_label, options.impostor_label)
    )
    if both := genuine & impostor:
        problem = f"{shown(min(both))} is named as both kinds of label"
        raise InputError(problem, "Name it once.", code="conflicting-options")
    usual = {word: same for word, same in LABEL_WORDS.items() if not (genuine if same else impostor)}
    return usual | dict.fromkeys(genuine, True) | dict.fromkeys(impostor, False)


class Genuine:
    """Reads a label column's batches. No unknown label is ever taken for an impostor."""

    def __init__(self, stream: Stream, name: str, options: InputOptions) -> None:
        self._stream, self._name, self._options = stream, name, options
        self._words, self._seen = label_words(options), set[str]()
        if options.genuine_label or options.impostor_label:
            stream.origin.note("labels-named")

    def read(self, table: InputTable) -> Bools:
        """Marks the genuine pairs of the next batch."""
        column = as_text(table.frame[self._name]).fill_null("")
        genuine = []
        for spelling in column.unique(maintain_order=True):
            word = label_word(spelling)
            self._seen.add(word)
            if word not in self._words or self._mixes_marks():
                raise self._refusal(table, int((column == spelling).arg_true()[0]), spelling)
            if self._words[word]:
                genuine.append(spelling)
        return np.asarray(column.is_in(genuine).to_numpy(), bool)

    def _mixes_marks(self) -> bool:
        """Tells whether both 0 and -1 were seen, and the user has not said what they mean."""
        named = map(label_word, (*self._options.genuine_label, *self._options.impostor_label))
        return {"0", "-1"} <= self._seen.difference(named)

    def _refusal(self, table: InputTable, index: int, spelling: str) -> InputError:
        """Makes the error for a label. If the column has both kinds besides, it suggests leaving rows out.

        The field `labels` lists the column's values, the commonest first, if they are few.
        """
        word, cells = label_word(spelling), self._values()
        if word in self._words:
            code, problem = "mixed-labels", "the labels mix 0 with -1, so one may mean 'unknown'"
        elif word:
            code, problem = "not-a-label", f"{shown(spelling)} is not a label"
        else:
            code, problem = "blank-cell", "the label is blank"
        others = [cell for cell in cells if label_word(cell) == word or label_word(cell) not in self._words]
        kinds = {self._words[label_word(cell)] for cell in cells if cell not in others}
        name = "label" if is_unnamed(self._name) else self._name
        remedy = f"The column has {listed(map(repr, cells), _MOST_LABELS)}. " if cells else ""
        remedy += "Use 1/0 or genuine/impostor, or name your own with --genuine-label and --impostor-label."
        can_leave_out = self._options.templates is None
        if can_leave_out:
            leave_out = shown(f"{name}!={spelling.strip()}")
            remedy += f" If such rows are neither kind of pair, leave them out with --where {leave_out}."
        error = table.error(index, self._name, problem, remedy, code=code, cell=spelling, labels=cells)
        if len(kinds) < 2 or not can_leave_out:
            return error
        return error._suggesting(*(part for cell in others for part in ("--where", f"{name}!={cell}")))

    def _values(self) -> list[str]:
        """Lists the column's values, the commonest first, or none if there are many."""
        counts = Counter[str]()
        for batch in self._stream.batches([self._name]):
            cells = as_text(batch.frame[self._name]).fill_null("").str.strip_chars().str.to_lowercase()
            counts.update(dict(cells.rename("cell").value_counts().sort(pl.col("cell")).rows()))
            if len(counts) > _MOST_LABELS:
                return []
        return [cell for cell, _ in counts.most_common()]
