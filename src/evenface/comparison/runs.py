"""One method's trial: fit it without each fold, then score that fold's pairs and attack its faces."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evenface.comparison.own_method import OwnMethod
from evenface.comparison.setup import Setup
from evenface.core.arrays import Bools, Floats
from evenface.core.data import Faces, Labels
from evenface.core.estimates import Finding
from evenface.core.parallel import fitting, thread_map
from evenface.leakage.attackers import ATTACKERS, PAPER
from evenface.leakage.attacks import Guesses, Split, attack_all, cross_validation, with_fitted
from evenface.mitigate.mitigation import Mitigation
from evenface.mitigate.training import fit_mitigation
from evenface.scoring.similarity import Scorer
from evenface.stats.folds import folds_by_person


@dataclass(frozen=True, eq=False)
class MethodRun:
    """A score for each of the protocol's pairs, and `guesses` by attribute."""

    scores: Floats
    guesses: dict[str, Guesses]
    notes: dict[str, Finding] = field(default_factory=dict)
    fit_seconds: list[float] = field(default_factory=list)


def baseline_run(setup: Setup, attributes: Mapping[str, Labels], seed: int) -> MethodRun:
    run = MethodRun(setup.cosines, _blank(setup, attributes))
    _attack(run, [(setup.vectors, split) for split in cross_validation(setup.fold, setup.probed)], seed)
    return run


def method_run(
    method: str,
    budget: float | None,
    setup: Setup,
    fmr: float,
    attributes: Mapping[str, Labels],
    seed: int,
    advance: Callable[[float], None],
) -> MethodRun:
    face_rows = setup.protocol.face_rows
    run = MethodRun(np.full(len(face_rows), np.nan), _blank(setup, attributes))

    def one_round(tested: Bools) -> tuple[Mitigation, float, Floats | None]:
        vectors, faces = _fitted_on(setup, tested)
        start = time.perf_counter()
        mitigation = fit_mitigation(
            method, vectors, faces, fmr=fmr, seed=seed, budget=budget, also=setup.also
        )
        seconds, pairs = time.perf_counter() - start, tested[face_rows[:, 0]]
        run.scores[pairs] = _scores(mitigation, setup, tested, pairs)
        advance(tested.mean() / 2)
        return mitigation, seconds, None if mitigation.adjusts_scores else mitigation.transform(setup.vectors)

    rounds = list(_rounds(setup))
    with fitting():  # a single fit has its own folds side by side
        fitted = thread_map(one_round, rounds) if rounds[1:] else [one_round(rounds[0])]
    attacked = []
    for tested, (mitigation, seconds, mapped) in zip(rounds, fitted, strict=True):
        run.fit_seconds.append(seconds)
        for note in (*mitigation.notes, *mitigation.findings(setup.faces.take(tested))):
            run.notes.setdefault(note.code, note)
        attacked += [] if mapped is None else [(mapped, split) for split in _splits(setup, tested, seed)]
    _attack(run, attacked, seed)
    advance(0.5)
    return run


def own_run(
    method: OwnMethod,
    setup: Setup,
    attributes: Mapping[str, Labels],
    seed: int,
    advance: Callable[[float], None],
) -> MethodRun:
    face_rows = setup.protocol.face_rows
    run = MethodRun(np.full(len(face_rows), np.nan), _blank(setup, attributes))
    for tested in _rounds(setup):
        start = time.perf_counter()
        fitted = method.fit(*_fitted_on(setup, tested), seed)
        run.fit_seconds.append(time.perf_counter() - start)
        run.notes.update({f"{note.code} {method.name}": note for note in fitted.notes})
        mapped, pairs = fitted.transform(setup.vectors), tested[face_rows[:, 0]]
        run.scores[pairs] = Scorer.of(mapped).pairs(face_rows[pairs])
        _attack(run, [(mapped, split) for split in _splits(setup, tested, seed)], seed)
        advance(tested.mean())
    return run


def _fitted_on(setup: Setup, tested: Bools) -> tuple[Floats, Faces]:
    others = setup.probed & ~tested
    return setup.source or (setup.vectors[others], setup.faces.take(others))


def _rounds(setup: Setup) -> Iterator[Bools]:
    """The faces that each fit is tested on."""
    if setup.source is None:
        yield from (setup.fold == fold for fold in np.unique(setup.fold))
    else:
        yield np.ones(len(setup.fold), bool)


def _scores(mitigation: Mitigation, setup: Setup, tested: Bools, pairs: Bools) -> Floats:
    vectors, face_rows = setup.vectors[tested], (np.cumsum(tested) - 1)[setup.protocol.face_rows[pairs]]
    if not mitigation.adjusts_scores:
        return Scorer.of(mitigation.transform(vectors)).pairs(face_rows)
    scores, adjust = setup.cosines[pairs], mitigation.adjustment(vectors, setup.faces.take(tested))
    scored = ~np.isnan(scores)
    scores[scored] = adjust(scores[scored], face_rows[scored, 0], face_rows[scored, 1])
    return scores


def _splits(setup: Setup, tested: Bools, seed: int) -> list[Split]:
    """Attackers learn from the fitted people, and from each half of the held-out fold to guess the other.

    The paper's network costs more than all the others together, and half a fold teaches it little.
    """
    if setup.source is not None:
        return cross_validation(setup.fold, setup.probed)
    assert setup.faces.group is not None
    held, half = tested & setup.probed, np.zeros(len(tested), int)
    half[held] = folds_by_person(setup.faces.person.codes[held], setup.faces.group.codes[held], 2, seed)
    halves = [replace(split, leaves_out=frozenset([PAPER])) for split in cross_validation(half, held)]
    return with_fitted(halves, setup.probed & ~tested)


def _blank(setup: Setup, attributes: Mapping[str, Labels]) -> dict[str, Guesses]:
    return {name: Guesses(labels, setup.faces.person.codes) for name, labels in attributes.items()}


def _attack(run: MethodRun, splits: Sequence[tuple[Floats, Split]], seed: int) -> None:
    attack_all([(guesses, *each) for guesses in run.guesses.values() for each in splits], ATTACKERS, seed)
