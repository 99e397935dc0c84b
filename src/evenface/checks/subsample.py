"""Finds repeated pairs and faces, and leaves out what --drop-repeats and --max-faces ask to.

Nothing is left out unless one of those options is given.
"""

from dataclasses import replace

import numpy as np

from evenface.core.arrays import Bools, Ints
from evenface.core.data import MISSING, EmbeddedFaces, Faces, Labels, Pairs, ScoredPairs
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.sorting import seen_before
from evenface.core.vectors import shuffled_rank
from evenface.findings import checks as found
from evenface.options.inputs import InputOptions
from evenface.read.codes import compact

_BLOCK_PAIRS = 2**18
_HASH_SLOTS = 4_194_301  # a prime, so that keys spread evenly over them


def chosen_faces(
    part: EmbeddedFaces, options: InputOptions, rng: np.random.Generator
) -> tuple[EmbeddedFaces, list[Finding]]:
    """Gives the faces to use where no pairs are listed, and the findings on those repeated or left out."""
    faces, findings = part.faces, []
    if options.drop_repeats and faces.face is None:
        raise InputError("--drop-repeats needs to know the faces", "Add the column face to the faces table.")
    repeats = _repeated_faces(faces)
    if repeats.any():
        report = found.repeated_faces_dropped if options.drop_repeats else found.repeated_faces_kept
        findings.append(report(faces=int(repeats.sum())))
    kept = ~repeats if options.drop_repeats else np.ones(len(faces), bool)
    if options.max_faces is not None:
        person = faces.person.codes[kept]
        probe = None if faces.roles is None else faces.roles.probe[kept]
        drawn = _drawn(person, probe, options.max_faces, rng)
        findings += _about_the_cap(person[~drawn], options.max_faces, None)
        kept[kept] = drawn
    if kept.all():
        return part, findings  # the vectors stay memory-mapped
    faces = faces.take(kept)
    faces = replace(faces, face=_compact(faces.face), fold=_compact(faces.fold))
    systems = tuple(replace(system, vectors=system.vectors[kept]) for system in part.systems)
    return EmbeddedFaces(faces, systems), findings


def chosen_listed_pairs(
    part: EmbeddedFaces, options: InputOptions, rng: np.random.Generator
) -> tuple[EmbeddedFaces, list[Finding]]:
    """Gives the listed pairs to score, and the findings on those repeated or left out. All faces stay."""
    assert part.pairs is not None
    kept, findings = _pairs_to_keep(replace(part.pairs, face=_by_photo(part)), options, rng)
    return part if kept.all() else replace(part, pairs=part.pairs.take(kept)), findings


def chosen_scored_pairs(
    part: ScoredPairs, options: InputOptions, rng: np.random.Generator
) -> tuple[ScoredPairs, list[Finding]]:
    """Gives the rows of a table to use, and the findings on those repeated or left out."""
    kept, findings = _pairs_to_keep(part.pairs, options, rng)
    if kept.all():
        return part, findings
    pairs = part.pairs.take(kept)
    # People, faces and folds that have no pair left are forgotten. An emptied group is still reported.
    pairs = replace(
        pairs, person=_compact(pairs.person), face=_compact(pairs.face), fold=_compact(pairs.fold)
    )
    systems = tuple(replace(system, values=system.values[kept]) for system in part.systems)
    return ScoredPairs(pairs, systems), findings


def by_row(part: EmbeddedFaces) -> Labels | None:
    """Labels the listed pairs' faces by their rows in the faces table, since they may have no names."""
    rows = None if part.pairs is None else part.pairs.face_rows
    return None if rows is None else Labels(rows, ("",) * len(part.faces))


def _by_photo(part: EmbeddedFaces) -> Labels | None:
    """Labels the listed pairs' faces by the first row of their photo, which interleaved pairs repeat."""
    rows, faces = by_row(part), part.faces
    if rows is None or faces.face is None:
        return rows
    _, first, photo = np.unique(_photo_keys(faces, faces.face), return_index=True, return_inverse=True)
    return replace(
        rows, codes=np.where(faces.face.codes[rows.codes] < 0, rows.codes, first[photo[rows.codes]])
    )


def _photo_keys(faces: Faces, names: Labels) -> Ints:
    """Gives each row a number that only rows of the same person and name share."""
    return faces.person.codes.astype(np.int64) * (len(names.names) + 1) + names.codes


def _compact(labels: Labels | None) -> Labels | None:
    return labels and compact(labels)


def _pairs_to_keep(
    pairs: Pairs, options: InputOptions, rng: np.random.Generator
) -> tuple[Bools, list[Finding]]:
    """Marks the pairs that --drop-repeats and --max-faces leave, and reports on the rest."""
    repeats, findings = _repeated_pairs(pairs, options.drop_repeats)
    kept = ~repeats if options.drop_repeats else np.ones(len(pairs), bool)
    if options.max_faces is not None:
        within_cap, about_cap = _pairs_within_cap(pairs, options.max_faces, options.roles is not None, rng)
        kept &= within_cap
        findings += about_cap
    return kept, findings


