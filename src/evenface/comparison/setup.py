"""Decides whom a comparison fits on, and on which faces and pairs it tests."""

from dataclasses import dataclass, replace

import numpy as np

from evenface.comparison.inputs import Inputs
from evenface.comparison.pairs import ComparedPairs, drawn_protocol, listed_protocol, too_few_impostors
from evenface.comparison.transactions import transaction_protocol
from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import EmbeddedFaces, Faces, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.vectors import unit_rows
from evenface.findings.comparison import (
    fitted_on_people_under_test,
    for_transactions,
    people_under_test_left_out_of_fit,
)
from evenface.leakage.held_out import folds_of, group_codes, usable_faces
from evenface.leakage.outsiders import Outsiders
from evenface.leakage.targets import targets_of
from evenface.mitigate.also import SecondSet
from evenface.options.mitigation import CompareOptions
from evenface.stats.folds import FOLDS, folds_by_person, usable_folds


@dataclass(frozen=True, eq=False, kw_only=True)
class Setup:
    """Holds all that is the same for every method. Arrays have a row for each face under test."""

    rows: Ints  # of the user's embeddings
    vectors: Floats  # of unit length
    faces: Faces
    fold: Ints
    usable: Bools  # by attackers and fits; the others are here only to be scored
    attributes: dict[str, Labels]  # for attackers to guess
    protocol: ComparedPairs
    cosines: Floats  # of the protocol's pairs, with no mitigation
    fit_on: tuple[Floats, Faces] | None
    also: SecondSet | None  # for fits
    outsiders: Outsiders  # for attackers
    seed: int
    findings: tuple[Finding, ...]


def set_up(inputs: Inputs, options: CompareOptions) -> Setup:
    """Chooses the faces, their folds and their pairs, and scores those pairs with no mitigation."""
    part, seed = inputs.tested, options.seed
    usable_rows, left_out = usable_faces(part, seed)
    if not len(usable_rows):
        raise InputError("no face has an embedding", "Check the encoder's output.", code="no-embeddings")
    listed = None if part.pairs is None else part.pairs.face_rows
    rows = usable_rows if listed is None else np.union1d(usable_rows, listed)
    by_transactions = listed is None and (options.has_policy or part.faces.roles is not None)
    if by_transactions:
        # All of a person's photos are tested: the cap could drop a reference, and a failed photo is a try.
        person = part.faces.person.codes
        rows = np.flatnonzero(np.isin(person, person[usable_rows]))
        left_out = [for_transactions(found) for found in left_out]
    faces, vectors = part.faces.take(rows), part.systems[0].vectors[rows]
    if by_transactions:
        fold, redrawn = folds_of(faces, seed)
        protocol = transaction_protocol(faces, vectors, fold, *options.policy, seed)
    elif part.pairs is None or listed is None:
        fold, redrawn = folds_of(faces, seed)
        protocol = drawn_protocol(faces, fold, seed, across_folds=inputs.fit_on is not None)
    else:
        face_rows = np.searchsorted(rows, listed)
        if inputs.fit_on is None and (given := usable_folds(part.pairs.fold)) is not None:
            faces = replace(faces, fold=_folds_of_pairs(faces, face_rows, given, seed))
        fold, redrawn = folds_of(faces, seed)
        protocol = listed_protocol(part.pairs, face_rows, fold, across_folds=inputs.fit_on is not None)
    if not (protocol.within & ~protocol.pairs.genuine).any():
        raise too_few_impostors()

    fit_on, shared_people = (None, []) if inputs.fit_on is None else _faces_to_fit_on(inputs.fit_on, faces)
    usable = np.isin(rows, usable_rows)
    attributes, not_probed = targets_of(faces.attributes, faces.person.codes, usable)
    return Setup(
        rows=rows if part.faces.row is None else part.faces.row[rows],
        vectors=unit_rows(vectors),
        faces=faces,
        fold=fold,
        usable=usable,
        attributes=attributes,
        protocol=protocol,
        cosines=protocol.scores(vectors, np.ones(len(rows), bool)),
        fit_on=fit_on,
        also=inputs.also,
        outsiders=inputs.outsiders,
        seed=seed,
        findings=(*left_out, *redrawn, *protocol.findings, *shared_people, *not_probed),
    )


def _folds_of_pairs(faces: Faces, face_rows: Ints, given: Labels, seed: int) -> Labels:
    """Puts each person in the fold of their pairs, merged down to five so that LFW's ten need five fits."""
    person, folds = faces.person.codes, min(len(given.names), FOLDS)
    fold_of_person = np.zeros(len(faces.person.names), np.int32)
    fold_of_person[person] = folds_by_person(person, group_codes(faces), folds, seed)  # for those in no pair
    fold_of_person[person[face_rows]] = given.codes[:, None] % folds
    return Labels(fold_of_person[person], given.names[:folds])


def _faces_to_fit_on(fit_on: EmbeddedFaces, tested: Faces) -> tuple[tuple[Floats, Faces], list[Finding]]:
    """Leaves out of --fit-on the people who are also under test, unless they are most of it."""
    vectors, faces = fit_on.systems[0].vectors, fit_on.faces
    tested_names = {tested.person.names[code] for code in np.unique(tested.person.codes)}
    in_both = np.array([name in tested_names for name in faces.person.names])
    shared, people = int(in_both.sum()), len(in_both)
    if not shared:
        return (vectors, faces), []
    if shared > people / 2:
        return (vectors, faces), [fitted_on_people_under_test(shared=shared, people=people)]
    kept = ~in_both[faces.person.codes]
    found = people_under_test_left_out_of_fit(shared=shared, people=people)
    return (vectors[kept], faces.take(kept)), [found]
