"""A fitted mitigation, and how it is applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import MISSING, Faces
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.vectors import unit, unit_rows
from evenface.mitigate.method import Method, Tensors
from evenface.mitigate.people import People
from evenface.scoring.similarity import Adjustment, Scorer


@dataclass(frozen=True, eq=False, repr=False)
class Mitigation:
    """`tensors` are float32. `notes` are the findings of the fit; they are not stored in the file."""

    method: str
    recipe: Method
    dimension: int
    output_dimension: int
    attributes: tuple[str, ...]
    groups: tuple[str, ...]
    settings: Mapping[str, float]
    tensors: Tensors
    people: People
    notes: tuple[Finding, ...] = ()

    @property
    def adjusts_scores(self) -> bool:
        return self.recipe.map is None

    def check_dimension(self, dimension: int, file: object = None) -> None:
        if dimension != self.dimension:
            raise InputError(
                f"the embeddings have {dimension} dimensions, but the mitigation was fitted on "
                f"{self.dimension}",
                "Use embeddings from the encoder that it was fitted for, or fit one for this encoder.",
                file=file,
            )

    def check_maps_vectors(self, file: object = None) -> None:
        if self.adjusts_scores:
            raise InputError(
                f"{self.method} adjusts the scores of pairs, so it has no vectors to give",
                "Keep the embeddings as they are, and set a threshold with `evenface audit --mitigation "
                "FILE`. Then give the same file to `enroll` and `verify`, or score in Python with "
                "`evenface.Debiaser.load(FILE).score_pairs(a, b)`. For new vectors or an ONNX model, fit a "
                "method that maps vectors, such as transport.",
                file=file,
            )

    def transform(self, vectors: Floats) -> Floats:
        """Unit float32 vectors, each from its own row alone. A method that adjusts scores only normalises."""
        self.check_dimension(vectors.shape[1])
        return unit_rows(vectors, self.map, self.output_dimension)

    def map(self, x: Floats) -> Floats:
        """From unit vectors to unit vectors. NaN rows stay NaN, since no step mixes rows."""
        return x if self.recipe.map is None else unit(self.recipe.map(self.tensors, x))

    def adjustment(self, vectors: Floats, faces: Faces) -> Adjustment:
        """What turns the cosines of these faces into this method's scores."""
        return self._adjustment(vectors, self._group_of(faces) if self.recipe.needs_groups else None)

    def _adjustment(self, vectors: Floats, group: Ints | None) -> Adjustment:
        if self.recipe.adjust is None:
            raise ValueError(f"{self.method} maps vectors: use transform")
        group = np.full(len(vectors), MISSING) if group is None else group
        return self.recipe.adjust(self.tensors, np.nan_to_num(self.transform(vectors), copy=False), group)

    def scores(self, vectors: Floats, rows: Ints, groups: Sequence[str | None] | None = None) -> Floats:
        """The score of each pair of `rows`, as an audit gives it. `groups` names each vector's group."""
        if not self.adjusts_scores:
            return Scorer.of(self.transform(vectors)).pairs(rows)
        place = {name: index for index, name in enumerate(self.groups)}
        group = None if groups is None else np.array([place.get(name or "", MISSING) for name in groups])
        return Scorer.of(vectors, adjustment=self._adjustment(vectors, group)).pairs(rows)

    def groups_needed(self, remedy: str) -> InputError:
        return InputError(f"{self.method} needs each face's group, one of: {', '.join(self.groups)}", remedy)

    def fitted_on(self, faces: Faces) -> Bools:
        """For each face, whether its person, by name, was among those fitted on."""
        return self.people.among(faces.person.names)[faces.person.codes]

    def findings(self, faces: Faces) -> tuple[Finding, ...]:
        """What a reader must know when this mitigation is judged on these faces."""
        people = len(np.unique(faces.person.codes))
        findings = []
        if seen := len(np.unique(faces.person.codes[self.fitted_on(faces)])):
            message = (
                f"{seen:,} of these {people:,} people have the name of someone the mitigation was "
                "fitted on. If they are the same people, the figures do not predict how it does on others: "
                "judge it on people it has not seen, or use `evenface compare`."
            )
            findings.append(Finding("fitted-people", "warning", message))
        if self.recipe.needs_groups:
            findings += unfitted_groups(int((self._group_of(faces) == MISSING).sum()))
        return tuple(findings)

    def _group_of(self, faces: Faces) -> Ints:
        """Each face's place in `groups`, in whatever order the attributes were given this time."""
        given = {name.casefold(): labels for name, labels in faces.attributes.items()}
        parts = [given.get(name.casefold()) for name in self.attributes]
        labels = [part for part in parts if part is not None]
        if not labels or len(labels) < len(parts):
            labels = [] if faces.group is None else [faces.group]
        group = np.full(len(faces), MISSING)
        if labels:
            crossed, row = np.unique(
                np.stack([part.codes for part in labels], 1), axis=0, return_inverse=True
            )
            place = {name: index for index, name in enumerate(self.groups)}
            for index, codes in enumerate(crossed):
                if MISSING not in codes:
                    name = "/".join(part.names[code] for part, code in zip(labels, codes, strict=True))
                    group[row.ravel() == index] = place.get(name, MISSING)
        if (group == MISSING).all():
            flags = " ".join(f"--group {name}" for name in self.attributes)
            raise InputError(
                f"{self.method} needs each face's group, and no face is in one of its groups "
                f"({', '.join(self.groups)})",
                f"Give the attributes that it was fitted with: {flags}.",
            )
        return group


def unfitted_groups(faces: int) -> tuple[Finding, ...]:
    message = (
        f"{faces:,} faces are in none of the groups that the mitigation was fitted on, "
        "and keep the global threshold."
    )
    return (Finding("unfitted-groups", "warning", message),) if faces else ()
