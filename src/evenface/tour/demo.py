"""`demo`: an audit of simulated people, and a short tour of what follows an audit."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evenface.auditing.audit import audit
from evenface.auditing.audit_result import AuditResult
from evenface.comparison.result import Comparison
from evenface.core.outputs import Outputs
from evenface.core.parallel import cores, fitting, workers
from evenface.core.progress import progress
from evenface.leakage.result import Probe
from evenface.options.auditing import AuditOptions, DemoOptions
from evenface.options.types import PathLike
from evenface.render.answer import Answer
from evenface.render.document import SIMULATED, Block, Section
from evenface.tour.overview import what_helps, what_leaks, who_is_failed
from evenface.tour.population import pair_table, simulate_population
from evenface.tour.stops import FOLDERS, GALLERY_FILE, GROUP_NAMES, Stop, simulated, tour

_TARGETS = (1e-3, 1e-2, 1e-4)  # the first leads the verdict
_INPUTS = ("embeddings.npy", "faces.csv", "scores.csv")
_OPENING = "These people are simulated, so the figures describe no real system."


@dataclass(frozen=True, kw_only=True, repr=False)
class DemoResult(AuditResult):
    """What `demo` returns: the `AuditResult`, and the tour's `stops`.

    Examples
    --------
    >>> result = evenface.demo()
    >>> result.save("out")
    """

    _input_files: dict[str, bytes] = field(compare=False)  # simulated, to show the formats
    _stops: tuple[Stop, ...] = field(compare=False)

    @property
    def stops(self) -> tuple[Stop, ...]:
        """The steps after the audit, each with its `title`, `lines` and `result`."""
        return self._stops

    def save(self, folder: PathLike) -> None:
        """Write the audit, its inputs and a subfolder for each stop into `folder`."""
        self._check_folder(folder, ())
        inputs, gallery = _own_outputs(folder)
        inputs.write(self._input_files)
        saved = inputs.folder.absolute()
        rerun = (self._rerun or {}) | {"inputs": [saved / "embeddings.npy"], "faces": saved / "faces.csv"}
        AuditResult.save(replace(self, _rerun=rerun), folder)
        for stop in self._stops:
            stop.result.save(Path(folder) / stop.folder)
            if stop.files:
                gallery.write(stop.files)

    @classmethod
    def _check_folder(cls, folder: PathLike, inputs: Iterable[Path]) -> None:
        super()._check_folder(folder, inputs)
        for name, kind in FOLDERS.items():
            kind._check_folder(Path(folder) / name, ())
        for outputs in _own_outputs(folder):
            outputs.check()

    def _answer(self, out: Path | None) -> Answer:
        """Gives the whole path in the first screen, and then the audit's table."""
        results = {stop.folder: stop.result._in_words() for stop in self._stops}
        compared, probed = results["compare"], results["probe"]
        assert isinstance(compared, Comparison)
        assert isinstance(probed, Probe)
        path = [who_is_failed(self._in_words()), what_helps(compared), what_leaks(probed)]
        closing = ["The demo also ran fit, a gate and a gallery search: --verbose shows them."]
        if out is not None:
            closing.append(f"Open {_report_in(out)}.")
        return Answer([_OPENING, *path], table=super()._answer(None).table, closing=closing)

    def _detail(self, out: Path | None) -> list[Block]:
        blocks = list(super()._detail(None) or ())
        for stop in self._stops:
            title = stop.title if out is None else f"{stop.title} ({out / stop.folder})"
            blocks.append(Section(title, [" ".join(stop.lines)]))
        if out is None:
            return [*blocks, SIMULATED]
        files = f"Open {_report_in(out)}. The files in {out / 'inputs'} show the input formats."
        return [*blocks, f"{SIMULATED} {files}"]


def _own_outputs(folder: PathLike) -> tuple[Outputs, Outputs]:
    """Gives the files that are no result's: the inputs, and the gallery."""
    return (
        Outputs(Path(folder) / "inputs", "demo", _INPUTS, private=_INPUTS),
        Outputs(Path(folder) / "gallery", "demo", (GALLERY_FILE,), private=(GALLERY_FILE,)),
    )


def _report_in(out: Path) -> Path:
    """Finds the audit's report, which has a longer name where another command's was there first."""
    second = out / "audit-report.html"
    return second if second.exists() else out / "report.html"


def demo(options: DemoOptions) -> DemoResult:
    """Does the work of `evenface.demo`."""
    seed = options.seed
    population = simulate_population(seed)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        embeddings, faces = folder / "embeddings.npy", folder / "faces.csv"
        np.save(embeddings, population.vectors)
        population.faces.write_csv(faces)
        audit_options = AuditOptions.of(
            inputs=[embeddings], faces=faces, fmr=_TARGETS, rename=GROUP_NAMES, seed=seed
        )

        def audit_and_files() -> tuple[AuditResult, dict[str, bytes]]:
            pair_table(population, seed).write_csv(folder / "scores.csv")
            return simulated(audit(audit_options)), {name: (folder / name).read_bytes() for name in _INPUTS}

        # Each part is too small to keep the cores busy by itself.
        legs = tour(population, folder, seed)
        with progress("Auditing and touring", len(legs)) as advance, fitting(), workers(cores()) as pool:
            touring = [pool.submit(leg) for leg in reversed(legs)]  # the last is the longest
            auditing = pool.submit(audit_and_files)
            stops = []
            for leg in reversed(touring):
                stops += leg.result()
                advance(1)
            audited, files = auditing.result()
    parts = {item.name: getattr(audited, item.name) for item in fields(audited)}
    return DemoResult(**parts, _input_files=files, _stops=tuple(stops))
