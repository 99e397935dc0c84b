"""The demo's tour of what follows an audit: probe, compare, fit, a gate, and the search of a gallery."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from evenface.auditing.audit import audit
from evenface.auditing.audit_result import AuditResult
from evenface.auditing.report.outcome import gate_sentence
from evenface.comparison.compare import CompareResult, compare
from evenface.core.arrays import Floats
from evenface.findings.gallery import threshold_from_simulated_data
from evenface.gallery.enroll import enroll
from evenface.gallery.identify import IdentifyResult, identify
from evenface.leakage.attackers import ATTACKERS, NETWORKS
from evenface.leakage.probe import ProbeResult, probe
from evenface.leakage.report.verdict import verdict as leak_verdict
from evenface.mitigate.fit import FitResult, fit
from evenface.options.auditing import AuditOptions
from evenface.options.gallery import EnrollOptions, IdentifyOptions
from evenface.options.mitigation import CompareOptions, FitOptions, ProbeOptions
from evenface.render.result import Result
from evenface.tour.population import Population

Reported = TypeVar("Reported", AuditResult, CompareResult, FitResult, ProbeResult)

# Each stop's folder, and the class of the result that is saved there.
FOLDERS: dict[str, type[Result]] = {
    "probe": ProbeResult,
    "compare": CompareResult,
    "fit": FitResult,
    "gate": AuditResult,
    "gallery": IdentifyResult,
}
GALLERY_FILE = "gallery.db"
GROUP_NAMES = {
    f"{ethnicity}_{gender}": f"{ethnicity.capitalize()} {people}"
    for ethnicity in ("asian", "black", "indian", "white")
    for gender, people in (("female", "women"), ("male", "men"))
}

# Each stop uses only a few of each person's photos, to be quick.
_PHOTO_NUMBER = pl.int_range(pl.len()).over("person")
_HELD_OUT = pl.col("fold") > 3
_ENROLLED = (pl.col("fold") == 4) & (pl.col("person").rank("dense").over("fold", "group") <= 12)
# The networks would take a third of the demo's time, and read only a few points more from these faces.
_QUICK_ATTACKERS = [name for name in ATTACKERS if name not in NETWORKS]
# These targets are loose, so that a few hundred people can measure them.
_FMR = 0.01
_FPIR = 0.1
_GATE = ["fmr_max_min<=4", "group_fnmr<=0.025"]


@dataclass(frozen=True, eq=False)
class Stop:
    """What to say of one step, and what to save in its folder."""

    folder: str
    title: str
    lines: tuple[str, ...]
    result: Result
    files: dict[str, bytes] = field(default_factory=dict)


def simulated(result: Reported) -> Reported:
    """Marks a result as simulated, which its pages and plots then say."""
    return replace(result, provenance=replace(result.provenance, simulated=True))


def tour(population: Population, scratch: Path, seed: int) -> list[Callable[[], list[Stop]]]:
    """Gives the tour as parts that can run side by side. The gallery is made in the folder `scratch`."""

    def faces_where(*conditions: pl.Expr) -> dict[str, Any]:
        vectors, faces = _chosen(population, *conditions)
        return {"embeddings": vectors, "faces": faces, "seed": seed}

    def probing() -> list[Stop]:
        options = ProbeOptions.of(**faces_where(_PHOTO_NUMBER < 1), rename=GROUP_NAMES)
        probed = probe(options, _QUICK_ATTACKERS)
        return [Stop("probe", "What the embeddings reveal", tuple(leak_verdict(probed)), simulated(probed))]

    def comparing() -> list[Stop]:
        given = faces_where(_PHOTO_NUMBER < 2)
        compared = compare(
            CompareOptions.of(**given, rename=GROUP_NAMES, method=["leace", "cohort"], fmr=_FMR)
        )
        title = "Which of two mitigations helps"
        return [Stop("compare", title, _first_lines(compared, 2), simulated(compared))]

    def deploying() -> list[Stop]:
        fitted = fit(FitOptions.of(**faces_where(_PHOTO_NUMBER < 4, ~_HELD_OUT)))
        gated = _gated(population, fitted, seed)
        assert gated.gate is not None
        fit_title = "The default mitigation, fitted on three folds"
        gate_title = "A gate on that mitigation, on the other two folds"
        return [
            Stop("fit", fit_title, _first_lines(fitted, 1), simulated(fitted)),
            Stop("gate", gate_title, (gate_sentence(gated.gate),), gated),
            _search(population, scratch / GALLERY_FILE, fitted, gated),
        ]

    return [probing, comparing, deploying]


def _chosen(population: Population, *conditions: pl.Expr) -> tuple[Floats, pl.DataFrame]:
    """Gives the embeddings and the table of the faces that meet all the conditions."""
    chosen = population.faces.select(pl.all_horizontal(conditions)).to_series()
    return population.vectors[chosen.to_numpy()], population.faces.filter(chosen)


def _first_lines(result: Result, count: int) -> tuple[str, ...]:
    return tuple(result.summary().splitlines()[:count])


def _gated(population: Population, fitted: FitResult, seed: int) -> AuditResult:
    """Audits the mitigation on the people whom it was not fitted on."""
    vectors, faces = _chosen(population, _PHOTO_NUMBER < 6, _HELD_OUT)
    options = AuditOptions.of(
        inputs=[vectors],
        faces=faces,
        mitigation=fitted,
        fmr=_FMR,
        gate=_GATE,
        identification=True,
        rename=GROUP_NAMES,
        seed=seed,
    )
    return simulated(audit(options))


def _search(population: Population, gallery: Path, fitted: FitResult, gated: AuditResult) -> Stop:
    """Enrols some of the held-out people, and searches for a new photo of each of them all."""
    vectors, faces = _chosen(population, _PHOTO_NUMBER == 10, _ENROLLED)
    # A gallery takes no threshold from an audit whose gate did not pass. It then measures its own.
    passed = gated if gated.gate else None
    enroll(EnrollOptions.of(gallery=gallery, source=vectors, faces=faces, audit=passed, mitigation=fitted))
    vectors, faces = _chosen(population, _PHOTO_NUMBER == 11, _HELD_OUT)
    found = identify(IdentifyOptions.of(gallery=gallery, source=vectors, faces=faces, top=1, fpir=_FPIR))
    found = replace(found, findings=tuple(dict.fromkeys((*found.findings, threshold_from_simulated_data()))))
    named = faces.with_columns(named=pl.Series([search.person for search in found.searches], dtype=pl.String))
    enrolled, strangers = named.filter(_ENROLLED), named.filter(~_ENROLLED)
    line = (
        f"New faces of {(enrolled['named'] == enrolled['person']).sum()} of the {len(enrolled)} enrolled "
        f"people were identified. Of {len(strangers)} strangers, {strangers['named'].count()} were taken "
        f"for someone enrolled, at a threshold that was set to allow {_FPIR:.0%}."
    )
    return Stop("gallery", "A search of a gallery", (line,), found, {gallery.name: gallery.read_bytes()})
