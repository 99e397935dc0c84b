"""What `check` found. Field names are the keys of its JSON."""

from dataclasses import dataclass
from typing import Literal

from evenface.model.estimates import Finding, Provenance


@dataclass(frozen=True)
class Census:
    """Counts, scored or not. A group's pairs have both faces in it. None: the input does not say."""

    people: int | None
    faces: int | None
    genuine_pairs: int
    impostor_pairs: int


@dataclass(frozen=True)
class Contents:
    """Systems that share their pairs. `pairs` is "scored" for a table, else "listed" or "all"."""

    systems: tuple[str, ...]
    pairs: Literal["scored", "listed", "all"]
    folds: int | None
    overall: Census
    groups: dict[str, Census]


@dataclass(frozen=True, kw_only=True)
class Check:
    """`provenance.inputs` says how each file was read."""

    format: Literal["evenface.check"] = "evenface.check"
    version: Literal[1] = 1
    attribute: str | None
    contents: tuple[Contents, ...]
    findings: tuple[Finding, ...]
    provenance: Provenance
