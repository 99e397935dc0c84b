"""The public functions `probe`, `compare`, `fit`, `apply` and `export`."""

from collections.abc import Sequence
from typing import Any

import evenface
from evenface.api.verb import Names, NamesOrDict, verb
from evenface.options.mitigation import ApplyOptions, CompareOptions, ExportOptions, FitOptions, ProbeOptions
from evenface.options.types import PathLike, Source


@verb(ProbeOptions, "evenface.gallery.probe:probe")
def probe(
    embeddings: Source,
    faces: Source | None = None,
    *,
    group: Names = None,
    mitigation: Source | None = None,
    method: Any = None,
    also: Source | None = None,
    also_faces: Source | None = None,
    key: PathLike | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    drop_repeats: bool = False,
    max_faces: int | None = None,
    not_null: Names = None,
    roles: str | None = None,
    attempt: Names = None,
    map: NamesOrDict = None,
    where: Names = None,
    person_from: str | None = None,
    bands: NamesOrDict = None,
    rename: NamesOrDict = None,
    encoding: str | None = None,
    seed: int = 0,
) -> "evenface.ProbeResult":
    """Train attackers to guess attributes from embeddings, and test them on other people.

    Returns
    -------
    ProbeResult

    Raises
    ------
    InputError
        If an input cannot be used, or no attribute has enough people.

    Examples
    --------
    >>> result = evenface.probe("out/inputs/embeddings.npy", "out/inputs/faces.csv", group="gender")
    """


@verb(CompareOptions, "evenface.comparison.compare:compare")
def compare(
    embeddings: Source,
    faces: Source | None = None,
    *,
    group: Names = None,
    method: Any = None,
    fmr: float | Sequence[float] | None = None,
    budget: float | Sequence[float] | None = None,
    enrolled: int | None = None,
    tries: int | None = None,
    pairs: Source | None = None,
    format: str | None = None,
    genuine_label: Names = None,
    impostor_label: Names = None,
    allow_missing: bool = False,
    fit_on: Source | None = None,
    fit_faces: Source | None = None,
    photos: PathLike | None = None,
    also: Source | None = None,
    also_faces: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    drop_repeats: bool = False,
    max_faces: int | None = None,
    not_null: Names = None,
    roles: str | None = None,
    attempt: Names = None,
    map: NamesOrDict = None,
    where: Names = None,
    person_from: str | None = None,
    bands: NamesOrDict = None,
    rename: NamesOrDict = None,
    encoding: str | None = None,
    seed: int = 0,
) -> "evenface.CompareResult":
    """Try mitigations on people they were not fitted on, and recommend one, or none.

    Returns
    -------
    CompareResult

    Raises
    ------
    InputError
        If an input cannot be used, or a method that was named cannot be fitted.

    Examples
    --------
    >>> result = evenface.compare("out/inputs/embeddings.npy", "out/inputs/faces.csv", method="leace")
    """


@verb(FitOptions, "evenface.mitigate.fit:fit")
def fit(
    embeddings: Source,
    faces: Source | None = None,
    *,
    group: Names = None,
    method: str | None = None,
    fmr: float = 1e-3,
    budget: float | None = None,
    hold_out: float | None = None,
    lambda_: float | None = None,
    layers: int | Sequence[int] | None = None,
    epochs: float | None = None,
    also: Source | None = None,
    also_faces: Source | None = None,
    also_hold_out: float | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    drop_repeats: bool = False,
    max_faces: int | None = None,
    not_null: Names = None,
    roles: str | None = None,
    attempt: Names = None,
    map: NamesOrDict = None,
    where: Names = None,
    person_from: str | None = None,
    bands: NamesOrDict = None,
    encoding: str | None = None,
    seed: int = 0,
    out: PathLike | None = None,
) -> "evenface.FitResult":
    """Fit a mitigation on embeddings whose groups are known.

    Returns
    -------
    FitResult

    Raises
    ------
    InputError
        If an input cannot be used, has too few groups or people, or no setting stays within the budget.

    Examples
    --------
    >>> result = evenface.fit("out/inputs/embeddings.npy", "out/inputs/faces.csv", method="leace")
    """


@verb(ApplyOptions, "evenface.mitigate.apply:apply")
def apply(
    mitigation: Source,
    embeddings: Source,
    *,
    faces: Source | None = None,
    out: PathLike | None = None,
    encoding: str | None = None,
) -> "evenface.ApplyResult":
    """Map embeddings with a fitted mitigation. It needs no labels, and keeps rows in order.

    Returns
    -------
    ApplyResult

    Raises
    ------
    InputError
        If the mitigation adjusts scores, or the embeddings do not fit it.

    Examples
    --------
    >>> result = evenface.apply("out/fit/mitigation.safetensors", "out/inputs/embeddings.npy")
    """


@verb(ExportOptions, "evenface.mitigate.export:export")
def export(mitigation: Source, *, out: PathLike | None = None) -> "evenface.ExportResult":
    """Build an ONNX model that does what `apply` does.

    Returns
    -------
    ExportResult

    Raises
    ------
    InputError
        If the mitigation cannot be read, or adjusts scores.

    Examples
    --------
    >>> result = evenface.export("out/fit/mitigation.safetensors", out="fix.onnx")
    """
