"""A fitted mitigation, and how it is applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evenface.checks.fitted import among_fitted
from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.cached import cached_property
from evenface.core.data import MISSING, Embeddings, Faces, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.fitted_people import People
from evenface.core.vectors import unit, unit_rows
from evenface.findings.mitigation import encoder_in_doubt, faces_in_no_fitted_group
from evenface.mitigate.encoder_check import EncoderTrace, judge_encoder
from evenface.mitigate.method import Method, Tensors
from evenface.mitigate.methods import DEFAULT_METHOD, METHODS
from evenface.mitigate.usual_photos import PEOPLE_KEY, unlike_usual
from evenface.scoring.similarity import Adjustment, Scorer


@dataclass(frozen=True, eq=False, repr=False)
class Mitigation:
    """A fitted method, as its file holds it: float32 `tensors`, and what they were fitted on and with.

    `notes` are the findings of the fit, which the file does not hold.
    """

    method: str
    dimension: int
    output_dimension: int
    attributes: tuple[str, ...]
    groups: tuple[str, ...]
    settings: Mapping[str, float]
    tensors: Tensors
    people: People
    notes: tuple[Finding, ...] = ()

    @property
    def definition(self) -> Method:
        """What the method that `method` names does."""
        return METHODS[self.method]

    @property
    def adjusts_scores(self) -> bool:
        """Whether it adjusts the scores of pairs, and maps no vectors."""
        return self.definition.map is None

    @property
    def needs_groups(self) -> bool:
        """Whether it must be told each face's group when it is used."""
        return self.definition.needs_groups

    @property
    def hides(self) -> bool:
        """Whether it was fitted to hide the groups, and not only to even out false matches."""
        only_evens_out = self.method == DEFAULT_METHOD and "budget" not in self.settings
        return self.definition.hides and not only_evens_out

    @property
    def holds(self) -> str:
        """What its file gives away, in words for the user."""
        return self.definition.holds

    def check_dimension(self, dimension: int, file: object = None) -> None:
        """Refuses embeddings of another length than it was fitted on."""
        if dimension != self.dimension:
            raise InputError(
                f"the embeddings have {dimension} dimensions, but the mitigation was fitted on "
                f"{self.dimension}",
                "Use embeddings from the encoder that it was fitted for, or fit one for this encoder.",
                file=file,
                code="wrong-dimension",
                dimension=dimension,
                expected=self.dimension,
            )

    def check_encoder(self, embeddings: Embeddings, file: object = None) -> tuple[Finding, ...]:
        """Refuses embeddings that are plainly another encoder's or mapped already, and warns of a doubt."""
        # Fits that share a salt were fitted on the same vectors, so neither takes the other's output.
        if any(mark.people.salt == self.people.salt for mark in embeddings.marks):
            raise InputError(
                "these vectors were mapped already, by this mitigation or by one fitted on the same faces",
                "Give the encoder's own embeddings, or use these without a mitigation.",
                file=file,
                code="already-mapped",
            )
        self.check_dimension(embeddings.vectors.shape[1], file)
        verdict = self._trace and judge_encoder(embeddings.vectors, self._trace, len(self.people.hashes))
        if verdict == "foreign":
            raise InputError(
                "these vectors are nothing like those that the mitigation was fitted on: they seem to be "
                "another encoder's, or to have been transformed",
                "Use embeddings from the encoder that it was fitted for, or fit on vectors like these.",
                file=file,
                code="other-encoder",
            )
        return (encoder_in_doubt(),) if verdict == "doubted" else ()

    def check_photos(self, vectors: Floats) -> list[Finding]:
        """Warns of vectors that are unlike those that its budget was set on, if it has one."""
        if "budget" not in self.settings:
            return []
        people = max(self.settings.get(PEOPLE_KEY, len(self.people.hashes)), 1)
        return unlike_usual(vectors, self.tensors, self.settings["budget"], people / len(self.groups))

    @cached_property
    def _trace(self) -> EncoderTrace | None:
        return self.definition.trace(self.tensors) if self.definition.trace else None

    def check_maps_vectors(self, file: object = None) -> None:
        """Refuses a method that adjusts scores, where vectors are wanted."""
        if self.adjusts_scores:
            raise InputError(
                f"{self.method} adjusts the scores of pairs, so it has no vectors to give",
                "Keep the embeddings as they are, and set a threshold with `evenface audit --mitigation "
                "FILE`. Then give the same file to `enroll` and `verify`, or score in Python with "
                "`evenface.Debiaser.load(FILE).score_pairs(a, b)`. For new vectors or an ONNX model, fit a "
                "method that maps vectors, such as transport.",
                file=file,
                code="adjusts-scores",
            )

    def transform(self, vectors: Floats) -> Floats:
        """Maps each row alone to a unit float32 vector. A method that adjusts scores only normalises it."""
        self.check_dimension(vectors.shape[1])
        return unit_rows(vectors, self.map, self.output_dimension)

    def map(self, x: Floats) -> Floats:
        """Maps unit vectors to unit vectors. NaN rows stay NaN, since no step mixes rows."""
        return x if self.definition.map is None else unit(self.definition.map(self.tensors, x))

    def adjustment(self, vectors: Floats, faces: Faces) -> Adjustment:
        """Gives the function that turns the cosines of these faces into this method's scores."""
        return self._adjustment(vectors, self._group_of(faces) if self.needs_groups else None)

    def _adjustment(self, vectors: Floats, group: Ints | None) -> Adjustment:
        if self.definition.adjust is None:
            raise ValueError(f"{self.method} maps vectors: use transform")
        group = np.full(len(vectors), MISSING) if group is None else group
        return self.definition.adjust(self.tensors, np.nan_to_num(self.transform(vectors), copy=False), group)

    def scores(self, vectors: Floats, rows: Ints, groups: Sequence[str | None] | None = None) -> Floats:
        """Scores each pair of `rows` as an audit would. `groups` names each vector's group."""
        if not self.adjusts_scores:
            return Scorer.of(self.transform(vectors)).pairs(rows)
        place = {name: index for index, name in enumerate(self.groups)}
        group = None if groups is None else np.array([place.get(name or "", MISSING) for name in groups])
        return Scorer.of(vectors, adjustment=self._adjustment(vectors, group)).pairs(rows)

    def groups_needed(self, remedy: str) -> InputError:
        """Makes the error for a face that has none of this mitigation's groups."""
        problem = f"{self.method} needs each face's group, one of: {', '.join(self.groups)}"
        return InputError(problem, remedy, code="groups-needed")

    def fitted_on(self, faces: Faces) -> Bools:
        """Marks the faces whose person, by name, was among those fitted on."""
        return self.people.among(faces.person.names)[faces.person.codes]

    def findings(self, faces: Faces) -> tuple[Finding, ...]:
        """Gives what a reader must know when this mitigation is judged on these faces."""
        findings = among_fitted(faces, [self.people])
        if self.needs_groups:
            findings += unfitted_groups(int((self._group_of(faces) == MISSING).sum()))
        return tuple(findings)

    def _group_of(self, faces: Faces) -> Ints:
        """Finds each face's place in `groups` by name, or MISSING. Some face must have one."""
        group = np.full(len(faces), MISSING)
        if labels := self._labels_to_cross(faces):
            codes = np.stack([each.codes for each in labels], axis=1)
            crossings, crossing_of = np.unique(codes, axis=0, return_inverse=True)
            place = {name: index for index, name in enumerate(self.groups)}
            for index, crossing in enumerate(crossings):
                if MISSING not in crossing:
                    name = "/".join(each.names[code] for each, code in zip(labels, crossing, strict=True))
                    group[crossing_of.ravel() == index] = place.get(name, MISSING)
        if (group == MISSING).all():
            flags = " ".join(f"--group {name}" for name in self.attributes)
            raise InputError(
                f"{self.method} needs each face's group, and no face is in one of its groups "
                f"({', '.join(self.groups)})",
                f"Give the attributes that it was fitted with: {flags}.",
                code="groups-needed",
                attributes=list(self.attributes),
            )
        return group

    def _labels_to_cross(self, faces: Faces) -> list[Labels]:
        """Gives the faces' attributes in the order of the fit, or their groups if an attribute is absent."""
        given = {name.casefold(): labels for name, labels in faces.attributes.items()}
        wanted = [name.casefold() for name in self.attributes]
        if wanted and all(name in given for name in wanted):
            return [given[name] for name in wanted]
        return [] if faces.group is None else [faces.group]


def unfitted_groups(faces: int) -> tuple[Finding, ...]:
    """Warns of so many faces that are in none of a mitigation's groups, if there are any."""
    return (faces_in_no_fitted_group(faces=faces),) if faces else ()
