"""The public functions `check`, `audit`, `plan` and `demo`."""

from collections.abc import Mapping, Sequence
from typing import Any

import evenface
from evenface.api.verb import Names, NamesOrDict, verb
from evenface.options.auditing import AuditOptions, CheckOptions, DemoOptions, PlanOptions
from evenface.options.types import PathLike, Source


@verb(CheckOptions, "evenface.auditing.check:check")
def check(
    *inputs: Source,
    faces: Source | None = None,
    pairs: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    genuine: Source | None = None,
    impostor: Source | None = None,
    group: Names = None,
    score: Names = None,
    columns: Names = None,
    format: str | None = None,
    genuine_label: Names = None,
    impostor_label: Names = None,
    allow_missing: bool = False,
    group_by_file: bool = False,
    distance: bool = False,
    metric: str = "cosine",
    drop_repeats: bool = False,
    max_faces: int | None = None,
    not_null: Names = None,
    map: NamesOrDict = None,
    where: Names = None,
    person_from: str | None = None,
    bands: NamesOrDict = None,
    roles: str | None = None,
    attempt: Names = None,
    no_score: float | Names = None,
    transaction: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> "evenface.CheckResult":
    """Read an audit's input, and say what it holds and what is wrong with it.

    Returns
    -------
    CheckResult

    Raises
    ------
    InputError
        If an audit would refuse the input.

    Examples
    --------
    >>> result = evenface.check("out/inputs/scores.csv")
    """


@verb(AuditOptions, "evenface.auditing.audit:audit")
def audit(
    *inputs: Source,
    faces: Source | None = None,
    pairs: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    genuine: Source | None = None,
    impostor: Source | None = None,
    group: Names = None,
    score: Names = None,
    columns: Names = None,
    format: str | None = None,
    genuine_label: Names = None,
    impostor_label: Names = None,
    allow_missing: bool | None = None,
    group_by_file: bool | None = None,
    distance: bool | None = None,
    metric: str | None = None,
    normalise: bool | None = None,
    drop_repeats: bool | None = None,
    max_faces: int | None = None,
    not_null: Names = None,
    map: NamesOrDict = None,
    where: Names = None,
    person_from: str | None = None,
    bands: NamesOrDict = None,
    roles: str | None = None,
    attempt: Names = None,
    no_score: float | Names = None,
    encoding: str | None = None,
    fmr: float | Sequence[float] | None = None,
    fnmr: float | Sequence[float] | None = None,
    threshold: float | str | Mapping[str, Any] | Sequence[Any] | None = None,
    certify: float | Sequence[float] | None = None,
    baseline: Source | None = None,
    different_rows: bool | None = None,
    adjust: Names = None,
    impostors: str | None = None,
    mitigation: Source | None = None,
    held_out: bool = False,
    gate: Names = None,
    unscored: str | None = None,
    enrolled: int | None = None,
    tries: int | None = None,
    transaction: str | None = None,
    enough_photos_only: bool | None = None,
    draws: int | None = None,
    independent_pairs: bool | None = None,
    identification: bool | None = None,
    names: bool | None = None,
    photos: PathLike | None = None,
    rename: NamesOrDict = None,
    about: PathLike | None = None,
    verbose: bool | None = None,
    seed: int | None = None,
    config: PathLike | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
) -> "evenface.AuditResult":
    """Measure error rates by group, with 95% intervals that take the person as the unit.

    The keywords are the command's flags. One that is None comes from `config`, or else has its default.

    Returns
    -------
    AuditResult

    Raises
    ------
    InputError
        If an input cannot be used, or options contradict each other.

    Examples
    --------
    >>> result = evenface.audit("out/inputs/scores.csv", fmr=0.01, gate="fmr_max_min<=2")
    """


@verb(PlanOptions, "evenface.auditing.planning.plan:plan")
def plan(
    *inputs: Source,
    gate: Names = None,
    expect: NamesOrDict = None,
    groups: int | None = None,
    faces_per_person: int | None = None,
    power: float = 0.8,
    calls: int | None = None,
    threshold: float | None = None,
    fmr: float | None = None,
    impostors: str = "within",
    unscored: str | None = None,
    enrolled: int | None = None,
    tries: int | None = None,
    transaction: str | None = None,
    mitigation: Source | None = None,
    held_out: bool = False,
    normalise: bool = False,
    faces: Source | None = None,
    pairs: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    genuine: Source | None = None,
    impostor: Source | None = None,
    group: Names = None,
    score: Names = None,
    columns: Names = None,
    format: str | None = None,
    genuine_label: Names = None,
    impostor_label: Names = None,
    allow_missing: bool = False,
    group_by_file: bool = False,
    distance: bool = False,
    metric: str = "cosine",
    drop_repeats: bool = False,
    max_faces: int | None = None,
    not_null: Names = None,
    map: NamesOrDict = None,
    where: Names = None,
    person_from: str | None = None,
    bands: NamesOrDict = None,
    roles: str | None = None,
    attempt: Names = None,
    no_score: float | Names = None,
    encoding: str | None = None,
    seed: int = 0,
) -> "evenface.PlanResult":
    """Say how many people, faces and pairs a test needs for a gate to pass, at a fixed threshold.

    Returns
    -------
    PlanResult

    Raises
    ------
    InputError
        If a rule cannot be planned for, lacks a rate, or could never pass at these rates.

    Examples
    --------
    >>> result = evenface.plan("out/inputs/scores.csv", fmr=0.01, gate="group_fnmr<=0.3")
    """


@verb(DemoOptions, "evenface.tour.demo:demo")
def demo(*, seed: int = 0) -> "evenface.DemoResult":
    """Audit 8 groups × 100 people × 25 simulated faces, then probe, mitigate, gate and search.

    Returns
    -------
    DemoResult

    Examples
    --------
    >>> result = evenface.demo()
    """
