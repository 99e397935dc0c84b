"""`demo`: an audit of simulated people, and a short tour of what follows an audit."""

import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evenface.api.audit import audit
from evenface.api.audit_result import AuditResult
from evenface.api.demo_tour import Stop, simulated, tour
from evenface.runtime.files import write_files
from evenface.simulate.pairs import pair_table
from evenface.simulate.population import simulate_population

_TARGETS = (1e-3, 1e-2, 1e-4)  # the first leads the verdict


@dataclass(frozen=True, kw_only=True, repr=False)
class DemoResult(AuditResult):
    """The audit. `save` also writes its inputs, and a folder for each stop of the tour."""

    _inputs: dict[str, bytes] = field(compare=False)
    _stops: tuple[Stop, ...] = field(compare=False)

    @property
    def stops(self) -> tuple[Stop, ...]:
        return self._stops

    def save(self, folder: str | os.PathLike[str]) -> None:
        inputs = Path(folder) / "inputs"
        write_files(inputs, self._inputs)
        options = replace(self._options, inputs=(inputs / "embeddings.npy",), faces=inputs / "faces.csv")
        AuditResult.save(replace(self, _options=options), folder)
        for stop in self._stops:
            stop.result.save(Path(folder) / stop.folder)
            write_files(Path(folder) / stop.folder, stop.files)


def demo(*, seed: int = 0) -> DemoResult:
    """Audit a simulated population of 8 groups × 100 people × 25 faces. Nothing is downloaded."""
    population = simulate_population(seed)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.save(folder / "embeddings.npy", population.vectors)
        population.faces.write_csv(folder / "faces.csv")
        pair_table(population, seed).write_csv(folder / "scores.csv")
        inputs = {path.name: path.read_bytes() for path in folder.iterdir()}
        audited = simulated(
            audit(folder / "embeddings.npy", faces=folder / "faces.csv", fmr=_TARGETS, seed=seed)
        )
        stops = tuple(tour(population, folder, seed))
    parts = {item.name: getattr(audited, item.name) for item in fields(audited)}
    return DemoResult(**parts, _inputs=inputs, _stops=stops)
