"""Holds what attackers could read from embeddings. Field names are the keys of the JSON.

Accuracy is balanced: each group counts equally, and so does each person in a group.
"""

from dataclasses import dataclass, field
from typing import Literal

from evenface.core.estimates import Estimate, Finding
from evenface.core.provenance import Provenance
from evenface.render.commands import NextCommand

TrainedOn = Literal["new", "fitted", "both", "outside", "everyone"]


@dataclass(frozen=True)
class Attack:
    """Names an attacker, the people that it learnt from, and what it is shown.

    `trained_on` is "fitted" for the people the mitigation was fitted on, and "both" for them and others.
    It is "outside" for the people of --also, and "everyone" for them and the user's own.
    An `averaged` attacker is handed all of a person's embeddings instead of one.
    """

    attacker: str
    trained_on: TrainedOn
    averaged: bool


@dataclass(frozen=True)
class AttackAccuracy(Attack):
    """Gives one attack's balanced accuracy."""

    accuracy: Estimate


@dataclass(frozen=True)
class Leak:
    """Says how well attackers guess one attribute.

    `accuracy` is the strongest attack's, with limits that allow for its having been picked.
    `attacks` has the strongest first. `people` counts those tested in each group.
    """

    chance: float
    accuracy: Estimate
    above_chance: bool
    people: dict[str, int]
    faces: int
    attacks: tuple[AttackAccuracy, ...]

    @property
    def had_outside_data(self) -> bool:
        """Whether some attacker learnt from outside people whom the mitigation never saw."""
        return any(attack.trained_on == "outside" for attack in self.attacks)


@dataclass(frozen=True)
class Recognition:
    """Holds a row of the paper's Table IV, as if the groups were equally large."""

    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class Confusion:
    """Says which group one attacker takes for which, over all folds.

    The attacker is the paper's MLP, or the linear one in the demo and where JAX is not installed.
    `shares[a][b]` is how often a face of group a was taken for b.
    """

    shares: dict[str, dict[str, float]]
    groups: dict[str, Recognition]
    mean: Recognition
    attacker: str = "paper-mlp"


@dataclass(frozen=True)
class CurvePoint:
    """Gives an attack's accuracy when it learns from this many people."""

    people: int
    accuracy: Estimate


@dataclass(frozen=True)
class LearningCurve:
    """Gives the strongest attack's accuracy, by the number of people that it learnt from.

    It is `still_rising` if four times the people gained it more than a standard error. That it is not does
    not show that it has levelled off.
    """

    attack: Attack
    points: tuple[CurvePoint, ...]
    still_rising: bool


@dataclass(frozen=True)
class Exposure:
    """Holds all that was measured of one attribute, or of the crossing of several.

    Where a mitigation changed the vectors, `before` is for the original embeddings of the same people, and
    `change` is paired.
    """

    leak: Leak
    confusion: Confusion
    before: Leak | None = None
    confusion_before: Confusion | None = None
    change: Estimate | None = None
    learning_curve: LearningCurve | None = None


@dataclass(frozen=True, kw_only=True)
class Probe:
    """Holds the fields of a probe's JSON.

    `attributes` has each attribute, then their crossing. `mitigation` is the method's name.
    `fitted_to_hide` is empty if hiding was not that method's job, and None if that is not known.
    """

    format: Literal["evenface.probe"] = "evenface.probe"
    version: Literal[1] = 1
    system: str
    mitigation: str | None
    folds: int
    attributes: dict[str, Exposure]
    findings: tuple[Finding, ...]
    provenance: Provenance
    fitted_to_hide: tuple[str, ...] | None = None
    group_names: dict[str, str] = field(default_factory=dict)
    next_command: NextCommand | None = None
