"""Fits a mitigation on faces: within a budget if there is one, and by the method that the user named."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Floats
from evenface.core.data import Faces
from evenface.core.errors import InputError
from evenface.core.fitted_people import hash_people
from evenface.core.parallel import fitting
from evenface.mitigate.also import SecondSet
from evenface.mitigate.budget import DEFAULT_BUDGET, MOST_BUDGET, checked_budget
from evenface.mitigate.cost import budget_findings
from evenface.mitigate.kernels import held_out_leak
from evenface.mitigate.method import Fitted, FoldMap, Network, Training
from evenface.mitigate.methods import DEFAULT_METHOD, METHODS, method_named
from evenface.mitigate.methods.fnmr_cost import FnmrCost, cost_of_maps
from evenface.mitigate.methods.strength import too_near_budget, with_margin
from evenface.mitigate.methods.subspace.mapping import FULL_STRETCH
from evenface.mitigate.methods.subspace.tuning import STRENGTH_KEY
from evenface.mitigate.mitigation import Mitigation
from evenface.mitigate.preparation import Prepared, prepare
from evenface.mitigate.usual_photos import PEOPLE_KEY, usual_tensors

# Below this strength, subspace drops under a ninth of the dimensions, and transport may hide more.
_WEAK_SUBSPACE = 2 * FULL_STRETCH
# Transport is preferred only if it leaks less by this many standard errors, so that noise does not choose.
_CLEARLY_LESS = 1.0


@dataclass(frozen=True, eq=False)
class Trained:
    """A mitigation, with what `fit` reports of its making. `cost` was measured only under a budget."""

    mitigation: Mitigation
    prepared: Prepared
    fold_maps: Sequence[FoldMap]
    cost: FnmrCost | None


@dataclass(frozen=True, eq=False)
class _Candidate:
    """One method's fit under a budget, and what it costs on held-out people."""

    method: str
    fitted: Fitted
    cost: FnmrCost


def budget_for(method: str | None, budget: float | None) -> float | None:
    """Gives the budget that a fit will have, or refuses one that the method cannot take."""
    definition = method_named(method)
    if budget is None:
        return DEFAULT_BUDGET if definition.needs_budget else None
    if not definition.takes_budget:
        others = ", ".join(name for name, each in METHODS.items() if each.takes_budget)
        raise InputError(
            f"{method} takes no --budget",
            f"Leave out one of the two, or choose from: {others}.",
            code="takes-no-budget",
        )
    return checked_budget(budget)


@fitting()
def train(
    method: str | None,
    vectors: Floats,
    faces: Faces,
    *,
    fmr: float,
    seed: int,
    budget: float | None = None,
    also: SecondSet | None = None,
    network: Network | None = None,
) -> Trained:
    """Fits a mitigation. With no `method` it is transport, or under a budget the one that hides more."""
    budget = budget_for(method, budget)
    name = method or DEFAULT_METHOD
    prepared = prepare(name, vectors, faces, fmr=fmr, seed=seed, budget=budget, also=also)
    training = replace(prepared.training, network=network)
    if budget is None:
        fitted, cost = METHODS[name].fit(training), None
        settings = dict(fitted.settings)
    else:
        name, fitted, cost = _fit_within(method, training, budget)
        settings = {**fitted.settings, "budget": budget, "fmr": training.fmr}
        settings[PEOPLE_KEY] = len(training.person_faces)
    warnings = budget_findings(cost, training, prepared.groups) if cost else []
    shapes = METHODS[name].shapes_of(fitted.tensors)
    tensors = {tensor: np.ascontiguousarray(fitted.tensors[tensor], np.float32) for tensor in shapes}
    usual = usual_tensors(training) if budget is not None and "whiten" not in shapes else {}
    mitigation = Mitigation(
        method=name,
        dimension=vectors.shape[1],
        output_dimension=vectors.shape[1],
        attributes=tuple(faces.attributes),
        groups=prepared.groups,
        settings={**settings, "seed": training.seed},
        tensors={**tensors, **usual},
        people=hash_people(prepared.people, training.vectors, seed),
        notes=(*prepared.findings, *fitted.findings, *warnings),
    )
    mitigation = replace(mitigation, output_dimension=mitigation.map(training.vectors[:1]).shape[1])
    return Trained(mitigation, prepared, fitted.fold_maps, cost)


def fit_mitigation(
    method: str | None,
    vectors: Floats,
    faces: Faces,
    *,
    fmr: float,
    seed: int,
    budget: float | None = None,
    also: SecondSet | None = None,
) -> Mitigation:
    """Gives the mitigation that `train` fits, for callers that report nothing of its making."""
    return train(method, vectors, faces, fmr=fmr, seed=seed, budget=budget, also=also).mitigation


def _fit_within(method: str | None, training: Training, budget: float) -> tuple[str, Fitted, FnmrCost | None]:
    """Fits the method within the budget. With none named, that is subspace unless transport does better."""
    name = method or "subspace"
    fitted = METHODS[name].fit(training)
    if not fitted.fold_maps:  # the method offers nothing to measure its cost by
        return name, fitted, None
    cost = cost_of_maps(training, fitted.fold_maps)
    candidates = [_Candidate(name, fitted, cost)]
    if method is None:
        weak = cost.before is not None and fitted.settings[STRENGTH_KEY] < _WEAK_SUBSPACE
        if weak or cost.rise > budget:
            other = METHODS["transport"].fit(training)
            candidates.append(_Candidate("transport", other, cost_of_maps(training, other.fold_maps)))
    chosen = _choose(candidates, training, budget)
    return chosen.method, chosen.fitted, chosen.cost


def _choose(candidates: Sequence[_Candidate], training: Training, budget: float) -> _Candidate:
    """Picks the first of one or two fits that is within the budget, unless the second clearly hides more."""
    safely_within = [each for each in candidates if not too_near_budget(each.cost, budget)]
    within = safely_within or [each for each in candidates if each.cost.rise <= budget]
    if not within:
        raise _over_budget(candidates, budget)
    if len(within) == 1:
        return within[0]
    first, second = within
    first_leak, error = held_out_leak(training, first.fitted.fold_maps)
    second_leak, _ = held_out_leak(training, second.fitted.fold_maps)
    gain = (first_leak - second_leak).sum()  # over the attributes
    return second if gain > _CLEARLY_LESS * np.sqrt((error**2).sum()) else first


def _over_budget(candidates: Sequence[_Candidate], budget: float) -> InputError:
    """Makes the error for a budget that nothing meets. It names the least budget that would do."""
    cost = min((each.cost for each in candidates), key=lambda cost: cost.rise)
    least, safe = _rounded_up(cost.rise), _rounded_up(with_margin([cost])[0])
    methods = [each.method for each in candidates]
    verb = "is estimated to raise" if cost.before is None else "raises"
    remedy = "Choose another method, or fit on more people."
    if least <= MOST_BUDGET:
        margin = f" To leave a margin for error, give {safe:g}." if least < safe <= MOST_BUDGET else ""
        remedy = f"Fit on more people, or give --budget {least:g} or more.{margin}"
    return InputError(
        f"--budget {budget:g} lets the groups' mean refusals (FNMR) rise by {100 * budget:g} points, but "
        f"even the mildest setting of {' or '.join(methods)} {verb} them by {100 * least:g} points",
        remedy,
        code="over-budget",
        methods=methods,
        least_budget=least,
    )


def _rounded_up(rise: float) -> float:
    """Rounds up to three decimals. The inner rounding keeps a float's last bits from adding a step."""
    return math.ceil(round(1000 * rise, 6)) / 1000
