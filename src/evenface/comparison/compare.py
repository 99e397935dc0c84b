"""`compare` finds which mitigation works here, on people that it was not fitted on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np
import polars as pl

from evenface.comparison.candidates import Candidate, candidates_of
from evenface.comparison.inputs import Inputs, read_for_comparison
from evenface.comparison.judge import Judge
from evenface.comparison.photos import check_photos_can_be_shown, example_photos
from evenface.comparison.recommendation import RULE, choose
from evenface.comparison.report import verdict as wording
from evenface.comparison.report.answer import compare_answer, compare_detail
from evenface.comparison.report.page import document
from evenface.comparison.report.plots import exhibits
from evenface.comparison.report.tables import compare_tables, times_table
from evenface.comparison.result import BASELINE, Comparison, Outcome, Recommendation
from evenface.comparison.runs import baseline_run, meets_a_network, method_run
from evenface.comparison.setup import Setup, set_up
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.policy import Policy
from evenface.core.progress import progress
from evenface.core.provenance import provenance
from evenface.core.terms import Terms, terms_for
from evenface.findings.comparison import method_not_tried
from evenface.findings.wording import restated
from evenface.leakage import accuracy
from evenface.leakage.attackers import missing_attackers
from evenface.metrics.conventions import RULES
from evenface.options.mitigation import CompareOptions
from evenface.render import page
from evenface.render.answer import Answer
from evenface.render.document import Block
from evenface.render.exhibits import Exhibits
from evenface.render.names import group_names, renamed
from evenface.render.result import Result

_PACKAGES = ("numpy", "scipy", "scikit-learn", "jax", "optax")
_RULES = {
    **{name: RULES[name] for name in ("ties", "intervals")},
    "thresholds": "Each fold is judged at a threshold set on the other folds: the loosest one that meets "
    "the target there. group-threshold, fsn and any method with a budget are fitted for one target, the one "
    "that the verdict is about.",
    **accuracy.RULES,
    "recommendation": RULE,
}


@dataclass(frozen=True, kw_only=True, repr=False)
class CompareResult(Result, Comparison):
    """What `compare` returns.

    Attributes
    ----------
    recommendation
        The verdict, with its method and reason.
    methods
        Each method's rates and leaks, the baseline first.
    targets
        The target FMRs.
    headline
        The index of the target that the verdict rests on.
    system
        The embeddings' name.
    attribute
        What the groups are by.
    fitted_on
        The other data set, if there is one.
    folds
        The number of folds.
    people
        The number of people tested.
    policy
        The photos enrolled and the tries. Unless both are 1, the rates count transactions.
    group_names
        What pages and the terminal call each group, where that is not its name in the input.
    next_command
        What to run next, and why.

    Examples
    --------
    >>> result = evenface.compare("out/inputs/embeddings.npy", "out/inputs/faces.csv", method="leace")
    >>> reason = result.recommendation.reason
    """

    _TABLES = ("methods", "groups", "leaks", "flips", "examples")
    _DOCUMENTS = ("report.html",)
    _PRODUCTS = ("compare-times.csv",)

    # The mean time of one fit, for each method after the baseline. The JSON is the same in every run.
    _fit_seconds: tuple[float, ...] | None = field(default=None, compare=False)
    _thumbnails: Mapping[int, bytes] = field(default_factory=dict, compare=False)  # JPEGs, by embedding row

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = compare_tables(self)
        if self._fit_seconds:
            tables["times"] = times_table(self, self._fit_seconds)
        return tables

    def summary(self) -> str:
        following = self.next_command.lines() if self.next_command else []
        return "\n".join([*wording.summary(self._in_words()), *following])

    def _in_words(self) -> Self:
        return renamed(self, self.group_names)

    def _answer(self, out: Path | None) -> Answer:
        return compare_answer(self._in_words())

    def _detail(self, out: Path | None) -> list[Block]:
        return compare_detail(self._in_words())

    def _exhibits(self) -> Callable[..., Exhibits]:
        return partial(exhibits, self._in_words())

    def _documents(self) -> dict[str, str | bytes]:
        return {"report.html": page.html(document(self._in_words(), self._thumbnails))}

    def _private(self, names: Collection[str]) -> Collection[str]:
        """Picks the page, if it has photos."""
        return self._DOCUMENTS if self._thumbnails else ()


def compare(options: CompareOptions) -> CompareResult:
    """Does the work of `evenface.compare`."""
    candidates = candidates_of(options)
    inputs = read_for_comparison(options, candidates)
    check_photos_can_be_shown(options, inputs.tested.faces)
    groups = inputs.tested.faces.group
    names = group_names(groups.names if groups else (), options.rename)
    setup = set_up(inputs, options)

    with progress("Comparing methods", len(candidates) + 1) as advance:
        original = baseline_run(setup)
        judge = Judge(setup, original, options, len(candidates))
        baseline = judge.outcome(BASELINE, None, original)
        advance(1)
        outcomes, fit_seconds, of_fits = _try_each(candidates, setup, judge, advance)

    methods = (baseline, *outcomes)
    thumbnails, of_photos = example_photos(options, setup, methods)
    left_out = missing_attackers() if any(map(meets_a_network, candidates)) else ()
    findings = (*inputs.findings, *setup.findings, *of_fits, *of_photos, *left_out)
    people, policy = setup.protocol.pairs.person, Policy(*options.policy)
    recorded = _recorded(options, inputs, candidates, judge.target_fmrs)
    return CompareResult(
        system=inputs.tested.systems[0].name,
        attribute="/".join(setup.faces.attributes) or None,
        fitted_on=None if inputs.fit_on is None else inputs.fit_on.systems[0].name,
        folds=judge.folds,
        people=len(np.unique(people.codes)) if people else 0,
        headline=judge.headline,
        recommendation=_recommendation(methods, judge.headline, findings, terms_for(options.has_policy)),
        targets=judge.targets(),
        methods=methods,
        findings=findings,
        provenance=provenance(inputs.files, recorded, options.seed, _RULES, _PACKAGES),
        group_names=names,
        policy=policy,
        _fit_seconds=tuple(fit_seconds),
        _thumbnails=thumbnails,
    )


def _try_each(
    candidates: Sequence[Candidate], setup: Setup, judge: Judge, advance: Callable[[float], None]
) -> tuple[list[Outcome], list[float], list[Finding]]:
    """Runs each method, and gives their outcomes, their mean times for a fit, and the fits' findings.

    A method that cannot be fitted is left out with a warning. Its error stops the comparison only if the
    user asked for that method with no budget, or if no method is left.
    """
    outcomes: list[Outcome] = []
    fit_seconds, findings = [], []
    # A warning is kept for each method that raised it. A note of ours is about the data, and is said once.
    said: set[tuple[str, str | None]] = set()
    for candidate in candidates:
        name, budget = candidate.name, candidate.budget
        try:
            run = method_run(candidate, setup, judge.target_fmrs[judge.headline], advance)
        except InputError as error:
            none_is_left = candidate is candidates[-1] and not outcomes
            if none_is_left or (candidate.asked_for and budget is None):
                raise
            findings.append(
                method_not_tried(method=name, budget=budget, error_code=error.code, problem=error.problem)
            )
            continue
        outcomes.append(judge.outcome(name, budget, run))
        fit_seconds.append(fmean(run.fit_seconds))
        for found in run.findings:
            label = outcomes[-1].label
            key = (found.kind, label if candidate.own or found.severity == "warning" else None)
            if key not in said and found.code != "fitted-people":  # the setup has said that better
                said.add(key)
                findings.append(restated(found, in_fit_of=label))
    return outcomes, fit_seconds, findings


def _recommendation(
    methods: Sequence[Outcome], headline: int, findings: Sequence[Finding], terms: Terms
) -> Recommendation:
    """Recommends a method, unless the findings put the whole comparison in doubt."""
    if doubt := wording.doubt_about(findings):
        return Recommendation("none", None, doubt)
    verdict, best = choose(methods, headline)
    reason = wording.reason(verdict, best, methods, headline, terms)
    if not best:
        return Recommendation(verdict, None, reason)
    return Recommendation(verdict, best[0].name, reason, best[0].budget)


def _recorded(
    options: CompareOptions, inputs: Inputs, candidates: Sequence[Candidate], targets: Sequence[float]
) -> dict[str, Any]:
    """Gives the options for the provenance, with the groups, methods and targets that defaults stood for."""
    recorded = options.recorded(inputs.files) | {
        "group": list((inputs.fit_on or inputs.tested).faces.attributes),
        "method": list(dict.fromkeys(each.name for each in candidates)),
        "fmr": list(targets),
        "budget": sorted({each.budget for each in candidates if each.budget is not None}),
    }
    if own := {each.name: each.own.description() for each in candidates if each.own}:
        recorded["own_methods"] = own
    return recorded
