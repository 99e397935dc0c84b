"""Findings about how the input's files were understood."""

from collections.abc import Iterable, Iterator

from evenface.core.estimates import Finding
from evenface.core.provenance import InputFile
from evenface.core.words import listing, plural
from evenface.findings.notes import MOST_COLUMNS
from evenface.findings.wording import Text, finding

_MOST_MERGED = 10  # groups to name in a message


def _assumed_encoding(file: str, encoding: str) -> Text:
    return Text(
        f"{file} is not UTF-8, and was read as {encoding}.",
        "If its names look garbled, give its encoding with --encoding, such as --encoding cp1251.",
    )


@finding("encoding-assumed", "warning")
def read_as_windows_1252(*, file: str, encoding: str) -> Text:
    return _assumed_encoding(file, encoding)


@finding("encoding-assumed", "info")
def read_as_wide_unicode(*, file: str, encoding: str) -> Text:
    return _assumed_encoding(file, encoding)


@finding("several-faces", "warning")
def several_faces_in_a_store(*, file: str, photos: int) -> Text:
    return Text(
        f"{file} has several faces for {photos:,} of its photos, and each was taken to be the folder's "
        "person.",
        "Any bystander among them adds false non-matches: keep one face for each photo.",
    )


@finding("roles-not-used", "info")
def roles_not_used() -> Text:
    return Text("This command treats references and probes alike, whatever --roles says of them.")


def about_files(files: Iterable[InputFile]) -> Iterator[Finding]:
    """Gives a finding for each guess that was needed to read these files."""
    for file in files:
        if assumed := file.note("encoding-assumed"):
            # Any bytes can be read as Windows-1252, while UTF-16 and UTF-32 are hard to mistake.
            found = read_as_windows_1252 if assumed["encoding"] == "Windows-1252" else read_as_wide_unicode
            yield found(file=file.name, encoding=assumed["encoding"])
        if (folders := file.note("people-from-folders")) and folders["crowded_photos"]:
            yield several_faces_in_a_store(file=file.name, photos=folders["crowded_photos"])


# Rows and pairs that were left out.


def _left_out_by_where(file: str, rows: int, total: int) -> str:
    return f"--where left out {rows:,} of the {total:,} rows of {file}."


@finding("rows-left-out", "info")
def rows_left_out_by_where(*, file: str, rows: int, total: int) -> Text:
    return Text(_left_out_by_where(file, rows, total))


@finding("rows-left-out", "warning")
def where_value_in_no_row(*, file: str, rows: int, total: int, conditions: list[str]) -> Text:
    return Text(
        _left_out_by_where(file, rows, total),
        f"No row has the value in {listing(conditions, MOST_COLUMNS)}: check its spelling.",
    )


@finding("rows-left-out", "info")
def pairs_left_out_by_roles(*, pairs: int, total: int) -> Text:
    return Text(f"--roles left out {pairs:,} of {total:,} pairs, which compare two references or two probes.")


@finding("pairs-left-out", "info")
def listed_pairs_left_out_by_where(*, file: str, pairs: int, total: int) -> Text:
    return Text(
        f"{pairs:,} of the {total:,} pairs of {file} have a face that --where left out, so they were left "
        "out too."
    )


@finding("photos-not-embedded", "warning")
def listed_photos_not_embedded(*, file: str, photos: int, pairs: int, total: int) -> Text:
    return Text(
        f"{photos:,} photos of {file} were not embedded, so {pairs:,} of its {total:,} pairs have no score.",
        "Unless --unscored says otherwise, the rates leave them out, and a gate also counts the genuine ones "
        "as refused.",
    )


@finding("matrix-lacks-faces", "warning")
def matrix_lacks_faces(*, file: str, faces: int, total: int) -> Text:
    return Text(
        f"{faces:,} of the {total:,} faces of {file} are only among its rows or only among its columns, so "
        "some of their pairs have no score.",
        "If it compares probes with references, say which is which with --roles COLUMN.",
    )


NOT_ATTACKS = "To count those rows as ordinary pairs, give --map attack= with no column."


@finding("attack-rows", "warning")
def rows_are_attacks(*, file: str, rows: int, total: int, columns: list[str]) -> Text:
    return Text(
        f"{rows:,} of the {total:,} rows of {file} are presentation attacks, going by "
        f"{listing(columns, MOST_COLUMNS)}, and count as neither genuine nor impostor pairs.",
        NOT_ATTACKS,
    )


