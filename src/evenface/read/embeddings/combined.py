"""Recognises one table that holds both people and vectors."""

from evenface.read import headers
from evenface.read.embeddings.vector_columns import LONG, list_columns, numbered_columns
from evenface.read.sides import sides
from evenface.read.table import InputTable, Stream
from evenface.read.values import as_text, label_share, mostly_numbers


def holds_vectors(stream: Stream) -> bool:
    """Tells whether a row is a face with its vector, rather than a pair with its score."""
    head = stream.head
    if not stream.headed or sides(head, *headers.PAIR_PERSON, *headers.PAIR_FACE, "key"):
        return False
    keys = {headers.key(name): name for name in head.frame.columns}
    labelled = any(label_share(head.frame[keys[name]]) > 0.5 for name in headers.LABEL if name in keys)
    scored = any(name in keys for name in (*headers.SCORE, *headers.BFW_SYSTEMS))
    names_faces = any(name in keys for name in (*headers.PERSON, *headers.FACE))
    if labelled and (scored or not names_faces):
        return False
    if "embedding" in keys and names_faces:
        return True
    if list_columns(head) and not labelled and (names_faces or not scored):
        return True
    numbered = next(iter(numbered_columns(stream)), [])
    # Beside a label or a score, a few numbered columns are more likely systems than dimensions.
    fewest = 2 if names_faces and not (labelled or scored) else LONG
    if len(numbered) < fewest:
        return False
    return mostly_numbers(head.frame[numbered[-1]]) and not _is_matrix(head, numbered)


def _is_matrix(head: InputTable, numbered: list[str]) -> bool:
    """Tells whether a table names the same faces down its side as along its top, as scores do."""
    first = head.frame.to_series(0)
    return first.name not in numbered and not numbered[0].isdigit() and as_text(first).is_in(numbered).all()
