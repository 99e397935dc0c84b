"""`fit`: learns a mitigation from labelled embeddings."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from evenface.checks.held_out import to_hold_out, with_faces
from evenface.checks.inputs import checked_embedded
from evenface.core.data import EmbeddedFaces
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.provenance import Provenance, provenance
from evenface.findings.mitigation import fitted_without_public_people
from evenface.mitigate.also import SecondSet, read_also
from evenface.mitigate.best_photos import best_photos_findings
from evenface.mitigate.cost import Cost, cost_lines, reported_cost
from evenface.mitigate.files import FILE_NAME, SUFFIX, check_writable, mitigation_bytes, write_mitigation
from evenface.mitigate.method import LEAST_PEOPLE
from evenface.mitigate.methods import METHODS
from evenface.mitigate.methods.adversarial.choices import chosen_network
from evenface.mitigate.mitigation import Mitigation
from evenface.mitigate.preview import BudgetPreview, budget_preview, preview_line
from evenface.mitigate.readable import Readable, job_line, readable_line, still_readable
from evenface.mitigate.training import budget_for, train
from evenface.options.declare import checked
from evenface.options.inputs import InputOptions
from evenface.options.mitigation import FitOptions
from evenface.options.types import File, PathLike
from evenface.render.answer import Answer
from evenface.render.names import group_names, renamed
from evenface.render.result import Result


@dataclass(frozen=True)
class FittedGroup:
    """How many labelled people and faces of one group were fitted on."""

    people: int
    faces: int


@dataclass(frozen=True, kw_only=True, repr=False)
class FitResult(Result):
    """What `fit` returns. It stands for the file in `apply`, `export`, `audit` and `probe`.

    Attributes
    ----------
    method
        The method's name.
    settings
        What it was fitted with.
    adjusts_scores
        If so, it maps no vectors.
    dimension
        The length of the vectors that go in.
    output_dimension
        The length of the vectors that come out.
    attributes
        What the groups are by.
    groups
        Each group's people and faces.
    people
        How many people were learnt from, less those of `also` who have no name. Release 0.1.0 saved none.
    blank_faces
        The faces with a blank attribute that were learnt from, besides those in `groups`.
    also_faces
        The faces of `also` that were learnt from.
    held_out_people
        How many people `hold_out` kept out of the fit.
    hides
        Whether its job was to hide the groups, and not to even out false matches. Release 0.1.0 saved none.
    readable
        For each attribute, the least that can still be read. It is empty where that was not measured.
    budget
        The rise in the groups' mean FNMR that was allowed, if any.
    cost
        FNMR before and after, cross-validated on the people in the fit, where the method measures it.
    preview
        What a budget would buy, where there was none and a quick test could tell.
    file
        The mitigation file's name, if it was written.
    sha256
        That file's hash.
    holds
        What that file reveals.

    Examples
    --------
    >>> result = evenface.fit("out/inputs/embeddings.npy", "out/inputs/faces.csv", method="leace")
    >>> result.save("fix.safetensors")
    """

    _TABLES = ("groups",)
    _PRODUCTS = (FILE_NAME,)
    _PRIVATE = True

    format: str = "evenface.fit"
    version: int = 1
    method: str
    adjusts_scores: bool
    dimension: int
    output_dimension: int
    attributes: tuple[str, ...]
    groups: dict[str, FittedGroup]
    people: int | None = None
    blank_faces: int = 0
    also_faces: int = 0
    held_out_people: int = 0
    hides: bool | None = None
    readable: dict[str, Readable] = field(default_factory=dict)
    settings: dict[str, int | float]
    budget: float | None = None
    cost: Cost | None = None
    preview: BudgetPreview | None = None
    holds: str
    file: str | None
    sha256: str
    findings: tuple[Finding, ...]
    provenance: Provenance
    _mitigation: Mitigation | None = field(default=None, compare=False)

    @property
    def mitigation(self) -> Mitigation:
        """The fitted mitigation."""
        return self._product(self._mitigation, self.file or FILE_NAME)

    def tables(self) -> dict[str, pl.DataFrame]:
        rows = [(name, group.people, group.faces) for name, group in self.groups.items()]
        return {"groups": pl.DataFrame(rows, ["group", "people", "faces"], orient="row")}

    def summary(self) -> str:
        first = f"{self._fitted_on()} {job_line(self.hides, self.attributes, self.readable)}".rstrip()
        lines = [first, readable_line(self.readable), *cost_lines(self._in_words().cost, self.budget)]
        if self.adjusts_scores:
            lines.append(
                "It adjusts scores. See its effect on other people with `evenface audit --mitigation`."
            )
        else:
            lines.append(
                f"It turns embeddings of {self.dimension} dimensions into ones of {self.output_dimension}, "
                "which are compared by cosine. The scores change, so set a new threshold on other people "
                "with `evenface audit --mitigation`."
            )
        if self.held_out_people:
            lines.append(
                f"--hold-out kept another {self.held_out_people:,} people out of the fit and these figures. "
                "Add --held-out to audit only them."
            )
        # Whoever chose a method that cannot hide did not ask how to.
        if self.budget is None and self.method in METHODS and METHODS[self.method].hides:
            lines.append(preview_line(self.preview))
        lines.append(f"The file holds {self.holds}.")
        if self.file:
            lines.append(f"Saved as {self.file}")
        return "\n".join(lines)

    def _in_words(self) -> Self:
        return renamed(self, group_names(self.groups))

    def _answer(self, out: Path | None) -> Answer:
        first, readable, *details, last = self.summary().split("\n")
        return Answer([first, readable], details=details, closing=[last])

    def _fitted_on(self) -> str:
        """Says which method was fitted, and on how many faces and people."""
        faces = sum(group.faces for group in self.groups.values()) + self.blank_faces + self.also_faces
        text = f"Fitted {self.method} on {faces:,} faces"
        if self.people is not None:
            text += f" of {self.people:,} {'named people' if self.also_faces else 'people'}"
        text += f" in {len(self.groups)} groups"
        others = {"with a blank attribute": self.blank_faces, "from --also": self.also_faces}
        among = " and ".join(f"{count:,} {kind}" for kind, count in others.items() if count)
        return f"{text}, among them {among}." if among else f"{text}."

    def save(self, folder: PathLike) -> None:
        """Write the mitigation, its JSON and table into `folder`; to a name in .safetensors, it alone."""
        path = Path(checked("folder", folder, File))
        if path.suffix.lower() == SUFFIX:
            write_mitigation(path, mitigation_bytes(self.mitigation), self._input_paths)
        else:
            super().save(path)

    def _documents(self) -> dict[str, str | bytes]:
        return {} if self._mitigation is None else {FILE_NAME: mitigation_bytes(self._mitigation)}


def fit(options: FitOptions) -> FitResult:
    """Does the work of `evenface.fit`."""
    budget, network = budget_for(options.method, options.budget), chosen_network(options)
    out = None if options.out is None else Path(options.out)
    if out is not None:
        check_writable(out, options.input_paths())
    reading = checked_embedded(options.embeddings, InputOptions.like(options))
    part = reading.parts[0]
    assert isinstance(part, EmbeddedFaces)
    also = _second_set(options, part)  # less the held out too
    part, held_out_people = _without_held_out(part, options)

    vectors = part.systems[0].vectors
    trained = train(
        options.method,
        vectors,
        part.faces,
        fmr=options.fmr,
        seed=options.seed,
        budget=budget,
        also=also,
        network=network,
    )
    mitigation, training, fold_maps = trained.mitigation, trained.prepared.training, trained.fold_maps
    content = mitigation_bytes(mitigation)
    if out is not None:
        write_mitigation(out, content, options.input_paths())

    settled = {"method": mitigation.method, "group": mitigation.attributes, "budget": budget}
    files = (*reading.files, *(also.files if also else ()))
    readable = still_readable(
        training, None if mitigation.adjusts_scores else fold_maps, mitigation.attributes
    )
    previews = mitigation.definition.hides and budget is None
    cost = reported_cost(training, fold_maps, mitigation.groups, trained.cost)
    warnings = best_photos_findings(cost.best_photos, budget) if cost and budget is not None else []
    if mitigation.hides and training.also is None:
        able = [name for name, each in METHODS.items() if each.more_people]
        warnings.append(fitted_without_public_people(methods_that_can=able))
    packages = ("numpy", "scipy", "scikit-learn", "jax")
    return FitResult(
        method=mitigation.method,
        adjusts_scores=mitigation.adjusts_scores,
        dimension=mitigation.dimension,
        output_dimension=mitigation.output_dimension,
        attributes=mitigation.attributes,
        groups=_group_sizes(part, mitigation.groups),
        people=len(mitigation.people.hashes),
        settings=dict(mitigation.settings),
        blank_faces=trained.prepared.blank,
        also_faces=len(training.also.person) if training.also else 0,
        held_out_people=held_out_people,
        hides=mitigation.hides,
        readable=readable,
        budget=budget,
        cost=cost,
        preview=budget_preview(training, fold_maps, readable) if previews else None,
        holds=mitigation.holds,
        file=None if out is None else out.name,
        sha256=hashlib.sha256(content).hexdigest(),
        findings=(*reading.findings, *(also.findings if also else ()), *warnings, *mitigation.notes),
        provenance=provenance(files, options.recorded(files) | settled, options.seed, {}, packages),
        _mitigation=mitigation,
    )


def _second_set(options: FitOptions, part: EmbeddedFaces) -> SecondSet | None:
    """Reads --also, less the people of `part` and those that --also-hold-out keeps back."""
    also = read_also(options.also, options.also_faces, part, options.encoding)
    if options.also_hold_out is None:
        return also
    if also is None:
        remedy = "Add --also EMBEDDINGS, or leave it out."
        raise InputError("--also-hold-out splits the people of --also", remedy, code="also-hold-out-alone")
    return also.less_held_out(options.also_hold_out, options.seed)


def _without_held_out(part: EmbeddedFaces, options: FitOptions) -> tuple[EmbeddedFaces, int]:
    """Gives the faces to fit on, and the number of people that --hold-out kept back."""
    if options.hold_out is None or part.faces.group is None:  # a fit without groups is refused later
        return part, 0
    held = to_hold_out(part.faces, part.systems[0].found(), options.hold_out, options.seed)
    people, others = (len(np.unique(part.faces.person.codes[rows])) for rows in (held, ~held))
    if people < 2 or others < LEAST_PEOPLE:
        raise InputError(
            f"--hold-out {options.hold_out:g} leaves {people:,} of the people to audit, and {others:,} to "
            "fit on",
            f"An audit needs at least 2, and a fit {LEAST_PEOPLE}. Give another share, or more people.",
            code="bad-hold-out",
            held_out=people,
            others=others,
        )
    return with_faces(part, ~held), people


def _group_sizes(part: EmbeddedFaces, names: Sequence[str]) -> dict[str, FittedGroup]:
    """Counts each group's people and faces, among the faces that were found."""
    faces = part.faces.take(part.systems[0].found())
    assert faces.group is not None
    sizes = {}
    for name in names:
        person = faces.person.codes[faces.group.codes == faces.group.names.index(name)]
        sizes[name] = FittedGroup(people=len(np.unique(person)), faces=len(person))
    return sizes