@finding("attack-rows", "info")
def rows_marked_as_attacks(*, file: str, rows: int, total: int) -> Text:
    return Text(
        f"{rows:,} of the {total:,} rows of {file} are attacks, and count as neither genuine nor impostor "
        "pairs."
    )


@finding("scores-not-listed", "warning")
def scored_pairs_not_listed(*, file: str, list_file: str, pairs: int) -> Text:
    return Text(f"{pairs:,} scored pairs of {file} are not in {list_file}, and were left out.")


@finding("faces-in-no-template", "info")
def faces_in_no_template(*, faces: int, total: int) -> Text:
    return Text(f"{faces:,} of {total:,} faces are in no template, so they are in no pair.")


# Columns.


@finding("unused-columns", "info")
def numbers_not_taken_for_scores(*, columns: list[str]) -> Text:
    return Text(
        f"These columns were not read as scores: {listing(columns, MOST_COLUMNS)}.",
        "To audit any of them, name it with --score.",
    )


@finding("unused-columns", "warning")
def columns_in_only_some_files(*, role: str) -> Text:
    return Text(f"Only some of the files have {role} columns, so those were not used.")


def like_a_decision(column: str) -> Text:
    """Words a label that follows the scores exactly, for the finding below and for errors."""
    return Text(
        f"{column!r} follows exactly from a threshold on the score, as a system's own decision would",
        "Name the column of true labels with --map label=COLUMN. If this column is the true one, confirm it "
        f"with --map label={column}.",
    )


@finding("label-is-decision", "warning")
def label_may_be_a_decision(*, column: str) -> Text:
    observed, advice = like_a_decision(column)
    return Text(
        f"{observed}: scores lie close to that threshold on both sides, yet there is not one error.", advice
    )


# People and groups.


@finding("no-group", "warning")
def group_column_is_blank(*, column: str) -> Text:
    return Text(f"The column {column!r} is blank throughout, so there are no groups.")


@finding("no-group", "warning")
def people_table_not_used() -> Text:
    return Text("The table of people was not used.", "Name one of its columns with --group.")


@finding("unknown-people", "warning")
def people_not_in_people_table(*, people: int, total: int) -> Text:
    return Text(f"{people:,} of {total:,} people are not in the table of people, so have no group.")


@finding("merged-groups", "warning")
def group_spellings_merged(*, column: str, groups: dict[str, list[str]]) -> Text:
    """`groups` has each spelling that was kept, with those that were merged into it."""
    merged = [f"{' and '.join(map(repr, others))} into {kept!r}" for kept, others in groups.items()]
    return Text(
        f"Values of {column!r} that differ only in case or spaces were merged: "
        f"{'; '.join(merged[:_MOST_MERGED])}."
    )


@finding("attempt-attribute", "info")
def column_describes_attempts(*, column: str, people: int, total: int) -> Text:
    return Text(
        f"{column!r} has more than one value for {people:,} of {total:,} people, so it is taken to describe "
        "an attempt and not a person. Each pair takes the value of its probe, not of its reference."
    )


@finding("shared-face-names", "info")
def face_names_under_several_people(*, names: int) -> Text:
    return Text(
        f"{names:,} face names occur under more than one person, and were taken for different photos."
    )


@finding("people-from-pairs", "info")
def people_linked_by_genuine_pairs(*, people: int, templates: bool) -> Text:
    linked = "templates" if templates else "faces"
    return Text(
        f"As no people are named, {linked} linked by genuine pairs were taken to be one person. That gives "
        f"{plural(people, 'person', 'people')}."
    )


# LFW's list of pairs.


@finding("pair-count", "warning")
def pair_count_differs_from_first_line(*, promised: int, pairs: int) -> Text:
    return Text(
        f"The first line of the pairs file promises {promised:,} pairs, but {pairs:,} follow, so the pairs "
        "were not split into folds.",
        "The file may be cut short.",
    )


@finding("pairs-by-order", "warning")
def photo_numbers_taken_for_rows() -> Text:
    return Text(
        "The faces table has no column 'face', so a person's photos were numbered in the order of their rows."
    )
