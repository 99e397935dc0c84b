"""People whose attempts vary: simulated ones on two cameras, and BFW's, whose heads turn."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import norm

from evenface.core.data import Labels, Pairs

DATA = Path(os.environ.get("EVENFACE_DATA", Path(__file__).parents[2] / "shared/data")) / "bfw"
PEOPLE = 40  # a group


def labels(codes: np.ndarray) -> Labels:
    return Labels(codes.astype(np.int32), tuple(f"{code:05d}" for code in range(codes.max() + 1)))


@dataclass(frozen=True)
class Simulated:
    """Scores are normal with SD 1. Each attempt is on one of two cameras, and the second is worse.

    A group uses it for the share in `mix`. `shifts` and `camera` move impostors up and genuine pairs down.
    A person's effects on the two cameras have the correlation `alike`.
    """

    shifts: tuple[float, ...] = (0.0, 0.0, 0.0)
    mix: tuple[float, ...] = (0.0, 0.0, 0.0)
    camera: float = 0.0
    one_camera_each: bool = False
    alike: float = 1.0
    genuine: int = 20  # pairs a person
    impostors: int = 100
    separation: float = 3.2

    def pairs(self, rng: np.random.Generator) -> Pairs:
        count = PEOPLE * len(self.shifts)
        first = np.repeat(np.arange(count), self.genuine + self.impostors)
        genuine = np.tile(np.arange(self.genuine + self.impostors) < self.genuine, count)
        second = first // PEOPLE * PEOPLE + (first + ~genuine * rng.integers(1, PEOPLE, len(first))) % PEOPLE
        luck = rng.random(count)[first] if self.one_camera_each else rng.random(len(first))
        camera = np.repeat((luck < np.array(self.mix)[first // PEOPLE])[:, None], 2, axis=1)
        person = np.stack([first, second], axis=1)
        return Pairs(genuine, labels(person), labels(person // PEOPLE), stratum=labels(camera))

    def noise(self, pairs: Pairs, rng: np.random.Generator) -> np.ndarray:
        """People give a third of a genuine score's variance; look-alikes and magnets of an impostor's."""
        (first, second), count = pairs.person.codes.T, len(pairs.person.names)
        camera = pairs.stratum.codes[:, 0]
        effects = rng.standard_normal((2, count, 2))
        effects[..., 1] = self.alike * effects[..., 0] + np.sqrt(1 - self.alike**2) * effects[..., 1]
        lookalike = rng.standard_normal((count, PEOPLE))[
            np.minimum(first, second), np.maximum(first, second) % PEOPLE
        ]
        people = 0.25 * (effects[1, first, camera] + effects[1, second, camera]) + np.sqrt(0.235) * lookalike
        return np.where(pairs.genuine, 0.6 * effects[0, first, camera], people) + 0.8 * rng.standard_normal(
            len(first)
        )

    def scores(self, pairs: Pairs, noise: np.ndarray) -> np.ndarray:
        worse = np.array(self.shifts)[pairs.group.codes[:, 0]] + self.camera * pairs.stratum.codes[:, 0]
        return noise + np.where(pairs.genuine, self.separation - worse, worse)

    def true_rates(self, threshold: float) -> np.ndarray:
        """By kind of error, group and camera."""
        worse = np.add.outer(self.shifts, [0, self.camera])
        return np.array([norm.sf(threshold - worse), norm.cdf(threshold - self.separation + worse)])

    def true_threshold(self, fmr: float) -> float:
        grid = np.linspace(0, 6, 6001)
        return float(np.interp(-fmr, [-self.true_rates(each)[0, :, 0].mean() for each in grid], grid))


class Bfw:
    """SFace's scores of all pairs inside each subgroup; and a second version's, from 96 of its dimensions."""

    def __init__(self) -> None:
        faces, vectors = pl.read_csv(DATA / "faces.csv"), np.load(DATA / "sface.npy").astype(np.float32)
        found = ~np.isnan(vectors[:, 0])
        faces, vectors = faces.filter(found), vectors[found]
        self.person = faces["person"].rank("dense").to_numpy().astype(int) - 1
        self.group = (faces["ethnicity"] + faces["gender"]).rank("dense").to_numpy().astype(int) - 1
        turn = faces["turn"].abs().fill_null(0).to_numpy()
        self.turned = (turn > np.quantile(turn, 0.7)).astype(int)
        self.versions = [
            each / np.linalg.norm(each, axis=1, keepdims=True) for each in (vectors, vectors[:, :96])
        ]

    def draw(self, rng: np.random.Generator, people: int, faces: int) -> tuple[Pairs, list[np.ndarray]]:
        rows, scores = [], [[], []]
        for group in range(8):
            chosen = rng.choice(np.unique(self.person[self.group == group]), people, replace=False)
            own = np.concatenate(
                [rng.permutation(np.flatnonzero(self.person == each))[:faces] for each in chosen]
            )
            first, second = np.triu_indices(len(own), 1)
            rows.append(np.stack([own[first], own[second]], axis=1).astype(np.int32))
            for version, parts in zip(self.versions, scores, strict=True):
                parts.append((version[own] @ version[own].T)[first, second])
        rows = np.concatenate(rows)
        person, group, turned = (
            each.astype(np.int32)[rows] for each in (self.person, self.group, self.turned)
        )
        pairs = Pairs(person[:, 0] == person[:, 1], labels(person), labels(group), stratum=labels(turned))
        return pairs, [np.concatenate(parts).astype(np.float64) for parts in scores]

    @cached_property
    def _sorted(self) -> list:
        """By version, kind, group and stratum."""
        pairs, versions = self.draw(np.random.default_rng(0), 100, 25)
        cell = (pairs.genuine * 8 + pairs.group.codes[:, 0]) * 3 + pairs.stratum.codes.sum(axis=1)
        return [[np.sort(scores[cell == each]) for each in range(48)] for scores in versions]

    def counts(self, threshold: float, version: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Errors and trials of all 800 people, by kind of error, group and stratum."""
        cells = self._sorted[version]
        under, trials = (
            np.reshape(each, (2, 8, 3))
            for each in ([c.searchsorted(threshold) for c in cells], list(map(len, cells)))
        )
        return np.array([trials[0] - under[0], under[1]]), trials

    def true_rates(self, threshold: float, version: int = 0) -> np.ndarray:
        errors, trials = self.counts(threshold, version)
        return errors.sum(axis=2) / trials.sum(axis=2)
