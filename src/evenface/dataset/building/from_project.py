"""Reads a project and its votes, as the pool that a test set is drawn from. One "no" always excludes."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.core.words import plural
from evenface.dataset import votes
from evenface.dataset.building.pool import IDENTITY_SOURCE, LABEL_SOURCE, LEFT_OUT, MODEL_LABELLED, ROW, Pool
from evenface.dataset.project import (
    FILE_NAME,
    Project,
    has_crops,
    open_project,
    read_crop,
    read_project,
    read_vectors,
)
from evenface.dataset.results import Question
from evenface.findings.dataset import set_screened_by_the_encoder
from evenface.options.dataset import BuildOptions
from evenface.read.sources import File

_PERSON_ID, _FACE_ID = pl.col("owner"), pl.col("id")
_LABELS_GIVEN = pl.col("guessed_from").is_null()


@dataclass(frozen=True)
class _Tally:
    """The reviewers' answers to one question."""

    accepted: list[int]  # the items with enough yeses
    rejected_by: dict[int, str]  # each item that has a no, with the reviewers who said it

    @classmethod
    def of(cls, ballots: Mapping[str, votes.Ballot], question: Question, needed: int) -> "_Tally":
        yeses: Counter[int] = Counter()
        noes: dict[int, list[str]] = {}
        for reviewer, ballot in ballots.items():
            for (asked, item), yes in ballot.items():
                if asked != question:
                    continue
                if yes:
                    yeses[item] += 1
                else:
                    noes.setdefault(item, []).append(reviewer)
        accepted = [item for item, count in yeses.items() if count >= needed]
        return cls(accepted, {item: "; ".join(reviewers) for item, reviewers in noes.items()})


def project_pool(options: BuildOptions) -> Pool:
    """Gives the faces that the reviewers accepted, with their embeddings and crops."""
    folder = Path(options.source)
    with open_project(folder, "read") as connection:
        project, ballots = read_project(connection), votes.ballots(connection)
        with_crops = has_crops(connection)
    file = File(folder / FILE_NAME)
    file.note("project")
    if not (ballots or options.unreviewed):
        remedy = "Run `evenface dataset review`, or give --unreviewed to build from model-labelled proposals."
        raise InputError("nobody has reviewed this project", remedy, file=folder, code="not-reviewed")
    if options.reviewers is not None and not 1 <= options.reviewers <= len(ballots):
        raise InputError(f"--reviewers must be from 1 to {len(ballots)}, the number that the project has")
    needed = options.reviewers or max(len(ballots), 1)

    pool = Pool(
        faces=project.faces.join(project.people, left_on="owner", right_on="id", maintain_order="left"),
        attributes=tuple(project.attributes),
        subgroups=tuple(project.subgroups),
        files=(file.record("project", len(project.faces)),),
        agreement=tuple(votes.agreement(ballots)),
        dropped=_photos_without_face(project),
        vectors_of=partial(_vectors_of, folder),
        crops_of=partial(_crops_of, folder) if with_crops else None,
    )
    people, faces = _Tally.of(ballots, "person", needed), _Tally.of(ballots, "face", needed)
    pool = _without_rejected(pool, people, faces)
    if options.unreviewed:
        pool = _without_flagged(pool, faces)
    else:
        pool = _without_unreviewed(pool, people, faces, needed)
    pool = _without_second_ids(pool, project.pairs, _Tally.of(ballots, "pair", needed))
    return replace(pool, faces=_columns(pool, people, faces, needed))


def _photos_without_face(project: Project) -> pl.DataFrame:
    """Lists the photos in which no face was found. If the project has only their number, rows are blank."""
    photos = project.faceless or [(None, None)] * project.without_face
    rows = [(face, person, "no face was found", None) for face, person in photos]
    return pl.DataFrame(rows, LEFT_OUT, orient="row")


def _without_rejected(pool: Pool, people: _Tally, faces: _Tally) -> Pool:
    """Leaves out what was never put to the reviewers, and what any of them rejected."""
    pool = pool.without("the person is in no subgroup", pl.col("subgroup").is_null())
    pool = pool.without("the person was not shortlisted", pl.col("shortlisted") == 0)
    for reason, item, rejected_by in (
        ("a reviewer rejected the person", _PERSON_ID, people.rejected_by),
        ("a reviewer rejected the photo", _FACE_ID, faces.rejected_by),
    ):
        pool = pool.without(reason, item.is_in(list(rejected_by)), _reviewers_of(item, rejected_by))
    return pool.without("the photo is a near-duplicate", pl.col("flag") == "near-duplicate")


