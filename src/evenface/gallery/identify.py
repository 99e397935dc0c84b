"""`identify`: who in the gallery, if anyone, is this?"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.provenance import Component
from evenface.core.words import exact_percent, plural
from evenface.findings import gallery as found
from evenface.gallery.inputs import Offered, read_offered
from evenface.gallery.mitigation import offer_copy
from evenface.gallery.search import nearest
from evenface.gallery.search_thresholds import DEFAULT_FPIR, choose_threshold
from evenface.gallery.settings import ChosenThreshold, check_pipeline
from evenface.gallery.store import Gallery
from evenface.gallery.templates import Templates
from evenface.gallery.thresholds import typed_thresholds
from evenface.mitigate.methods import METHODS
from evenface.options.gallery import IdentifyOptions
from evenface.render.answer import Answer
from evenface.render.result import Result
from evenface.render.terminal import one_line


@dataclass(frozen=True)
class Candidate:
    """An enrolled person, their score against a face, and whether it reaches the threshold."""

    person: str
    score: float
    match: bool

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True)
class Search:
    """The search for one face. It is true only if it found someone.

    `person` is the first candidate if that is a match, and otherwise None.
    """

    face: str
    status: str
    person: str | None
    candidates: tuple[Candidate, ...]

    def __bool__(self) -> bool:
        return self.person is not None


_COLUMNS = {"face": str, "status": str, "rank": int, "person": str, "score": float, "match": bool}


@dataclass(frozen=True, kw_only=True, repr=False)
class IdentifyResult(Result):
    """What `identify` returns. It is true only if someone was found for every face.

    Attributes
    ----------
    searches
        For each face, its `candidates` and the `person` found or None.
    people
        The number of people searched.
    threshold
        The cosine needed.
    target_fpir
        The FPIR that it was set for; None if the threshold was given.
    fpir_high
        The upper limit of the FPIR that was measured at it, by the audit or by the gallery.

    Examples
    --------
    >>> import numpy
    >>> X = numpy.load("out/inputs/embeddings.npy")
    >>> enrolled = evenface.enroll("gallery.db", X[:3], person="ada", threshold=0.3)
    >>> result = evenface.identify("gallery.db", X[3], threshold=0.4)
    >>> result.searches[0].person
    'ada'
    """

    _TABLES = ("candidates",)
    _PRIVATE = True

    format: Literal["evenface.identify"] = "evenface.identify"
    version: Literal[1] = 1
    people: int
    threshold: float
    target_fpir: float | None
    fpir_high: float | None = None
    searches: tuple[Search, ...]
    findings: tuple[Finding, ...]

    def __bool__(self) -> bool:
        return self._passed()

    def _passed(self) -> bool:
        return bool(self.searches) and all(self.searches)

    def tables(self) -> dict[str, pl.DataFrame]:
        rows: list[tuple[object, ...]] = []
        for search in self.searches:
            for rank, each in enumerate(search.candidates, 1):
                rows.append((search.face, search.status, rank, each.person, each.score, each.match))
            if not search.candidates:
                rows.append((search.face, search.status, None, None, None, False))
        return {"candidates": pl.DataFrame(rows, _COLUMNS, orient="row")}

    def summary(self) -> str:
        return "\n".join([*map(_line, self.searches), self._total()])

    def _answer(self, out: Path | None) -> Answer:
        return Answer([self._total()], listing="\n".join(map(_line, self.searches)))

    def _total(self) -> str:
        named = sum(search.person is not None for search in self.searches)
        total = (
            f"{named:,} of {plural(len(self.searches), 'face')} matched someone in the gallery of "
            f"{plural(self.people, 'person', 'people')}, at the threshold {self.threshold:.6g}."
        )
        if not self.target_fpir:
            return total
        return f"{total} It was set to let {exact_percent(self.target_fpir)} of strangers match (FPIR)."


def _line(search: Search) -> str:
    """Says in one line whom a face matched, or why nobody."""
    matches = [f"{each.person} (score {each.score:.4f})" for each in search.candidates if each.match]
    if matches:
        answer = ", or ".join(matches)
    elif search.candidates:
        answer = f"nobody (best score {search.candidates[0].score:.4f})"
    else:
        answer = f"nobody ({search.status})"
    return one_line(f"{search.face}: {answer}")


def identify(options: IdentifyOptions) -> IdentifyResult:
    """Does the work of `evenface.identify`."""
    if options.fpir is not None and options.threshold is not None:
        raise InputError("--fpir and --threshold both set the threshold", "Give one of them.")
    gallery = options.gallery
    if not isinstance(gallery, Gallery):
        gallery = Gallery(gallery, key=options.key)
    contents = gallery._current(options.key)
    settings, templates = contents.settings, contents.templates
    file = os.fspath(options.gallery)
    policy = settings.thresholds.policy if settings.thresholds else None
    if not templates.people:
        problem = "nobody has enough photos enrolled" if templates.left_out else "the gallery is empty"
        raise InputError(problem, "Enrol someone first.", file=file, code="empty-gallery")
    _refuse_score_mitigation(settings.pipeline.mitigation, file)
    offered = read_offered(options)
    findings = check_pipeline(settings.pipeline, offered.pipeline)
    if policy and policy.enrolled and templates.left_out:
        findings += (
            found.people_not_fully_enrolled(people=len(templates.left_out), enrolled=policy.enrolled),
        )
    if options.mitigation is not None:
        offer_copy(options, offered.mitigation)

    if options.threshold is None:
        target = DEFAULT_FPIR if options.fpir is None else options.fpir
        if target not in contents.chosen:
            contents.chosen[target] = choose_threshold(settings.thresholds, templates, target)
        chosen = contents.chosen[target]
    else:
        chosen = ChosenThreshold(options.threshold, None, None, typed_thresholds(options.threshold).caveats)
    return IdentifyResult(
        people=len(templates.people),
        threshold=chosen.threshold,
        target_fpir=chosen.target_fpir,
        fpir_high=chosen.fpir_high,
        searches=tuple(_searches(templates, offered, options.top, chosen.threshold)),
        findings=(*chosen.findings, *findings, *offered.findings),
    )


def _searches(templates: Templates, offered: Offered, top: int, threshold: float) -> Iterator[Search]:
    """Lists the `top` people for each input. One without a face has no candidates."""
    rankings = nearest(templates.vectors, offered.vectors()[offered.has_face], top)
    for name, status, has_face in zip(offered.names(), offered.statuses(), offered.has_face, strict=True):
        if not has_face:
            yield Search(name, status, None, ())
            continue
        rows, scores = next(rankings)
        candidates = tuple(
            Candidate(templates.people[row], score, score >= threshold)
            for row, score in zip(rows.tolist(), scores.tolist(), strict=True)
        )
        best = candidates[0]
        yield Search(name, status, best.person if best.match else None, candidates)


def _refuse_score_mitigation(mitigation: Component | None, file: str) -> None:
    """Refuses a gallery whose mitigation adjusts scores, since no audit has measured a search with one."""
    if mitigation and mitigation.name in METHODS and METHODS[mitigation.name].map is None:
        raise InputError(
            f"this gallery's mitigation, {mitigation.name}, adjusts scores. An audit cannot measure a "
            "search with adjusted scores, so no threshold is known to keep strangers out",
            "Check a claimed identity with `evenface verify`, or enrol with a method that maps vectors, such "
            "as transport.",
            file=file,
            code="cannot-search",
        )
