"""Picks one of the tables in a file that may hold several: an SQLite file, or a JSON reply."""

from collections.abc import Collection, Mapping

from evenface.read import headers
from evenface.read.headers import key, listed, names_vectors
from evenface.read.sources import File


def choose_part(file: File, parts: Mapping[str, Collection[str]], what: str) -> str:
    """Picks the part that the user named, the only one, or the only one with scores or vectors.

    `parts` gives the names of each one's columns, and `what` says what they are, for an error.
    """
    if file.part is not None and file.part in parts:
        return file.part
    if not parts:
        raise file.error(f"it has no {what}", "Check the step that made it.", code="no-rows")
    names = headers.shortened(parts)
    if file.part is not None:
        problem = f"this is none of its {what}: {listed(parts)}"
        raise file.error(problem, "Write one of these after the #.", code="no-such-table", tables=names)
    likely = [name for name, columns in parts.items() if any(map(_is_measure, columns))] or list(parts)
    if len(likely) == 1:
        return likely[0]
    example = max(likely, key=lambda name: headers.known_names(list(parts[name])))
    problem = f"it has several {what}: {listed(parts)}"
    if file.given == "-":  # a pipe, or a reply in memory, has no name that a #PART could follow
        remedy = f"Give only the part that has the records, such as {example[:80]}."
        raise file.error(problem, remedy, code="several-tables", tables=names)
    remedy = f"Name one after the file, as in {file.name}#{example[:80]}."
    raise file.error(problem, remedy, code="several-tables", tables=names)._naming(file.given, example)


def _is_measure(column: str) -> bool:
    return key(column) in headers.SCORE or names_vectors(column)
