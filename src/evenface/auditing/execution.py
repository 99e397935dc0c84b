"""How an audit's embeddings are scored: with which mitigation, where, and with what saved along the way."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evenface._version import __version__
from evenface.core.arrays import Floats
from evenface.core.data import EmbeddedFaces, Reading
from evenface.core.errors import InputError
from evenface.core.extras import install_command, require_extra
from evenface.core.plain import plain
from evenface.core.progress import notice
from evenface.options.auditing import AuditOptions
from evenface.options.types import is_path
from evenface.read.embeddings.vectors import open_embeddings
from evenface.scoring.all_pairs.impostors import Budget
from evenface.scoring.all_pairs.passes import Tiling
from evenface.scoring.all_pairs.runner import Checkpoints, PassRunner

if TYPE_CHECKING:
    from evenface.mitigate.mitigation import Mitigation


@dataclass(frozen=True, eq=False)
class Scoring:
    """What scoring needs besides the options.

    `stored` says where a cluster's workers can read each system's vectors, if nothing has changed them.
    """

    mitigation: "Mitigation | None" = None
    pass_runner: PassRunner = field(default_factory=PassRunner)
    stored: Sequence[Path] = ()
    budget: Budget = field(default_factory=Budget)

    @contextmanager
    def runner_for(self, system: int, options: AuditOptions) -> Iterator[PassRunner]:
        """Gives what runs the passes over all pairs of one system, here or on the cluster."""
        pass_runner = self.pass_runner
        if pass_runner.checkpoints is not None:
            pass_runner = replace(pass_runner, checkpoints=replace(pass_runner.checkpoints, system=system))
        if options.scheduler is None:
            yield pass_runner
            return
        require_extra("cluster")
        from evenface.scoring.all_pairs.cluster import on_cluster

        reopen = partial(_reopen, self.stored[system], options.encoding) if self.stored else None
        with on_cluster(options.scheduler, reopen) as runner:
            yield replace(pass_runner, runner=runner)

    def finish(self) -> None:
        """Removes the saved progress, once every system has been measured."""
        if self.pass_runner.checkpoints is not None:
            self.pass_runner.checkpoints.clear()


def prepare_scoring(reading: Reading, part: EmbeddedFaces, options: AuditOptions) -> tuple[Reading, Scoring]:
    """Opens the mitigation and sets up the run. The reading gains the mitigation's file and findings."""
    mitigation = None
    if options.mitigation is not None:
        from evenface.mitigate.files import open_mitigation

        mitigation, file = open_mitigation(options.mitigation)
        doubts = [each for system in part.systems for each in mitigation.check_encoder(system, system.name)]
        findings = (*reading.findings, *doubts, *mitigation.findings(part.faces))
        reading = replace(reading, files=(*reading.files, file), findings=findings)
    adjusts_scores = mitigation is not None and mitigation.adjusts_scores
    on_jax = options.device == "gpu"
    if adjusts_scores and (options.metric != "cosine" or options.identification or on_jax):
        raise InputError(
            "this mitigation adjusts cosines, which rules out --metric, --identification and --device gpu",
            "Leave that flag out, or fit a method that maps vectors, such as transport.",
        )
    if options.identification and options.metric != "cosine":
        raise InputError("--identification searches by cosine", "Leave out --metric.")
    if on_jax and options.scheduler is None:
        from evenface.scoring.all_pairs.device import on_gpu

        if not on_gpu():
            notice(f"JAX finds no GPU, so it runs on the processor. For CUDA: {install_command('gpu')}")
    pass_runner = PassRunner(tiling=Tiling(jax=on_jax), checkpoints=_checkpoints(reading, options))
    stored = _stored(options, reading, part) if mitigation is None or adjusts_scores else ()
    return reading, Scoring(mitigation, pass_runner, stored)


def _checkpoints(reading: Reading, options: AuditOptions) -> Checkpoints | None:
    """Names the saved progress by all that decides the result, so that only the same run resumes it."""
    if options.checkpoint is None:
        return None
    run = json.dumps(plain([__version__, reading.files, options.recorded(), options.where, options.not_null]))
    return Checkpoints(Path(options.checkpoint), hashlib.sha256(run.encode()).hexdigest())


def _stored(options: AuditOptions, reading: Reading, part: EmbeddedFaces) -> list[Path]:
    """Lists the files of the embeddings, if their rows are exactly the faces that are scored."""
    rows = [file.rows for file in reading.files if file.role == "embeddings"]
    if options.templates is not None or rows != [len(part.faces)] * len(options.inputs):
        return []
    if any(file.note("joined-by-name") for file in reading.files):
        return []
    if not all(is_path(source) and str(source) != "-" for source in options.inputs):
        return []
    return [Path(source).absolute() for source in options.inputs]


def _reopen(path: Path, encoding: str | None) -> Floats:
    return open_embeddings(path, encoding).vectors
