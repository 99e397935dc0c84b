"""`verify`: is this face the person it claims to be?"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.policy import Policy
from evenface.core.vectors import dot_rows
from evenface.core.words import listing, plural
from evenface.findings import gallery as found
from evenface.gallery.inputs import Offered, read_offered
from evenface.gallery.mitigation import offer_copy
from evenface.gallery.settings import check_pipeline
from evenface.gallery.store import Store, open_store
from evenface.gallery.templates import Templates
from evenface.mitigate.mitigation import Mitigation
from evenface.options.gallery import VerifyOptions
from evenface.render.answer import Answer
from evenface.render.result import Result, frame_of
from evenface.render.terminal import one_line


@dataclass(frozen=True)
class Decision:
    """A face against the person it claims to be. It is true only if it is a match.

    Without a face, or if the person is not enrolled or has too few photos for the gallery's policy, there is
    no score and no match, and `status` says why.
    """

    face: str
    person: str
    status: str
    score: float | None
    match: bool

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True)
class Transaction:
    """The `tries` of one claimed person, and the best `score` of them. It is true only if one is a match."""

    person: str
    tries: int
    status: str
    score: float | None
    match: bool

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True, kw_only=True, repr=False)
class VerifyResult(Result):
    """What `verify` returns. It is true only if every face matched, or under a policy, every transaction.

    Attributes
    ----------
    decisions
        Each face's claim, status, score and match.
    threshold
        The score needed.
    target_fmr
        The FMR that it was set for, if any. Under a policy, that counts transactions.
    policy
        The photos `enrolled` and the `tries` that the gallery enforces, or None.
    transactions
        Under a policy, each claimed person's tries, status, best score and match.

    Examples
    --------
    >>> import numpy
    >>> X = numpy.load("out/inputs/embeddings.npy")
    >>> enrolled = evenface.enroll("gallery.db", X[:3], person="ada", threshold=0.3)
    >>> result = evenface.verify("gallery.db", X[3], person="ada")
    >>> bool(result)
    True
    """

    _TABLES = ("decisions", "transactions")
    _PRIVATE = True

    format: Literal["evenface.verify"] = "evenface.verify"
    version: Literal[1] = 1
    threshold: float
    target_fmr: float | None
    decisions: tuple[Decision, ...]
    policy: Policy | None = None
    transactions: tuple[Transaction, ...] = ()
    findings: tuple[Finding, ...]

    def __bool__(self) -> bool:
        """True only if every claim was accepted, so that `if verify(...)` means what it seems to."""
        return self._passed()

    def _passed(self) -> bool:
        claims = self.transactions if self.policy else self.decisions
        return bool(claims) and all(claims)

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {"decisions": frame_of(self.decisions, Decision)}
        if self.policy:
            tables["transactions"] = frame_of(self.transactions, Transaction)
        return tables

    def summary(self) -> str:
        return "\n".join([*self._lines(), self._total()])

    def _answer(self, out: Path | None) -> Answer:
        return Answer([self._total()], listing="\n".join(self._lines()))

    def _lines(self) -> list[str]:
        return [*map(_line, self.decisions), *map(_transaction_line, self.transactions)]

    def _total(self) -> str:
        at = f"at the threshold {self.threshold:.6g}"
        if self.policy is None:
            return f"{sum(map(bool, self.decisions)):,} of {len(self.decisions):,} matched {at}."
        accepted, total = sum(map(bool, self.transactions)), plural(len(self.transactions), "transaction")
        return f"{accepted:,} of {total} accepted {at}, with {self.policy.in_words()}."


def _line(decision: Decision) -> str:
    """Says in one line whether a face matched, and why."""
    verdict = "matches" if decision.match else "does not match"
    why = decision.status if decision.score is None else f"score {decision.score:.4f}"
    return one_line(f"{decision.face}: {verdict} {decision.person} ({why})")


def _transaction_line(transaction: Transaction) -> str:
    verdict = "accepted" if transaction.match else "refused"
    why = transaction.status if transaction.score is None else plural(transaction.tries, "try", "tries")
    return one_line(f"{transaction.person}: {verdict} ({why})")


def verify(options: VerifyOptions) -> VerifyResult:
    """Does the work of `evenface.verify`."""
    with open_store(options.gallery, "read", options.key):
        pass  # a wrong path is reported before any photo is read
    offered = read_offered(options)
    claims = offered.people(options.person)
    rows_by_claim: dict[str, list[int]] = {}
    for row, claim in enumerate(claims):
        rows_by_claim.setdefault(claim, []).append(row)
    with open_store(options.gallery, "read", options.key) as store:
        settings = store.settings()
        findings = check_pipeline(settings.pipeline, offered.pipeline)
        policy = settings.thresholds.policy if settings.thresholds else None
        if policy is not None:
            _check_tries(rows_by_claim, policy)
        templates = store.templates_of(rows_by_claim)
        if mitigation := offered.score_mitigation:
            scores = _adjusted_scores(store, offered, rows_by_claim, templates, mitigation, policy)
        else:
            scores = _cosines(offered, rows_by_claim, templates)
    if options.mitigation is not None:
        offer_copy(options, offered.mitigation)
    if (thresholds := settings.thresholds) is None:
        problem = "the gallery has no threshold"
        raise InputError(problem, found.SET_A_THRESHOLD, file=options.gallery, code="no-threshold")

    decisions = tuple(_decisions(offered, claims, scores, templates, thresholds.verification))
    transactions = [
        _transaction([decisions[row] for row in rows]) for rows in rows_by_claim.values() if policy
    ]
    if policy and policy.enrolled and templates.left_out:
        findings += (
            found.people_not_fully_enrolled(people=len(templates.left_out), enrolled=policy.enrolled),
        )
    return VerifyResult(
        threshold=thresholds.verification,
        target_fmr=thresholds.target_fmr,
        decisions=decisions,
        policy=policy,
        transactions=tuple(transactions),
        findings=(*findings, *offered.findings, *offered.group_findings(), *thresholds.caveats),
    )


def _check_tries(rows_by_claim: dict[str, list[int]], policy: Policy) -> None:
    """Refuses more tries than were audited. One in which no face was found counts too, as it did there."""
    if over := {claim: len(rows) for claim, rows in rows_by_claim.items() if len(rows) > policy.tries}:
        given = listing([f"{count:,} faces claim to be {claim}" for claim, count in over.items()])
        raise InputError(
            f"the threshold is for {policy.in_words()}, but {given}",
            f"Give at most {plural(policy.tries, 'face')} for each person, or audit with more --tries.",
            code="too-many-tries",
            tries=policy.tries,
            people=list(over),
        )


def _decisions(
    offered: Offered, claims: list[str], scores: Floats, templates: Templates, threshold: float
) -> Iterator[Decision]:
    """Decides each face. Only a person who has a template can be matched."""
    scored = set(templates.people)
    columns = (offered.names(), claims, offered.statuses(), scores.tolist(), offered.has_face)
    for name, claim, status, score, has_face in zip(*columns, strict=True):
        if claim not in scored:
            why = "too few photos" if claim in templates.left_out else "not enrolled"
            yield Decision(name, claim, why, score=None, match=False)
        elif has_face:
            yield Decision(name, claim, status, score, match=score >= threshold)
        else:
            yield Decision(name, claim, status, score=None, match=False)


def _transaction(tries: list[Decision]) -> Transaction:
    """Decides one person's tries as their best."""
    best = max(tries, key=lambda each: -np.inf if each.score is None else each.score)
    return Transaction(best.person, len(tries), best.status, best.score, best.match)


