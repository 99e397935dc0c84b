"""The steps of an audit that start from embeddings: mitigate, score, measure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenface.auditing.execution import Scoring
from evenface.auditing.reading import as_counted
from evenface.auditing.rules import SEARCHES
from evenface.auditing.searches import search_checks
from evenface.auditing.suspects import Suspects, one_photo_test, placeholder_scores
from evenface.auditing.systems import AuditedSystem, Auditor
from evenface.auditing.transactions import (
    findings_of,
    separate_photos,
    transaction_trials,
    transactions_for,
    without_placeholders,
)
from evenface.core.arrays import Bools
from evenface.core.data import MISSING, EmbeddedFaces, Embeddings, Faces, Labels, Pairs, ScoredPairs, Scores
from evenface.core.errors import InputError
from evenface.metrics.acquisition import Attempts
from evenface.metrics.conventions import COSINE_DISTANCE, Units
from evenface.metrics.error_kind import membership
from evenface.metrics.fmr_matrix import MOST_GROUPS
from evenface.metrics.identification.results import Identification, SearchPoint
from evenface.metrics.identification.search import searched
from evenface.options.auditing import AuditOptions
from evenface.scoring.all_pairs.blocks import blocks_of
from evenface.scoring.all_pairs.impostors import AllPairs, Budget
from evenface.scoring.all_pairs.layout import Layout
from evenface.scoring.all_pairs.runner import PassRunner
from evenface.scoring.pair_list import PairList, Trials
from evenface.scoring.pairs import accuracy_rows, genuine_rows, pairs_of
from evenface.scoring.similarity import Scorer
from evenface.stats.folds import FOLDS, folds_by_person, usable_folds


def audit_embedded(part: EmbeddedFaces, auditor: Auditor, scoring: Scoring) -> list[AuditedSystem]:
    """Scores each system's embeddings, on the listed pairs or else on all pairs, and audits it."""
    faces, options = part.faces, auditor.options
    if options.identification and part.pairs is not None and part.pairs.person is None:
        raise InputError("--identification needs to know the people", "Add --faces TABLE.", code="no-faces")
    scorers = [_scorer(system, faces, scoring, options) for system in part.systems]
    for system, scorer in zip(part.systems, scorers, strict=True):
        _units(scorer).check_thresholds(auditor.thresholds_of(system.name))
    if options.has_policy:
        return _audit_transactions(part, scorers, auditor, scoring)
    auditor = _knowing_copies(auditor, part, scorers)
    if part.pairs is None:
        audited = _audit_all_pairs(part, scorers, auditor, scoring)
    else:
        audited = _audit_listed_pairs(part, part.pairs, scorers, auditor)
    if not options.identification:
        return audited
    return [
        _with_searches(each, scorer, faces, auditor) for each, scorer in zip(audited, scorers, strict=True)
    ]


def _knowing_copies(auditor: Auditor, part: EmbeddedFaces, scorers: Sequence[Scorer]) -> Auditor:
    """Gives the auditor each system's test of whether two faces are one photo, and its placeholders."""
    place = None
    if part.pairs is None and (row := part.faces.row) is not None:  # these pairs name the input's rows
        place = np.zeros(row.max(initial=0) + 1, np.intp)
        place[row] = np.arange(len(row))
    suspects = {
        system.name: replace(
            auditor.suspects.get(system.name, Suspects()),
            failures=placeholder_scores(scorer, part.faces.person.codes),
            one_photo=one_photo_test(scorer, place),
        )
        for system, scorer in zip(part.systems, scorers, strict=True)
    }
    return replace(auditor, suspects=suspects)


def _audit_all_pairs(
    part: EmbeddedFaces, scorers: Sequence[Scorer], auditor: Auditor, scoring: Scoring
) -> list[AuditedSystem]:
    faces, options = part.faces, auditor.options
    audited = []
    for index, (system, scorer) in enumerate(zip(part.systems, scorers, strict=True)):
        with scoring.runner_for(index, options) as pass_runner:
            trials = all_pair_trials(scorer, faces, options, pass_runner, scoring.budget)
            attempts = Attempts.of_faces(faces, _found(scorer))
            audited.append(auditor.audit(system.name, trials, _units(scorer), attempts, faces))
    scoring.finish()
    return audited


def _audit_transactions(
    part: EmbeddedFaces, scorers: Sequence[Scorer], auditor: Auditor, scoring: Scoring
) -> list[AuditedSystem]:
    """Draws the policy's transactions once, so that the systems are paired, and audits each on them."""
    faces, options = part.faces, auditor.options
    separate = separate_photos(faces, [system.vectors for system in part.systems])
    within = options.impostors == "within"
    drawn = transactions_for(
        faces, separate, *options.policy, seed=options.seed, within=within, most=options.draws
    )
    suspects = {
        system.name: replace(auditor.suspects.get(system.name, Suspects()), short=drawn.short)
        for system in part.systems
    }
    auditor, pair_list = replace(auditor, suspects=suspects), PairList(drawn.transactions.pairs, options.seed)
    adjuster = None if scoring.mitigation is None else scoring.mitigation.adjustment
    audited = []
    for system, scorer in zip(part.systems, scorers, strict=True):
        scorer = without_placeholders(scorer, system.vectors, faces)
        scores, best = drawn.transactions.best_tries(scorer, adjuster)
        trials, found = transaction_trials(pair_list, scores, best), _found(scorer)
        each = auditor.audit(system.name, trials, _units(scorer), Attempts.of_faces(faces, found), faces)
        findings = as_counted(findings_of(each, drawn, scores, found), auditor.options.unscored)
        audited.append(replace(each, findings=findings))
    return audited


