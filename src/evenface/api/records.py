"""A result's records as a table."""

from collections.abc import Sequence
from dataclasses import astuple, fields
from typing import Any

import polars as pl


def frame_of(records: Sequence[Any], kind: type) -> pl.DataFrame:
    """A column for each field of the dataclass `kind`, even where there are no records."""
    columns = [field.name for field in fields(kind)]
    return pl.DataFrame([astuple(each) for each in records], columns, orient="row", infer_schema_length=None)
