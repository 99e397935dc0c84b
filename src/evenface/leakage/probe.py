"""`probe` measures what freshly trained attackers can read from embeddings."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from evenface.checks.inputs import checked_embedded
from evenface.core.arrays import Bools, Floats
from evenface.core.data import EmbeddedFaces, Embeddings, Faces, Labels, Reading
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.progress import progress
from evenface.core.provenance import InputFile, provenance
from evenface.core.vectors import unit_rows
from evenface.core.words import listing
from evenface.findings.leakage import (
    fitted_people_only_train_attackers,
    no_fitted_people_for_attackers,
    too_few_unseen_to_probe,
    what_a_probe_needs,
)
from evenface.leakage.accuracy import RULES, leak_change, leak_of
from evenface.leakage.attackers import ATTACKERS, NETWORKS, missing_attackers
from evenface.leakage.attacks import Guesses, Split, attack_all, cross_validation, with_fitted
from evenface.leakage.confusion import confusion_of
from evenface.leakage.held_out import faces_file, folds_among, require_groups, usable_faces
from evenface.leakage.learning_curve import learning_curve
from evenface.leakage.outsiders import Outsiders
from evenface.leakage.protection import Protection, as_given, by_mitigation, by_own_method, own_method
from evenface.leakage.report import verdict as wording
from evenface.leakage.report.answer import probe_answer, probe_detail
from evenface.leakage.report.evidence import exhibits
from evenface.leakage.report.page import document
from evenface.leakage.report.tables import probe_tables
from evenface.leakage.result import Exposure, Probe
from evenface.leakage.targets import FEWEST_PEOPLE, MOST_GROUPS, targets_of
from evenface.mitigate.also import read_also
from evenface.mitigate.files import open_mitigation
from evenface.options.inputs import InputOptions
from evenface.options.mitigation import ProbeOptions
from evenface.render import page
from evenface.render.answer import Answer
from evenface.render.document import Block
from evenface.render.exhibits import Exhibits
from evenface.render.names import group_names, renamed
from evenface.render.result import Result


@dataclass(frozen=True, kw_only=True, repr=False)
class ProbeResult(Result, Probe):
    """What `probe` returns.

    Attributes
    ----------
    attributes
        For each attribute and their crossing: `leak` and `confusion`; with a mitigation, `before` and
        `change`.
    system
        The embeddings' name.
    mitigation
        The method's name, or None.
    fitted_to_hide
        The attributes that it was fitted to hide: none if it has another job, and None if that is not known.
    folds
        The number of folds.
    group_names
        What pages and the terminal call each group, where that is not its name in the input.
    next_command
        What to run next, and why.

    Examples
    --------
    >>> result = evenface.probe("out/inputs/embeddings.npy", "out/inputs/faces.csv", group="gender")
    >>> accuracy = result.attributes["gender"].leak.accuracy
    """

    _TABLES = ("leaks", "attacks", "groups", "confusion", "learning-curve")
    _DOCUMENTS = ("report.html",)

    def tables(self) -> dict[str, pl.DataFrame]:
        return probe_tables(self)

    def summary(self) -> str:
        following = self.next_command.lines() if self.next_command else []
        return "\n".join([*wording.summary(self._in_words()), *following])

    def _in_words(self) -> Self:
        return renamed(self, self.group_names, also=("people", "shares"))

    def _answer(self, out: Path | None) -> Answer:
        return probe_answer(self._in_words())

    def _detail(self, out: Path | None) -> list[Block]:
        return probe_detail(self._in_words())

    def _exhibits(self) -> Callable[..., Exhibits]:
        return partial(exhibits, self._in_words())

    def _documents(self) -> dict[str, str | bytes]:
        return {"report.html": page.html(document(self._in_words()))}


def probe(options: ProbeOptions, attackers: Collection[str] = ATTACKERS) -> ProbeResult:
    """Probes embeddings that come with their faces table."""
    reading = checked_embedded(options.embeddings, InputOptions.like(options))
    return probe_reading(reading, options, attackers=attackers)


def probe_reading(
    reading: Reading,
    options: ProbeOptions,
    stored: Protection | None = None,
    attackers: Collection[str] = ATTACKERS,
) -> ProbeResult:
    """Probes what was read. `stored` is the mitigation of a gallery that was made with one."""
    part, seed = reading.parts[0], options.seed
    assert isinstance(part, EmbeddedFaces)
    require_groups(reading)
    names = _group_names(part.faces, options.rename)
    rows, left_out = usable_faces(part, seed)
    faces, original = part.faces.take(rows), unit_rows(part.systems[0].vectors[rows])
    if not _targets(faces, np.ones(len(rows), bool))[0]:
        raise InputError(
            f"no attribute can be probed: a probe needs {what_a_probe_needs(MOST_GROUPS, FEWEST_PEOPLE)}",
            "Add people, or name a coarser attribute with --group.",
            file=faces_file(reading),
            code="nothing-to-probe",
        )

    protection = _with_people_to_test(
        stored or _protection(reading, original, faces, options), faces, reading
    )
    tested = protection.unseen(faces)
    targets, not_probed = _targets(faces, tested)
    outsiders, also_files, about_also = _outsiders(options, part, protection, targets)
    versions = [outsiders.after(original)]
    if protection.transform is not None:
        versions.append(protection.transform(versions[0]))
    mapped = versions[-1] if protection.name or protection.fitted else None
    fold, redrawn = folds_among(faces, tested, seed)
    own_splits = with_fitted(cross_validation(fold, tested), ~tested)
    blanks = {name: outsiders.guesses(name, target, faces.person.codes) for name, target in targets.items()}
    splits = {name: outsiders.splits(own_splits, blank, seed) for name, blank in blanks.items()}
    with progress("Training attackers", len(versions) * sum(map(len, splits.values()))) as advance:
        guesses = [
            _attacked(vectors, blanks, splits, attackers, seed, advance, is_mapped=vectors is mapped)
            for vectors in versions
        ]
        exposures = {
            name: _exposure(versions[-1], guesses[0][name], guesses[-1][name], splits[name], seed)
            for name in targets
        }

    files = (*reading.files, *protection.files, *also_files)
    recorded = options.recorded(files) | {
        "group": list(part.faces.attributes),
        "mitigation": next((file.name for file in protection.files), None),
    }
    if method := own_method(options):
        recorded["own_methods"] = {method.name: method.description()}
    of_input = [each for each in reading.findings if each.code != "fitted-people"]  # none of them is tested
    caveats = (*left_out, *protection.findings, *about_also, *not_probed, *redrawn, *missing_attackers())
    return ProbeResult(
        system=part.systems[0].name,
        mitigation=protection.name,
        fitted_to_hide=protection.hides,
        folds=len(np.unique(fold[tested])),
        attributes=exposures,
        findings=(*of_input, *caveats),
        provenance=provenance(files, recorded, seed, RULES, ("numpy", "scikit-learn", "jax", "optax")),
        group_names=names,
    )


def _protection(reading: Reading, vectors: Floats, faces: Faces, options: ProbeOptions) -> Protection:
    """Fits the user's transformer on some of these faces, or opens the mitigation, if either is given."""
    system = reading.parts[0].systems[0]
    assert isinstance(system, Embeddings)
    if method := own_method(options):
        return by_own_method(method, system, vectors, faces, options.seed)
    if options.mitigation is not None:
        return by_mitigation(*open_mitigation(options.mitigation), system, reading.files[0].name)
    return as_given(system)


