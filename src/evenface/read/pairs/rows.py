"""Reads the rows of a pair table as codes and numbers, in one pass."""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import Labels, Pairs
from evenface.core.errors import InputError
from evenface.core.parallel import helper_thread
from evenface.options.inputs import InputOptions
from evenface.read.codes import Coder, Growing, PathCoder, first_blank
from evenface.read.nobody import without_nulls
from evenface.read.pairs.columns import PairColumns
from evenface.read.pairs.labels import Genuine
from evenface.read.table import Stream
from evenface.read.values import Numbers, shown

_ROWS_FOR_A_THREAD = 5_000  # a smaller batch is coded before a thread would have started


@dataclass(frozen=True, eq=False)
class PairRows:
    """The columns of a pair table as they were read. `genuine` is None where it has no label."""

    rows: Ints
    genuine: Bools | None
    person: Labels | None
    face: Labels | None
    fold: Labels | None
    attributes: dict[str, Labels]
    scores: dict[str, Floats]
    transaction: Labels | None = None


def read_pair_rows(stream: Stream, columns: PairColumns, options: InputOptions) -> PairRows:
    """Reads these columns, batch by batch. A column that is blank throughout counts as absent."""
    person = Coder(columns.person) if columns.person else None
    face = PathCoder(columns.face) if columns.face else None
    fold = Coder([columns.fold]) if columns.fold else None
    transaction = Coder([columns.transaction]) if columns.transaction else None
    attributes = {name: Coder(names) for name, names in columns.attributes.items()}
    labels = Genuine(stream, columns.label, options) if columns.label else None
    scores = {
        name: (Numbers(name, stream.separator, options.no_score), Growing(np.float64))
        for name in columns.scores
    }
    rows, genuine = Growing(np.int32), Growing(bool)

    with helper_thread() as pool:
        for batch in stream.batches(columns.names()):
            coding = None
            if face and len(batch) >= _ROWS_FOR_A_THREAD:
                # The long names of faces take as long as all the other columns.
                coding = pool.submit(face.add, batch.frame)
            elif face:
                face.add(batch.frame)
            rows.add(batch.rows)
            if labels:
                genuine.add(labels.read(batch))
            for numbers, values in scores.values():
                values.add(numbers.read(batch))
            for coder in filter(None, (person, fold, transaction, *attributes.values())):
                coder.add(batch.frame)
            if coding:
                coding.result()

    def finished(coder: Coder | None, *, filled: bool) -> Labels | None:
        if coder is None:
            return None
        values = coder.finish()
        ids = values if coder is face else without_nulls(values)
        if not ids.names and coder is not transaction:  # which the user has asked for by name
            return None
        if filled and (blank := first_blank(ids)):
            error = InputError(
                "the cell is blank or a null",
                "Fill it in, or remove the column.",
                file=stream.origin.label,
                row=int(rows.array()[blank[0]]),
                column=coder.columns[blank[1]],
                code="blank-cell",
            )
            raise error._suggesting("--where", f"{coder.columns[0]}!=") if columns.scores else error
        return values

    return PairRows(
        rows=rows.array(),
        genuine=genuine.array() if labels else None,
        person=finished(person, filled=False),
        face=finished(face, filled=False),
        fold=finished(fold, filled=True),
        transaction=finished(transaction, filled=True),
        attributes={name: coder.finish(as_written=True) for name, coder in attributes.items()},
        scores={name: values.array() for name, (_, values) in scores.items()},
    )


def refuse_contradictions(pairs: Pairs, file: str, column: str | None) -> None:
    """Stops where a label says one thing and the identities the other."""
    if pairs.person is None or pairs.rows is None:
        return
    wrong = (pairs.person.codes[:, 0] == pairs.person.codes[:, 1]) != pairs.genuine
    if not wrong.any():
        return
    index, count = int(wrong.argmax()), int(wrong.sum())
    one, other = (shown(pairs.person.names[code]) for code in pairs.person.codes[index])
    said = f"genuine, but the people are {one} and {other}"
    if not pairs.genuine[index]:
        said = f"impostor, but both faces are of {one}"
    remedy = "Correct the labels or the ids. Ids must differ between people, also across groups."
    if count == len(wrong):
        remedy = "The labels seem inverted: 1 must mean the same person. Invert them."
    elif column:
        remedy += " If the label is the system's own decision, give --map label= with no column."
    raise InputError(
        f"the label contradicts the identities: it says {said} ({count:,} of {len(wrong):,} pairs do so)",
        remedy,
        file=file,
        row=int(pairs.rows[index]),
        column=column,
        code="label-contradicts-people",
        pairs=count,
        total=len(wrong),
    )
