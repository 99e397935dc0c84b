"""Combines given labels, faces and names into the probability of each value of an attribute, by person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import MISSING, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding, Rate
from evenface.core.extras import require_extra
from evenface.dataset.crops import Crops
from evenface.dataset.proposing import classifiers
from evenface.dataset.proposing.attributes import Attribute
from evenface.dataset.proposing.inputs import EmbeddedFaces, values_by_person
from evenface.dataset.proposing.names import NameTable
from evenface.findings import dataset as found
from evenface.read.tables import InputTable

# What the JSON calls the source of a label that the user gave, and of one that nothing speaks of.
GIVEN, NO_SOURCE = "given", "nothing"
# The weight of a photo that is probably of someone else. It counts only if its person has no other kind.
_DOUBTED_WEIGHT = 1e-6


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that can say which subgroup a person is in."""

    faces: EmbeddedFaces
    person: Labels  # of each face
    doubted: Bools  # the faces that are probably of someone else
    crops: Crops | None
    label_tables: Sequence[InputTable]
    name_tables: Sequence[NameTable]
    fit_on: EmbeddedFaces | None
    classifier_files: Mapping[str, Path]  # by the attribute's name, in lower case


@dataclass(frozen=True, eq=False)
class Posterior:
    """What the evidence says of one attribute."""

    attribute: Attribute
    probabilities: Floats  # a row for each person, and a column for each value and then for "other"
    sources: list[str]  # what each row rests on
    classifier_errors: dict[str, Rate] | None  # by value, if a classifier was fitted
    findings: list[Finding]

    def label(self, person: int) -> str | None:
        """Gives a person's likeliest value, or None if that is "other" or nothing is known of them."""
        code = int(self.probabilities[person].argmax())
        if self.sources[person] == NO_SOURCE or code == self.attribute.other:
            return None
        return self.attribute.values[code]


def posterior_of(attribute: Attribute, evidence: Evidence, seed: int) -> Posterior:
    """Weighs all the evidence on one attribute. A label that the user gave overrides any guess."""
    findings = []
    labels = values_by_person(evidence.label_tables, attribute.columns, evidence.person.names)
    if others := sorted({label for label in labels if label and attribute.code(label) == attribute.other}):
        findings.append(found.labels_outside_the_subgroups(attribute=attribute.name, labels=others))
    given = attribute.codes(labels)

    log_likelihoods = {}  # by source, with NaN for the people of whom it says nothing
    by_face, classifier_errors = _classify_faces(attribute, evidence, seed)
    if by_face is not None:
        log_likelihoods["faces"] = _mean_by_person(by_face, evidence.person.codes, evidence.doubted)
    for table in evidence.name_tables:
        if table.covers(attribute):
            ratios = table.likelihoods(_full_names(evidence), attribute)
            log_likelihoods[table.part] = np.log(ratios)
            findings.append(_names_listed(attribute, table, ratios))

    probabilities, sources = _guess(attribute, log_likelihoods, len(given))
    if log_likelihoods:
        findings.append(_guesses_checked(attribute, given, probabilities, sources))
    for person in np.flatnonzero(given != MISSING):
        probabilities[person] = 0
        probabilities[person, given[person]] = 1
        sources[person] = GIVEN
    if set(sources) == {NO_SOURCE}:
        remedy = "Give --labels, --fit-on, --classifier or --names, with a column or classifier for it."
        problem = f"there is nothing to tell anyone's {attribute.name} from"
        raise InputError(problem, remedy, code="no-evidence", attribute=attribute.name)
    return Posterior(attribute, probabilities, sources, classifier_errors, findings)


def _classify_faces(
    attribute: Attribute, evidence: Evidence, seed: int
) -> tuple[Floats | None, dict[str, Rate] | None]:
    """Gives each face's log-probabilities if there is a classifier, and its error rates if we fitted it."""
    if path := evidence.classifier_files.get(attribute.name.casefold()):
        require_extra("photos")
        return classifiers.run_onnx(path, attribute, evidence.faces.unit, evidence.crops), None
    examples = classifiers.examples_of(evidence.fit_on, attribute) if evidence.fit_on else None
    if examples is None:
        return None, None
    errors = classifiers.cross_validated_errors(examples, attribute, seed)
    predict = classifiers.fit_classifier(examples, attribute, seed)
    return predict(evidence.faces.unit), errors


def _mean_by_person(logs: Floats, person: Ints, doubted: Bools) -> Floats:
    """Averages each person's log-probabilities. A sum would treat their photos as independent evidence."""
    weights = np.where(doubted, _DOUBTED_WEIGHT, 1)
    sums = np.zeros((int(person.max()) + 1, logs.shape[1]))
    np.add.at(sums, person, logs * weights[:, None])
    return sums / np.bincount(person, weights)[:, None]


def _full_names(evidence: Evidence) -> list[str]:
    """Gives each person's name from a column `name`, or else from their id, such as Ada_Lovelace."""
    ids = evidence.person.names
    names = values_by_person(evidence.label_tables, ["name", "full_name"], ids)
    return [name or person.rpartition("/")[2] for name, person in zip(names, ids, strict=True)]


def _guess(
    attribute: Attribute, log_likelihoods: Mapping[str, Floats], people: int
) -> tuple[Floats, list[str]]:
    """Multiplies the sources' likelihoods into probabilities, and says which spoke of each person."""
    total = np.zeros((people, len(attribute.values) + 1))
    for logs in log_likelihoods.values():
        total += np.nan_to_num(logs)
    sources = []
    for person in range(people):
        spoke = [source for source, logs in log_likelihoods.items() if not np.isnan(logs[person, 0])]
        sources.append(" and ".join(spoke) or NO_SOURCE)
    return softmax(total, axis=1), sources


def _names_listed(attribute: Attribute, table: NameTable, ratios: Floats) -> Finding:
    """Counts the people whose name the table has."""
    listed, people = np.count_nonzero(~np.isnan(ratios[:, 0])), len(ratios)
    if not listed:
        return found.no_name_in_the_name_table(attribute=attribute.name, part=table.part, people=people)
    return found.names_in_the_name_table(
        attribute=attribute.name, part=table.part, listed=int(listed), people=people
    )


def _guesses_checked(attribute: Attribute, given: Ints, guessed: Floats, sources: Sequence[str]) -> Finding:
    """Counts how often the guess agrees with a given label.

    A classifier can be far worse on these photos than on its own, and only given labels can show it.
    """
    has_guess = np.array(sources) != NO_SOURCE
    guesses = guessed.argmax(axis=1)
    agreed, checked = {}, {}
    for code, value in enumerate(attribute.values):
        own = guesses[has_guess & (given == code)]
        if len(own):
            agreed[value], checked[value] = int(np.count_nonzero(own == code)), len(own)
    if not checked:
        return found.guesses_without_given_labels(attribute=attribute.name)
    return found.guesses_against_given_labels(attribute=attribute.name, agreed=agreed, checked=checked)
