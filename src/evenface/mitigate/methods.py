"""The table of methods, and fitting one."""

from dataclasses import replace

import numpy as np

from evenface.mitigate import adversarial, cohort, faircal, fsn, group_threshold, leace, transport
from evenface.mitigate.method import Method
from evenface.mitigate.mitigation import Mitigation
from evenface.mitigate.people import hash_people
from evenface.mitigate.training import prepare
from evenface.model.arrays import Floats
from evenface.model.data import Faces
from evenface.model.errors import InputError

METHODS: dict[str, Method] = {
    "transport": transport.METHOD,
    "adversarial": adversarial.METHOD,
    "leace": leace.METHOD,
    "group-threshold": group_threshold.METHOD,
    "faircal": faircal.METHOD,
    "fsn": fsn.METHOD,
    "cohort": cohort.METHOD,
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}", f"Choose from: {', '.join(METHODS)}.")
    return METHODS[name]


def fit_mitigation(method: str, vectors: Floats, faces: Faces, *, fmr: float, seed: int) -> Mitigation:
    """Fit on the faces that were found and have a group. Only methods that set thresholds use `fmr`."""
    recipe = method_named(method)
    prepared = prepare(vectors, faces, fmr=fmr, seed=seed)
    fitted = recipe.fit(prepared.training)
    tensors = {name: np.ascontiguousarray(fitted.tensors[name], np.float32) for name in recipe.shapes}
    dimension = vectors.shape[1]
    mitigation = Mitigation(
        method=method,
        recipe=recipe,
        dimension=dimension,
        output_dimension=dimension,
        attributes=tuple(faces.attributes),
        groups=prepared.groups,
        settings={**fitted.settings, "seed": int(seed)},
        tensors=tensors,
        people=hash_people(prepared.people, prepared.training.vectors, seed),
        notes=(*prepared.findings, *fitted.findings),
    )
    return replace(mitigation, output_dimension=mitigation.map(prepared.training.vectors[:1]).shape[1])
