"""How to read the input, as the user said it."""

from dataclasses import dataclass
from typing import Any

# A path, "-" for standard input, a NumPy array, or a pandas or Polars frame.
Source = Any


@dataclass(frozen=True, eq=False)
class ReadOptions:
    faces: Source | None = None
    pairs: Source | None = None
    people: Source | None = None
    templates: Source | None = None
    genuine: Source | None = None
    impostor: Source | None = None
    group: tuple[str, ...] = ()
    score: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    format: str | None = None
    group_by_file: bool = False
