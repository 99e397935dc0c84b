"""The public function `diagnose`."""

import evenface
from evenface.api.verb import Names, NamesOrDict, verb
from evenface.options.diagnosis import DiagnoseOptions
from evenface.options.types import PathLike, Source


@verb(DiagnoseOptions, "evenface.diagnosis.diagnose:diagnose")
def diagnose(
    *inputs: Source,
    faces: Source | None = None,
    group: Names = None,
    fmr: float | None = None,
    threshold: float | None = None,
    goal: float | None = None,
    quality: NamesOrDict = None,
    pose: Names = None,
    enrolled: int | None = None,
    tries: int | None = None,
    enough_photos_only: bool = False,
    draws: int | None = None,
    mitigation: Source | None = None,
    held_out: bool = False,
    impostors: str = "within",
    unscored: str | None = None,
    names: bool = False,
    photos: PathLike | None = None,
    rename: NamesOrDict = None,
    pairs: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    genuine: Source | None = None,
    impostor: Source | None = None,
    score: Names = None,
    columns: Names = None,
    format: str | None = None,
    genuine_label: Names = None,
    impostor_label: Names = None,
    allow_missing: bool = False,
    group_by_file: bool = False,
    distance: bool = False,
    metric: str = "cosine",
    normalise: bool = False,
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
) -> "evenface.DiagnoseResult":
    """Say what each group's refusals are linked to, and which policy of photos and tries would lower them.

    With embeddings, `enrolled` and `tries` name one more policy to try.

    Returns
    -------
    DiagnoseResult

    Raises
    ------
    InputError
        If an input cannot be used, holds several systems, or has a quality that is not a number.

    Examples
    --------
    >>> result = evenface.diagnose("out/inputs/scores.csv", fmr=0.01, goal=0.2)
    """