def _cosines(offered: Offered, rows_by_claim: dict[str, list[int]], templates: Templates) -> Floats:
    """Gives each face's product with the template of the person whom it claims to be."""
    vectors = offered.vectors()
    scores = np.full(len(vectors), np.nan)
    for claim, template in zip(templates.people, templates.vectors, strict=True):
        scores[rows_by_claim[claim]] = dot_rows(vectors[rows_by_claim[claim]], template)
    return scores


def _adjusted_scores(
    store: Store,
    offered: Offered,
    rows_by_claim: dict[str, list[int]],
    templates: Templates,
    mitigation: Mitigation,
    policy: Policy | None,
) -> Floats:
    """Gives each face's adjusted score with the person whom it claims to be.

    Under a policy their template is taken as one face, as in the audit. Otherwise the threshold is for pairs
    of photos, so it is the mean of the adjusted scores with each of their faces.
    """
    vectors, offered_groups = offered.vectors(), offered.groups()
    means = np.full(len(vectors), np.nan)
    for claim, template in zip(templates.people, templates.vectors, strict=True):
        rows, enrolled = rows_by_claim[claim], template[None] if policy else store.faces(claim)
        groups = None
        if mitigation.needs_groups:
            enrolled_groups = store.groups(claim)
            # Without a table, a face counts as in the group of the person whom it claims to be.
            claimed_group = next(filter(None, enrolled_groups), None)
            groups = [offered_groups[row] if offered_groups else claimed_group for row in rows]
            groups += [claimed_group] if policy else enrolled_groups
        # The offered faces come first in this matrix, and each is paired with every enrolled face.
        faces = np.concatenate([vectors[rows], enrolled])
        pairs = np.argwhere(np.ones((len(rows), len(enrolled)))) + np.array([0, len(rows)])
        scores = mitigation.scores(faces, pairs, groups)
        means[rows] = scores.reshape(len(rows), len(enrolled)).mean(axis=1)
    return means