def _with_people_to_test(protection: Protection, faces: Faces, reading: Reading) -> Protection:
    """Says whom the map learnt from. If the others are too few to test, the vectors are left unmapped."""
    if not protection.fitted:
        return protection
    unseen = protection.unseen(faces)
    fitted, tested = (len(np.unique(faces.person.codes[rows])) for rows in (~unseen, unseen))
    if not fitted:
        return replace(protection, findings=(no_fitted_people_for_attackers(), *protection.findings))
    if _targets(faces, unseen)[0]:
        found = fitted_people_only_train_attackers(fitted=fitted, tested=tested)
        return replace(protection, findings=(found, *protection.findings))
    is_mapped_already = protection.transform is None or len(protection.fitted) > 1
    if is_mapped_already:
        raise InputError(
            f"a mitigation is probed only on people whom it was not fitted on. The one that mapped these "
            f"vectors was fitted on {fitted:,} of these people, which leaves too few ({tested:,})",
            "Fit again with --hold-out 0.4, or add other people's faces.",
            file=reading.files[0].name,
            code="nobody-held-out",
            people=tested,
        )
    found = too_few_unseen_to_probe(method=str(protection.name), fitted=fitted, people=fitted + tested)
    return replace(protection, transform=None, fitted=(), findings=(found, *protection.findings))


