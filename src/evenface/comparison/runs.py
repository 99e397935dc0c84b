"""Runs one method: fits it without each fold, then scores that fold's pairs and attacks its faces."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evenface.comparison.candidates import Candidate
from evenface.comparison.setup import Setup
from evenface.core.arrays import Bools, Floats
from evenface.core.data import Embeddings, Faces
from evenface.core.estimates import Finding
from evenface.core.parallel import fitting, thread_map
from evenface.leakage.attackers import ATTACKERS, NETWORKS, PAPER
from evenface.leakage.attacks import Guesses, Split, attack_all, cross_validation, with_fitted
from evenface.mitigate.mitigation import Mitigation
from evenface.mitigate.own_method import OwnMethod
from evenface.mitigate.training import fit_mitigation
from evenface.stats.folds import folds_by_person


@dataclass(frozen=True, eq=False)
class MethodRun:
    """Holds a score for each of the protocol's pairs, `guesses` by attribute, and each fit's findings."""

    scores: Floats
    guesses: dict[str, Guesses]
    findings: list[Finding] = field(default_factory=list)
    fit_seconds: list[float] = field(default_factory=list)


def baseline_run(setup: Setup) -> MethodRun:
    """Scores and attacks the embeddings as they are."""
    run = replace(_empty_run(setup), scores=setup.cosines)
    _attack(run, setup, [(setup.outsiders.after(setup.vectors), cross_validation(setup.fold, setup.usable))])
    return run


def method_run(candidate: Candidate, setup: Setup, fmr: float, advance: Callable[[float], None]) -> MethodRun:
    """Runs a method, and advances the progress by 1 in all. Ours are fitted for the target `fmr`."""
    if candidate.own is not None:
        return _run_own(candidate.own, setup, advance)
    return _run_ours(candidate, setup, fmr, advance)


def meets_a_network(candidate: Candidate) -> bool:
    """Says whether the small network attacks this method too, which is slow.

    Our other maps work on the groups' means and covariances, and the quadratic and kernel attackers read what
    they leave as well as a network does. A trained network, or the user's own map, may leave anything.
    """
    return candidate.own is not None or candidate.name == "adversarial"


def _run_ours(candidate: Candidate, setup: Setup, fmr: float, advance: Callable[[float], None]) -> MethodRun:
    """Runs one of our methods, with its folds side by side."""
    run, rounds, protocol = _empty_run(setup), _rounds(setup), setup.protocol

    def fit_and_score(tested: Bools) -> tuple[Mitigation, float, Floats | None]:
        vectors, faces = _to_fit_on(setup, tested)
        start = time.perf_counter()
        mitigation = fit_mitigation(
            candidate.name, vectors, faces, fmr=fmr, seed=setup.seed, budget=candidate.budget, also=setup.also
        )
        seconds = time.perf_counter() - start
        if setup.fit_on is not None:
            run.findings.extend(mitigation.check_encoder(Embeddings("tested", setup.vectors)))
        if mitigation.adjusts_scores:
            mapped = None
            scores = protocol.adjusted(
                setup.cosines, setup.vectors, setup.faces, tested, mitigation.adjustment
            )
        else:
            mapped = mitigation.transform(setup.vectors)
            scores = protocol.scores(mapped, tested)
        run.scores[protocol.of_faces(tested)] = scores
        advance(tested.mean() / 2)
        return mitigation, seconds, mapped

    with fitting():
        # A single fit stays on this thread, from which it can run its own folds side by side.
        fits = thread_map(fit_and_score, rounds) if len(rounds) > 1 else [fit_and_score(rounds[0])]
    to_attack = []
    for tested, (mitigation, seconds, mapped) in zip(rounds, fits, strict=True):
        run.fit_seconds.append(seconds)
        run.findings.extend([*mitigation.notes, *mitigation.findings(setup.faces.take(tested))])
        if mapped is not None:
            to_attack.append((setup.outsiders.after(mapped, mitigation.transform), _splits(setup, tested)))
    _attack(run, setup, to_attack, network=meets_a_network(candidate))
    advance(0.5)
    return run


def _run_own(method: OwnMethod, setup: Setup, advance: Callable[[float], None]) -> MethodRun:
    """Runs the user's method one fold at a time, since their code may not be safe in threads."""
    run = _empty_run(setup)
    for tested in _rounds(setup):
        start = time.perf_counter()
        fitted = method.fit(*_to_fit_on(setup, tested), setup.seed)
        run.fit_seconds.append(time.perf_counter() - start)
        run.findings.extend(fitted.findings)
        mapped = fitted.transform(setup.vectors)
        run.scores[setup.protocol.of_faces(tested)] = setup.protocol.scores(mapped, tested)
        to_attack = [(setup.outsiders.after(mapped, fitted.transform), _splits(setup, tested))]
        _attack(run, setup, to_attack, network=True)
        advance(tested.mean())
    return run


def _empty_run(setup: Setup) -> MethodRun:
    """Makes a run with no scores and no guesses yet."""
    person = setup.faces.person.codes
    guesses = {
        name: setup.outsiders.guesses(name, labels, person) for name, labels in setup.attributes.items()
    }
    return MethodRun(np.full(len(setup.protocol.face_rows), np.nan), guesses)


def _rounds(setup: Setup) -> list[Bools]:
    """Marks the faces that each fit is tested on: a fold, or all of them with --fit-on."""
    if setup.fit_on is not None:
        return [np.ones(len(setup.fold), bool)]
    return [setup.fold == fold for fold in np.unique(setup.fold)]


def _to_fit_on(setup: Setup, tested: Bools) -> tuple[Floats, Faces]:
    """Gives the faces of --fit-on, or else those of the other folds, references and probes alike."""
    if setup.fit_on is not None:
        return setup.fit_on
    others = setup.usable & ~tested
    return setup.vectors[others], replace(setup.faces.take(others), roles=None)


def _splits(setup: Setup, tested: Bools) -> list[Split]:
    """Has attackers learn from the fitted people, and from each half of the fold to guess the other."""
    if setup.fit_on is not None:
        return cross_validation(setup.fold, setup.usable)
    person, group = setup.faces.person, setup.faces.group
    assert group is not None
    held_out, half = tested & setup.usable, np.zeros(len(tested), int)
    half[held_out] = folds_by_person(person.codes[held_out], group.codes[held_out], 2, setup.seed)
    return with_fitted(cross_validation(half, held_out), setup.usable & ~tested)


def _attack(
    run: MethodRun,
    setup: Setup,
    to_attack: Sequence[tuple[Floats, Sequence[Split]]],
    *,
    network: bool = False,
) -> None:
    """Adds to the run's guesses at every attribute. Each set of vectors ends with the outsiders'."""
    jobs = [
        (guesses, vectors, split)
        for guesses in run.guesses.values()
        for vectors, splits in to_attack
        for split in setup.outsiders.splits(splits, guesses, setup.seed)
    ]
    left_out = {PAPER} if network else NETWORKS
    attack_all(jobs, [name for name in ATTACKERS if name not in left_out], setup.seed)
