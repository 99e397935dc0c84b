"""Draws equal people for each subgroup and equal faces for each person, and deals the people into folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evenface.core.errors import InputError
from evenface.dataset.building.pool import Pool
from evenface.options.dataset import BuildOptions
from evenface.stats.folds import folds_by_person

USUAL_FOLDS = 5  # as BFW has
LEAST_IN_FOLD = 2  # people of each subgroup, so that a fold has impostor pairs within it
_MOST_PAIRS = 20_000_000
_FACE_STREAM = 1  # joined to the seed, so that this draw is independent of the folds and the pairs


def fold_count(options: BuildOptions) -> int:
    """Gives --folds, or else the usual number, or as many as the people can fill."""
    if options.folds is not None:
        return options.folds
    return min(USUAL_FOLDS, options.people_per_group // LEAST_IN_FOLD)


def check_design(options: BuildOptions, subgroups: int) -> None:
    """Refuses sizes that give no pairs of some kind, or too many."""
    people, faces, folds = options.people_per_group, options.faces_per_person, fold_count(options)
    if people < 2 or faces < 2:
        remedy = "An impostor pair needs two people, and a genuine pair needs two faces."
        raise InputError("--people-per-group and --faces-per-person must be at least 2", remedy)
    most_folds = people // LEAST_IN_FOLD
    if not 1 <= folds <= most_folds:
        raise InputError(
            f"{people} people in each subgroup are too few for {folds} folds",
            f"Each fold needs two people of every subgroup: give --folds from 1 to {most_folds}.",
            code="bad-option",
            option="folds",
        )
    if not options.impostor_ratio > 0:
        raise InputError("--impostor-ratio must be above 0", code="bad-option", option="impostor_ratio")
    genuine_pairs = subgroups * people * faces * (faces - 1) / 2
    pairs = genuine_pairs * (1 + options.impostor_ratio)
    if pairs > _MOST_PAIRS:
        raise InputError(
            f"this asks for {pairs:,.0f} pairs, and the limit is {_MOST_PAIRS:,}",
            "Lower --faces-per-person or --impostor-ratio. An audit without --pairs scores every pair.",
            code="too-many-pairs",
        )


def only_subgroups(pool: Pool, names: Sequence[str]) -> Pool:
    """Keeps the subgroups with these names, in any case, or all of them if none is named."""
    known = {name.casefold(): name for name in pool.subgroups}
    for name in names:
        if name.casefold() not in known:
            raise InputError(f"there is no subgroup {name!r}", f"Choose from: {', '.join(pool.subgroups)}.")
    chosen = sorted({known[name.casefold()] for name in names} or pool.subgroups)
    pool = pool.without("the subgroup was not chosen", ~pl.col("group").is_in(chosen))
    return replace(pool, subgroups=tuple(chosen))


def only_eligible(pool: Pool, faces_per_person: int) -> Pool:
    """Keeps the people who have enough faces."""
    too_few = pl.len().over("person") < faces_per_person
    return pool.without(f"the person has fewer than {faces_per_person} faces", too_few)


def people_by_subgroup(pool: Pool) -> dict[str, int]:
    """Counts the people of each subgroup, even of one that has none."""
    counted = dict(pool.faces.group_by("group").agg(pl.col("person").n_unique()).rows())
    return {name: counted.get(name, 0) for name in pool.subgroups}


def refuse_shortfall(pool: Pool, eligible: Mapping[str, int], options: BuildOptions) -> None:
    """Refuses a pool in which some subgroup has too few people, and says why faces were left out."""
    needed = options.people_per_group
    missing = {name: needed - people for name, people in eligible.items() if people < needed}
    if not missing:
        return
    short = ", ".join(
        f"{name} is missing {count:,} (it has {eligible[name]:,})" for name, count in missing.items()
    )
    problem = f"each subgroup needs {needed:,} people with {options.faces_per_person} faces each: {short}"
    remedy = "Add people, lower --people-per-group or --faces-per-person, or choose some with --subgroup."
    if reasons := [f"{count:,} because {reason}" for reason, count in pool.left_out.items()]:
        remedy += f" Faces left out: {'; '.join(reasons)}."
    raise InputError(problem, remedy, code="too-few-people", missing=missing, left_out=pool.left_out)


def draw_balanced(pool: Pool, options: BuildOptions) -> Pool:
    """Draws the set's people and faces uniformly, and adds the column `fold`, which counts from 1.

    The faces are sorted by subgroup, person and name first, so the order of the input does not matter.
    """
    rng = np.random.default_rng([options.seed, _FACE_STREAM])
    faces = pool.faces.sort("group", "person", "face")
    person = faces["person"].rle_id().to_numpy()
    people = int(person[-1]) + 1
    # People and faces are each put in a random order. The first of each subgroup, and of each person, stay.
    person_order = pl.Series(rng.permutation(people)[person])
    face_order = pl.Series(rng.permutation(len(faces)))
    orders = faces.select("group", "person", person_order=person_order, face_order=face_order)
    person_drawn = pl.col("person_order").rank("dense").over("group") <= options.people_per_group
    face_drawn = pl.col("face_order").rank().over("person") <= options.faces_per_person
    drawn = orders.select(person_drawn & face_drawn).to_series()
    pool = replace(pool, faces=faces).without("the draw did not pick them", pl.lit(~drawn))

    person, group = (pool.faces[name].rle_id().to_numpy().astype(np.int64) for name in ("person", "group"))
    fold = folds_by_person(person, group, fold_count(options), options.seed) + 1
    return replace(pool, faces=pool.faces.with_columns(fold=pl.Series(fold)))