def _outsiders(
    options: ProbeOptions, part: EmbeddedFaces, protection: Protection, targets: Mapping[str, Labels]
) -> tuple[Outsiders, Sequence[InputFile], Sequence[Finding]]:
    """Reads --also, and gives its labelled faces, its files and the findings about it."""
    also = read_also(options.also, options.also_faces, part, options.encoding, protection.admit)
    if also is None:
        return Outsiders.nobody(), (), ()
    outsiders = Outsiders.of(also, part.faces, protection.fitted, options.seed)
    if not len(outsiders.person):
        raise InputError(
            "no face in --also is labelled with a group that is probed, so attackers cannot learn from it",
            f"Give --also-faces TABLE, with {listing(list(part.faces.attributes))} as in the main table.",
            file=also.files[-1].name,
            code="also-not-labelled",
        )
    of_reading = [each for each in also.findings if each.code != "also-lacks-columns"]  # that is about a fit
    return outsiders, also.files, [*of_reading, *outsiders.findings(targets, len(also.person))]


def _group_names(faces: Faces, renames: Sequence[str]) -> dict[str, str]:
    """Gives the words for the values of each attribute, and of their crossing."""
    assert faces.group is not None
    groups = [name for labels in (faces.group, *faces.attributes.values()) for name in labels.names]
    given = group_names(groups, renames)
    # BFW's subgroups are recognised only when they stand alone, so the crossing is looked up by itself too.
    return given if len(faces.attributes) == 1 else group_names(faces.group.names) | given


def _targets(faces: Faces, tested: Bools) -> tuple[dict[str, Labels], tuple[Finding, ...]]:
    """Gives the labels to guess: each attribute, then their crossing if there are several."""
    assert faces.group is not None
    crossing = "/".join(faces.attributes)
    return targets_of({**faces.attributes, crossing: faces.group}, faces.person.codes, tested)


def _attacked(
    vectors: Floats,
    blanks: Mapping[str, Guesses],
    splits: Mapping[str, Sequence[Split]],
    attackers: Collection[str],
    seed: int,
    advance: Callable[[float], None],
    *,
    is_mapped: bool,
) -> dict[str, Guesses]:
    """Attacks every attribute of these vectors.

    The networks take most of the time. So they learn only the crossing, which comes last, wherever a guess
    at it is also one at the attribute: whoever is taken for an Asian woman is taken for a woman. After a
    mitigation too little of the crossing may be left to learn, so there they learn each attribute itself.
    """
    guesses = {name: replace(blank, made={}) for name, blank in blanks.items()}
    *others, finest = guesses.values()
    coarser = [] if is_mapped else [each for each in others if each.follows_from(finest)]
    # Jobs with networks and without take turns, so that one core has work while the other compiles them.
    jobs = [
        (each, vectors, replace(split, leaves_out=split.leaves_out | NETWORKS) if each in coarser else split)
        for place in range(max(map(len, splits.values())))
        for name, each in reversed(guesses.items())
        for split in splits[name][place : place + 1]
    ]
    attack_all(jobs, attackers, seed, advance)
    for each in coarser:
        each.add_networks_of(finest)
    return guesses


def _exposure(
    vectors: Floats, original: Guesses, final: Guesses, splits: Sequence[Split], seed: int
) -> Exposure:
    """Measures one attribute's leak. `final` has the guesses from `vectors`, mitigated or not."""
    leak = leak_of(final)
    curve = learning_curve(vectors, final, leak, splits, seed)
    exposure = Exposure(leak, confusion_of(final, seed), learning_curve=curve)
    if final is original:
        return exposure
    return replace(
        exposure,
        before=leak_of(original),
        confusion_before=confusion_of(original, seed),
        change=leak_change(final, original),
    )
