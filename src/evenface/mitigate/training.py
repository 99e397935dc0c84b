"""From faces to a fitted mitigation."""

from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Floats
from evenface.core.data import Faces
from evenface.core.errors import InputError
from evenface.core.parallel import fitting
from evenface.mitigate.also import SecondSet
from evenface.mitigate.budget import DEFAULT_BUDGET, checked_budget
from evenface.mitigate.choice import Candidate, fit_within
from evenface.mitigate.cost import price_findings
from evenface.mitigate.methods import METHODS, method_named
from evenface.mitigate.mitigation import Mitigation
from evenface.mitigate.people import hash_people
from evenface.mitigate.preparation import Prepared, prepare


@dataclass(frozen=True, eq=False)
class Trained:
    mitigation: Mitigation
    prepared: Prepared
    chosen: Candidate


def budget_for(method: str, budget: float | None) -> float | None:
    recipe = method_named(method)
    if budget is None:
        return DEFAULT_BUDGET if recipe.needs_budget else None
    if not recipe.takes_budget:
        priced = ", ".join(name for name, each in METHODS.items() if each.takes_budget)
        raise InputError(
            f"{method} takes no --budget", f"Leave out one of the two, or choose from: {priced}."
        )
    return checked_budget(budget)


@fitting()
def train(
    method: str,
    vectors: Floats,
    faces: Faces,
    *,
    fmr: float,
    seed: int,
    budget: float | None = None,
    also: SecondSet | None = None,
) -> Trained:
    budget = budget_for(method, budget)
    prepared = prepare(method, vectors, faces, fmr=fmr, seed=seed, budget=budget, also=also)
    training = prepared.training
    if budget is None:
        chosen, priced = Candidate(str(method), METHODS[method].fit(training)), {}
    else:
        chosen, priced = fit_within(method, training, budget), {"budget": budget, "fmr": float(fmr)}
    recipe, fitted = METHODS[chosen.method], chosen.fitted
    warnings = price_findings(chosen.price, training, prepared.groups) if chosen.price else []
    mitigation = Mitigation(
        method=chosen.method,
        recipe=recipe,
        dimension=vectors.shape[1],
        output_dimension=vectors.shape[1],
        attributes=tuple(faces.attributes),
        groups=prepared.groups,
        settings={**fitted.settings, **priced, "seed": int(seed)},
        tensors={name: np.ascontiguousarray(fitted.tensors[name], np.float32) for name in recipe.shapes},
        people=hash_people(prepared.people, training.vectors, seed),
        notes=(*prepared.findings, *fitted.findings, *warnings),
    )
    mitigation = replace(mitigation, output_dimension=mitigation.map(training.vectors[:1]).shape[1])
    return Trained(mitigation, prepared, chosen)


def fit_mitigation(
    method: str,
    vectors: Floats,
    faces: Faces,
    *,
    fmr: float,
    seed: int,
    budget: float | None = None,
    also: SecondSet | None = None,
) -> Mitigation:
    return train(method, vectors, faces, fmr=fmr, seed=seed, budget=budget, also=also).mitigation