def _without_flagged(pool: Pool, faces: _Tally) -> Pool:
    """Takes the model's word on photos that reviewers have not accepted, and warns if any of them stay."""
    unreviewed = ~_FACE_ID.is_in(faces.accepted)
    flagged = pl.col("flag") == "someone-else"
    pool = pool.without("the photo was flagged and not cleared", flagged & unreviewed)
    if pool.faces.filter(unreviewed).is_empty():
        return pool
    return replace(pool, findings=(*pool.findings, set_screened_by_the_encoder()))


def _without_unreviewed(pool: Pool, people: _Tally, faces: _Tally, needed: int) -> Pool:
    """Leaves out what has too few yeses. A person whose labels were all given needs none."""
    person_accepted = _LABELS_GIVEN | _PERSON_ID.is_in(people.accepted)
    reason = f"the review by {plural(needed, 'reviewer')} is unfinished (finish it, or give --unreviewed)"
    return pool.without(reason, ~(person_accepted & _FACE_ID.is_in(faces.accepted)))


def _without_second_ids(pool: Pool, pairs: pl.DataFrame, different: _Tally) -> Pool:
    """Of two ids that may be one person, leaves out the one with fewer faces, or in a tie the second.

    If both stayed, the pairs between them would be listed as impostors.
    """
    cleared = set(different.accepted) - set(different.rejected_by)
    faces_of = Counter(pool.faces["owner"].to_list())
    dropped, rejected_by = [], {}
    for pair, first, second in pairs.rows():
        if pair in cleared or not faces_of[first] or not faces_of[second]:
            continue
        smaller = first if faces_of[first] < faces_of[second] else second
        faces_of[smaller] = 0
        dropped.append(smaller)
        if pair in different.rejected_by:
            rejected_by[smaller] = different.rejected_by[pair]
    reason = "the person may be in the set under another id"
    return pool.without(reason, _PERSON_ID.is_in(dropped), _reviewers_of(_PERSON_ID, rejected_by))


def _reviewers_of(item: pl.Expr, rejected_by: Mapping[int, str]) -> pl.Expr | None:
    """Gives the column `rejected_by` of left-out.csv."""
    return item.replace_strict(rejected_by, default=None, return_dtype=pl.String) if rejected_by else None


def _columns(pool: Pool, people: _Tally, faces: _Tally, needed: int) -> pl.DataFrame:
    """Turns the project's columns into those of faces.csv, which say who or what made each label."""
    accepted = f"accepted by {plural(needed, 'reviewer')}"
    label_source = (
        pl.when(_LABELS_GIVEN)
        .then(pl.lit("given by the user"))
        .when(_PERSON_ID.is_in(people.accepted))
        .then(pl.format(f"proposed by a model from {{}}, {accepted}", "guessed_from"))
        .otherwise(pl.format(f"{MODEL_LABELLED} from {{}}", "guessed_from"))
    )
    identity_source = (
        pl.when(_FACE_ID.is_in(faces.accepted))
        .then(pl.lit(f"given by the user, {accepted}"))
        .otherwise(pl.lit(f"given by the user, {MODEL_LABELLED} as consistent"))
    )
    labels = [json.loads(each) for each in pool.faces["labels"]]
    attributes = [
        pl.Series(name, [values[index] for values in labels], dtype=pl.String)
        for index, name in enumerate(pool.attributes)
    ]
    return pool.faces.select(
        _FACE_ID.alias(ROW),
        "face",
        "person",
        pl.col("subgroup").alias("group"),
        "ita",
        label_source.alias(LABEL_SOURCE),
        identity_source.alias(IDENTITY_SOURCE),
    ).with_columns(attributes)


def _vectors_of(folder: Path, faces: pl.DataFrame) -> Floats:
    with open_project(folder, "read") as connection:
        return read_vectors(connection, faces[ROW].to_list())


def _crops_of(folder: Path, faces: pl.DataFrame) -> list[bytes]:
    with open_project(folder, "read") as connection:
        return [crop for face in faces[ROW] if (crop := read_crop(connection, face))]