def _repeated_faces(faces: Faces) -> Bools:
    """Marks rows that list a person's photo again: scoring all pairs would compare it with itself."""
    if faces.face is None:
        return np.zeros(len(faces), bool)
    return seen_before(_photo_keys(faces, faces.face)) & (faces.face.codes >= 0)


def _repeated_pairs(pairs: Pairs, dropping: bool) -> tuple[Bools, list[Finding]]:
    """Marks self-pairs, and every listing of a pair but its first, and counts each kind."""
    marked = np.zeros(len(pairs), bool)
    if pairs.face is None:
        if dropping:
            raise InputError("--drop-repeats needs to know the faces", "Add the columns face1 and face2.")
        return marked, []
    codes, face_count = pairs.face.codes, len(pairs.face.names)
    self_pairs = np.flatnonzero((codes[:, 0] == codes[:, 1]) & (codes[:, 0] >= 0))
    suspects = _maybe_repeated(codes, face_count)
    same_order = seen_before(codes[suspects, 0].astype(np.int64) * face_count + codes[suspects, 1])
    any_order = seen_before(_unordered_keys(codes[suspects], face_count))
    findings = []
    for repeats, if_kept, if_dropped in (
        (self_pairs, found.self_pairs_kept, found.self_pairs_dropped),
        (suspects[same_order], found.repeated_pairs_kept, found.repeated_pairs_dropped),
        (suspects[any_order & ~same_order], found.mirrored_pairs_kept, found.mirrored_pairs_dropped),
    ):
        if len(repeats):
            marked[repeats] = True
            first_row = None if pairs.rows is None else int(pairs.rows[repeats[0]])
            report = if_dropped if dropping else if_kept
            findings.append(report(pairs=len(repeats), first_row=first_row))
    return marked, findings


def _unordered_keys(codes: Ints, face_count: int) -> Ints:
    """Gives each pair one number, whichever face comes first. Self-pairs and unnamed faces are negative."""
    low, high = np.minimum(codes[:, 0], codes[:, 1]), np.maximum(codes[:, 0], codes[:, 1])
    keys: Ints = np.where(low == high, MISSING, low.astype(np.int64) * face_count + high)
    return keys


def _maybe_repeated(codes: Ints, face_count: int) -> Ints:
    """Lists the rows of all pairs that occur more than once, and of a few that only hash like one.

    Sorting the keys in place is much quicker than sorting the rows by them, but loses the rows. A second
    pass finds those again, and is needed only if there are repeats.
    """
    starts = range(0, len(codes), _BLOCK_PAIRS)
    keys = np.empty(len(codes), np.uint32 if face_count < 2**16 else np.int64)
    for start in starts:
        block = slice(start, start + _BLOCK_PAIRS)
        keys[block] = np.maximum(_unordered_keys(codes[block], face_count), 0)
    keys.sort()
    repeated = keys[1:][keys[1:] == keys[:-1]]
    repeated = repeated[repeated > 0].astype(np.int64)
    if not len(repeated):
        return np.empty(0, np.intp)
    has_repeat = np.zeros(_HASH_SLOTS, bool)
    has_repeat[repeated % _HASH_SLOTS] = True
    rows = []
    for start in starts:
        in_block = _unordered_keys(codes[start : start + _BLOCK_PAIRS], face_count)
        rows.append(start + np.flatnonzero(has_repeat[in_block % _HASH_SLOTS] & (in_block >= 0)))
    return np.concatenate(rows)


def _drawn(person: Ints, probe: Bools | None, max_faces: int, rng: np.random.Generator) -> Bools:
    """Draws up to `max_faces` faces of each person, or of each role, lest probes crowd out references."""
    drawn: Bools = shuffled_rank(person if probe is None else 2 * person + probe, rng) < max_faces
    return drawn


def _pairs_within_cap(
    pairs: Pairs, max_faces: int, has_roles: bool, rng: np.random.Generator
) -> tuple[Bools, list[Finding]]:
    """Draws up to `max_faces` faces of each person, and marks the pairs of two drawn faces."""
    if pairs.face is None or pairs.person is None or pairs.face.codes.min() < 0:
        raise InputError(
            "--max-faces needs to know each pair's people and faces",
            "Add the columns person1, person2, face1 and face2, with no blanks.",
        )
    person_of_face = np.full(len(pairs.face.names), MISSING)
    person_of_face[pairs.face.codes] = pairs.person.codes
    paired = person_of_face >= 0
    drawn = np.zeros(len(paired), bool)
    probe = np.zeros(len(paired), bool)
    probe[pairs.face.codes[:, 0]] = True  # with roles, the probe is a pair's first face
    drawn[paired] = _drawn(person_of_face[paired], probe[paired] if has_roles else None, max_faces, rng)
    kept: Bools = drawn[pairs.face.codes[:, 0]] & drawn[pairs.face.codes[:, 1]]
    return kept, _about_the_cap(person_of_face[paired & ~drawn], max_faces, int((~kept).sum()))


def _about_the_cap(left_out: Ints, max_faces: int, pairs: int | None) -> list[Finding]:
    """Reports what --max-faces left out. `left_out` has the person of each such face."""
    if not len(left_out):
        return []
    people = len(np.unique(left_out))
    return [found.faces_past_max_faces(max_faces=max_faces, faces=len(left_out), people=people, pairs=pairs)]
