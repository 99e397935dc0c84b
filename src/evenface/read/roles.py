"""`--roles`: which faces are references and which probes, and the listed pairs in which two such meet."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from evenface.core.arrays import Bools
from evenface.core.data import MISSING, FaceRoles, Labels, Pairs
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.read.codes import compact, look_up
from evenface.read.headers import key
from evenface.read.table import InputTable
from evenface.read.values import shown

_IS_PROBE = {
    **dict.fromkeys(
        ("reference", "ref", "gallery", "enrol", "enroll", "enrolment", "enrollment", "document"), 0
    ),
    **dict.fromkeys(("probe", "query", "selfie"), 1),
}


def probes(role: Labels, distinct: InputTable) -> Bools:
    """`distinct` has one column: the names of `role`, each with a row that holds it."""
    column, remedy = distinct.frame.columns[0], "Write 'reference' or 'probe' for every face."
    probe = look_up(
        np.array([_IS_PROBE.get(key(name), MISSING) for name in role.names], np.int32), role.codes
    )
    if probe.min() < 0:
        code = int(role.codes.flat[probe.argmin()])
        if code < 0:
            raise InputError("a face has no role", remedy, file=distinct.origin.label, column=column)
        raise distinct.error(code, column, f"{shown(role.names[code])} is not a role", remedy)
    if probe.min() == probe.max():
        problem = f"no face is a {'reference' if probe.min() else 'probe'}"
        raise InputError(problem, remedy, file=distinct.origin.label, column=column)
    return probe > 0


def attempts(pairs: Pairs, roles: FaceRoles, file: str, findings: list[Finding]) -> tuple[Pairs, Bools]:
    """The pairs of a probe and a reference, in that order; and which those were. `roles` is by side."""
    kept: Bools = roles.probe[:, 0] != roles.probe[:, 1]
    if not kept.any():
        raise InputError(
            "no pair is of a reference and a probe",
            "A table of pairs needs the role of each face, in two columns such as role1 and role2.",
            file=file,
        )
    if not kept.all():
        message = f"--roles left out {(~kept).sum():,} of {len(kept):,} pairs: two references or two probes."
        findings.append(Finding("rows-left-out", "info", message))
    pairs, turned = pairs.take(kept), roles.probe[kept, 1:]
    changes: dict[str, Any] = {}
    for field in fields(pairs):
        value = getattr(pairs, field.name)
        codes = value.codes if isinstance(value, Labels) else value
        if codes is not None and codes.ndim == 2:
            codes = np.where(turned, codes[:, ::-1], codes)
            changes[field.name] = replace(value, codes=codes) if isinstance(value, Labels) else codes
    pairs = replace(pairs, **changes)
    return replace(pairs, person=pairs.person and compact(pairs.person)).as_attempts(roles), kept
