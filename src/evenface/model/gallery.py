"""What a gallery records, and what its four verbs return. Scores and thresholds are cosines."""

import re
from dataclasses import dataclass
from typing import Literal

from evenface.model.estimates import Finding


@dataclass(frozen=True)
class Component:
    """An encoder or a mitigation. `fingerprint` holds its file's hash, or None if only a name was given."""

    name: str
    fingerprint: str | None

    def differs_from(self, other: "Component") -> bool:
        if self.fingerprint and other.fingerprint:
            return self.fingerprint != other.fingerprint
        return self.name.casefold() != other.name.casefold()

    def __str__(self) -> str:
        short = re.sub(r"([0-9a-f]{12})[0-9a-f]{52}", r"\1", self.fingerprint or "")
        return f"{self.name} ({short})" if short else self.name


@dataclass(frozen=True)
class Pipeline:
    """What made the vectors. `dimension` is the encoder's, before any mitigation."""

    dimension: int
    encoder: Component | None
    mitigation: Component | None


@dataclass(frozen=True)
class SearchThreshold:
    gallery_size: int
    target_fpir: float
    threshold: float


@dataclass(frozen=True)
class Thresholds:
    """`audit_sha256` is None for a threshold that was typed in. `caveats` come with every decision."""

    verification: float
    target_fmr: float | None
    search: tuple[SearchThreshold, ...]
    audit_sha256: str | None
    caveats: tuple[Finding, ...]


@dataclass(frozen=True)
class Settings:
    pipeline: Pipeline
    thresholds: Thresholds | None


@dataclass(frozen=True, kw_only=True)
class Enrolment:
    """`without_face` names the inputs that gave no vector. `people` and `faces` are the gallery's totals."""

    format: Literal["evenface.enroll"] = "evenface.enroll"
    version: Literal[1] = 1
    added: int
    already_enrolled: int
    without_face: tuple[str, ...]
    people: int
    faces: int
    settings: Settings
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Decision:
    """A face against the person it claims to be. Without a face there is no score, and no match."""

    face: str
    person: str
    status: str
    score: float | None
    match: bool


@dataclass(frozen=True, kw_only=True)
class Verification:
    format: Literal["evenface.verify"] = "evenface.verify"
    version: Literal[1] = 1
    threshold: float
    target_fmr: float | None
    decisions: tuple[Decision, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Candidate:
    person: str
    score: float
    match: bool


@dataclass(frozen=True)
class Search:
    """`person` is the first candidate if that reaches the threshold, else None."""

    face: str
    status: str
    person: str | None
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True, kw_only=True)
class Identities:
    """`target_fpir` is set only where an audit set the threshold for a gallery at least this large."""

    format: Literal["evenface.identify"] = "evenface.identify"
    version: Literal[1] = 1
    people: int
    threshold: float
    target_fpir: float | None
    searches: tuple[Search, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, kw_only=True)
class Forgetting:
    """Counts only, so that a log of it names nobody."""

    format: Literal["evenface.forget"] = "evenface.forget"
    version: Literal[1] = 1
    people_removed: int
    faces_removed: int
    people: int
    faces: int
