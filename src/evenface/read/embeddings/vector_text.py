"""Parses vectors written as text, as pgvector, JSON, PostgreSQL's arrays, Python and NumPy print them."""

import re

import numpy as np
import polars as pl

from evenface.core.arrays import Floats
from evenface.read.headers import NO_NUMBER
from evenface.read.table import InputTable
from evenface.read.values import as_text, shown

_BLANK = (*NO_NUMBER, r"\n", "[]", "{}", r"\x")  # \N is a null in a database's export
_NUMBER = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|null))"
_BRACKETED = rf"""^\s*(?:array|tensor)?(?:[\[{{(]\s*)+(?:["']|(?:np|numpy)\.\w+\()?{_NUMBER}["')]?[,\s]"""
_BARE = rf"^\s*(?:{_NUMBER}[,\s]+){{2}}{_NUMBER}"
_CALL = re.compile(r"(?:array|tensor)\((\[.*\])[^\[\]]*\)", re.DOTALL)
_SCALAR = re.compile(r"(?:np|numpy)\.\w{1,10}\(([^()]{1,40})\)")
_NULL = re.compile("null|none", re.IGNORECASE)
_MAX_BRACKETS = 2  # a batch of one
_SAMPLE_CELLS = 200
_ABRIDGED_WIDTH = 1000  # past this many values, NumPy prints '...' for most of them


def text_width(text: pl.Series, *, bare: bool) -> int:
    """Says about how many values the cells list, or 0 unless most are vectors, perhaps `bare` of brackets."""
    text = text.drop_nulls().head(_SAMPLE_CELLS)
    text = text.filter(~text.str.slice(0, 16).str.strip_chars().str.to_lowercase().is_in(_BLANK))
    vectors = text.filter(text.str.contains(f"{_BRACKETED}|{_BARE}" if bare else _BRACKETED))
    if 2 * len(vectors) <= len(text):
        return 0
    first = vectors[0]
    if "..." in first:
        return _ABRIDGED_WIDTH
    return len(first.split("," if "," in first else None))


def parse_vectors(batch: InputTable, name: str) -> list[Floats]:
    """Parses each cell's numbers. A blank has none."""
    vectors = []
    for index, cell in enumerate(as_text(batch.frame[name]).fill_null("")):
        if "..." in cell or "…" in cell:
            raise batch.error(
                index,
                name,
                "the vector was printed with '...' in place of most of its values",
                "Export it again in full: write vector.tolist(), or save the table as Parquet.",
                code="vector-abridged",
            )
        try:
            vectors.append(numbers_in(cell))
        except ValueError as error:
            raise batch.error(
                index,
                name,
                f"{shown(cell)} is not one whole vector of numbers",
                "Write it like [0.1,0.2,0.3], or leave the cell blank if no face was found.",
                code="not-a-vector",
            ) from error
    return vectors


def is_blank(text: str) -> bool:
    return text.strip()[:16].lower() in _BLANK


def numbers_in(text: str) -> Floats:
    """Strips a cell down to its numbers. Each slow substitution runs only if a quick test calls for it."""
    text = text.strip()
    if is_blank(text):
        return np.empty(0)
    if call := _CALL.fullmatch(text):
        text = call[1]
    for _ in range(_MAX_BRACKETS):
        if text[:1] + text[-1:] in ("[]", "{}", "()"):
            text = text[1:-1].strip()
    if "(" in text:
        text = _SCALAR.sub(r"\1", text)
    if "l" in text or "L" in text or "N" in text:
        text = _NULL.sub("nan", text)
    if "_" in text:  # Python would read 1_0 as ten
        raise ValueError("not a number")
    text = text.replace('"', "").replace("'", "").replace("−", "-")
    return np.array(text.split("," if "," in text else None), np.float64)