def _audit_listed_pairs(
    part: EmbeddedFaces, pairs: Pairs, scorers: Sequence[Scorer], auditor: Auditor
) -> list[AuditedSystem]:
    faces, rows = part.faces, pairs.face_rows
    assert rows is not None
    if usable_folds(pairs.fold) is None and faces.fold is not None:
        pairs = replace(pairs, fold=faces.fold.take(rows))
    scores = tuple(
        Scores(system.name, scorer.pairs(rows) * _units(scorer).sign)
        for system, scorer in zip(part.systems, scorers, strict=True)
    )
    attempts = [Attempts.of_faces(faces, _found(scorer)) for scorer in scorers]
    return auditor.audit_listed(ScoredPairs(pairs, scores), [_units(each) for each in scorers], attempts)


def _scorer(system: Embeddings, faces: Faces, scoring: Scoring, options: AuditOptions) -> Scorer:
    """Prepares one system's vectors for scoring, after any mitigation."""
    mitigation, vectors, adjustment = scoring.mitigation, system.vectors, None
    if mitigation is not None and mitigation.adjusts_scores:
        adjustment = mitigation.adjustment(vectors, faces)
    elif mitigation is not None:
        vectors = mitigation.transform(vectors)
    scorer = Scorer.of(vectors, options.metric, options.normalise, adjustment)
    return replace(scorer, offset=-1.0) if options.distance and options.metric == "cosine" else scorer


def _units(scorer: Scorer) -> Units:
    """Gives the units of a scorer's scores. Cosines that a mitigation adjusts have no fixed range."""
    if scorer.adjustment is not None:
        return Units("distance" if scorer.offset else "score", scorer.normalised)
    return Units(COSINE_DISTANCE if scorer.offset else scorer.metric, scorer.normalised)


def _found(scorer: Scorer) -> Bools:
    """Tells which faces have an embedding."""
    return np.asarray(~np.isnan(scorer.squares))


def all_pair_trials(
    scorer: Scorer, faces: Faces, options: AuditOptions, pass_runner: PassRunner, budget: Budget
) -> Trials:
    """Sets up the trials of all pairs: genuine pairs are listed, and impostor pairs are counted in passes."""
    groups = () if faces.group is None else faces.group.names
    every_impostor, seed = options.impostors == "all", options.seed
    fold = given = usable_folds(faces.fold)
    if fold is None:
        group = None if faces.group is None else faces.group.codes
        dealt = folds_by_person(faces.person.codes, group, FOLDS, seed)
        fold = Labels(dealt, tuple(str(number + 1) for number in range(FOLDS)))
    rows = genuine_rows(faces.person.codes, faces.roles)
    genuine = PairList(pairs_of(faces, rows, fold), seed).protocol(scorer.pairs(rows)).genuine

    # Over all pairs, accuracy would only say how few are genuine. It is measured on a sample of each kind.
    drawn = accuracy_rows(faces, fold.codes, within=not every_impostor, seed=seed)
    protocol = PairList(pairs_of(faces, drawn, fold), seed).protocol(scorer.pairs(drawn))
    description = (
        f"{len(protocol.genuine.scores):,} genuine and {len(protocol.impostors.scores):,} impostor pairs "
        f"drawn inside {len(fold.names)} {'folds by person' if given is None else 'given folds'}"
    )
    protocol = replace(protocol, description=description)

    # Pairs across groups are scored even where they do not count, as long as the FMR matrix shows them.
    # Pairs with a face of no group are scored for a gate too, which counts their errors.
    judged = (
        bool(options.gate or options.certify)
        and faces.group is not None
        and (faces.group.codes == MISSING).any()
    )
    ungrouped = every_impostor or bool(judged)
    blocks = blocks_of(faces, across=ungrouped or len(groups) <= MOST_GROUPS, ungrouped=ungrouped)
    layout = Layout(faces, _found(scorer), fold.codes, len(fold.names), blocks)
    member = membership(
        layout.person_index.group_pairs,
        len(groups),
        across=every_impostor,
        ungrouped=every_impostor,
        both=False,
    )
    impostors = AllPairs(scorer, layout, member[0], pass_runner, seed, budget)
    return Trials(
        impostors,
        genuine,
        protocol,
        groups,
        fold.names,
        faces.person,
        all_pairs=True,
        roles=faces.roles is not None,
    )


def _in_distances(rates: Identification) -> Identification:
    """Restates the thresholds of searches, which are made by cosine, as 1 - cosine."""

    def restated(point: SearchPoint) -> SearchPoint:
        return point if point.threshold is None else replace(point, threshold=1 - point.threshold)

    galleries = (
        replace(gallery, operating_points=tuple(map(restated, gallery.operating_points)))
        for gallery in rates.galleries
    )
    return replace(rates, galleries=tuple(galleries))


def _with_searches(audited: AuditedSystem, scorer: Scorer, faces: Faces, auditor: Auditor) -> AuditedSystem:
    """Adds the error rates of search against a gallery, and judges the rules on them."""
    rates, strangers = searched(scorer.vectors, faces, seed=auditor.options.seed)
    if scorer.offset:
        rates = _in_distances(rates)
        strangers = strangers and replace(strangers, best=strangers.best + scorer.offset)
    rules = [rule for rule in auditor.rules if rule.figure in SEARCHES]
    checks = [check for rule in rules for check in search_checks(rule, audited, strangers)]
    return replace(
        audited,
        system=replace(audited.system, identification=rates),
        findings=(*audited.findings, *rates.findings),
        checks=(*audited.checks, *checks),
    )
