"""How to read the input, as the user said it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, get_args

from evenface.core.paths import expanded, matches

# A path, "-" for standard input, a NumPy array, or a pandas or Polars frame.
Source = Any
PathLike = str | os.PathLike[str]
Metric = Literal["cosine", "euclidean", "sqeuclidean"]

METRICS = get_args(Metric)
TABLE_FORMATS = ("table", "bfw", "bob", "bt4vt")
LIST_FORMATS = ("lfw", "list", "voxceleb", "ijb", "calfw")
ARRAY_FORMATS = ("matrix", "embeddings")
IMPOSTOR_FORMATS = ("histogram", "scores")
FORMATS = (
    f"For INPUT: {', '.join(TABLE_FORMATS + ARRAY_FORMATS)}; for --pairs: {', '.join(LIST_FORMATS)}; "
    f"for --impostor: {', '.join(IMPOSTOR_FORMATS)}."
)
FILES = ("faces", "pairs", "people", "templates", "genuine", "impostor")
# Results record these whether or not they were set. Any later option is recorded only when it is set.
ALWAYS_RECORDED = (
    "group", "score", "columns", "format", "group_by_file", "distance", "metric", "drop_repeats", "max_faces",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """The input options of every verb. `pairs`, `genuine` and `impostor` may each be a list of sources.

    A new one is a field here, a flag in `cli/flags.py`, and a keyword of each verb that takes it.
    """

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
    distance: bool = False
    metric: Metric = "cosine"
    drop_repeats: bool = False
    max_faces: int | None = None
    encoding: str | None = None
    map: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    person_from: str | None = None
    no_score: tuple[str, ...] = ()
    bands: tuple[str, ...] = ()
    roles: str | None = None
    attempt: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()
    seed: int = 0

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """From a verb's `locals()`."""
        given = {field.name: keywords[field.name] for field in fields(cls) if field.name in keywords}
        given |= {name: names(value) for name, value in given.items() if getattr(cls, name) == ()}
        return cls(**given).expanded()

    def expanded(self) -> Self:
        """With the files of each pattern, in the options that take several."""
        changes: dict[str, Any] = {}
        for name in ("pairs", "genuine", "impostor"):
            given = several(getattr(self, name))
            if any(matches(each) for each in given if isinstance(each, str | os.PathLike)):
                changes[name] = files[0] if len(files := expanded(given)) == 1 else files
        return replace(self, **changes)

    def files_of(self, inputs: Iterable[Source]) -> tuple[Source, ...]:
        """A pattern of score files is several inputs. One of embeddings stays one: they are its shards."""
        return tuple(expanded(inputs) if self.faces is None and self.templates is None else inputs)

    def described(self) -> tuple[str, ...]:
        """The columns that are named as describing faces."""
        banded = (each.rpartition("=")[0].strip() for each in self.bands)
        return (*self.group, *banded, *self.attempt, *self.adjust, *filter(None, [self.roles]))

    def recorded(self, always: Iterable[str] = ()) -> dict[str, Any]:
        """For a result's provenance: those named in `always`, then any later option that is set."""
        later = (f for f in fields(ReadOptions) if f.name not in (*FILES, *ALWAYS_RECORDED, "seed"))
        changed = (field.name for field in later if getattr(self, field.name) != field.default)
        return {name: getattr(self, name) for name in (*always, *changed)}


def several(given: Source | None) -> list[Source]:
    """No source, one, or a list of them. A list of numbers, vectors or records is one source."""
    if given is None:
        return []
    if isinstance(given, list | tuple) and all(map(is_whole_source, given)):
        return list(given)
    return [given]


def is_whole_source(item: object) -> bool:
    return isinstance(item, str | os.PathLike) or getattr(item, "ndim", 0) > 1 or hasattr(item, "columns")


Names = str | Sequence[str] | None
Roles = Mapping[str, str] | Names
Codes = float | Names


def names(given: Iterable[object] | float | None) -> tuple[str, ...]:
    """A repeatable flag's value: nothing, one name or several."""
    if given is None:
        return ()
    if isinstance(given, Mapping):
        return tuple(f"{role}={column}" for role, column in given.items())
    return (str(given),) if isinstance(given, str | int | float) else tuple(map(str, given))
