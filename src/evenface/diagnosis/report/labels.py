"""The suspect labels, for someone to review."""

from collections.abc import Mapping

from evenface.core import words
from evenface.diagnosis.report.policies import OVERALL
from evenface.diagnosis.result import Diagnosis, Suspect
from evenface.diagnosis.suspects import STRANGERS_CLOSER
from evenface.render.document import Block, Cell, Record, Section, Table, table_of

MOST_SHOWN = 50  # suspects on the page; the CSV has them all


def label_blocks(diagnosis: Diagnosis, thumbnails: Mapping[int, bytes]) -> list[Block]:
    """Gives the section on suspects. `thumbnails` are JPEGs, by their rows in the embeddings."""
    if diagnosis.labels is None:
        return []
    shown = diagnosis.suspects[:MOST_SHOWN]
    note = "Rows are those of the embeddings, counted from 0."
    if len(shown) < len(diagnosis.suspects):
        note += f" diagnose-suspects.csv lists all {len(diagnosis.suspects):,}."
    records = [_record(suspect, thumbnails) for suspect in shown]
    listed = table_of(
        "The photos least like their person", records, note, text_columns=4 if thumbnails else 3
    )
    return [
        "Each photo is compared with the other photos of the person it is labelled as. Its label is suspect "
        f"if more than {words.exact_percent(STRANGERS_CLOSER)} of the photos of strangers in the same group "
        "are a better match. Some suspect photos show someone else, and some are only hard to recognise, so "
        "look at each and correct the labels that are wrong. Dropping them without looking would make the "
        "system seem better than it is.",
        label_table(diagnosis),
        Section("The photos to review", [listed], folded=not thumbnails),
    ]


def label_table(diagnosis: Diagnosis) -> Table | None:
    """Tabulates each group's share of suspects."""
    if (labels := diagnosis.labels) is None:
        return None
    rates = [(OVERALL, labels.overall), *labels.groups.items()]
    return Table("Photos with suspect labels", ["Group", "Share of those checked"], rates)


def _record(suspect: Suspect, thumbnails: Mapping[int, bytes]) -> Record:
    def photos(*rows: int) -> tuple[bytes, ...]:
        return tuple(thumbnails[row] for row in rows if row in thumbnails)

    typical = ", ".join(map(str, suspect.typical_rows))
    return {
        "Row": Cell(str(suspect.row), tuple(filter(None, [suspect.face]))),
        **({"Photo": Cell("", photos=photos(suspect.row))} if thumbnails else {}),
        "Rows of this person's typical photos": Cell(
            typical, tuple(filter(None, [suspect.person])), photos=photos(*suspect.typical_rows)
        ),
        "Group": suspect.group or "none",
        "Strangers' photos that match better": words.percent(suspect.strangers_closer),
    }
