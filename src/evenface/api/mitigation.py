"""Opening a mitigation for any verb that takes one, and keeping outputs off inputs."""

import glob
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from evenface.mitigate.files import load_mitigation, mitigation_bytes
from evenface.mitigate.mitigation import Mitigation
from evenface.model.errors import InputError
from evenface.model.estimates import InputFile

FILE_NAME = "mitigation.safetensors"


class HasMitigation(Protocol):
    @property
    def mitigation(self) -> object: ...


MitigationSource = str | os.PathLike[str] | HasMitigation


def open_mitigation(source: MitigationSource) -> tuple[Mitigation, InputFile]:
    """From a file, the result of `fit` or a fitted `Debiaser`. `rows` counts the people fitted on."""
    if isinstance(source, str | os.PathLike):
        mitigation, name = load_mitigation(source), Path(source).name
        content = Path(source).read_bytes()
    elif isinstance(held := getattr(source, "mitigation", None), Mitigation):
        mitigation, name, content = held, FILE_NAME, mitigation_bytes(held)
    else:
        raise InputError(
            f"this {type(source).__name__} is not a mitigation",
            "Give the path of a mitigation file, the result of `fit`, or a fitted Debiaser.",
        )
    digest = hashlib.sha256(content).hexdigest()
    people = len(mitigation.people.hashes)
    return mitigation, InputFile(name, "mitigation", digest, people, f"{mitigation.method} mitigation")


def output_path(out: str | os.PathLike[str], suffix: str, inputs: Iterable[object]) -> Path:
    """Refuses, before any work is done, a name of the wrong kind or one that is also an input."""
    path = Path(out)
    for source in inputs:
        name = source if isinstance(source, str | os.PathLike) else getattr(source, "filename", None)
        if isinstance(name, str | os.PathLike) and _is_among(Path(os.path.realpath(path)), os.fspath(name)):
            raise InputError("this would be written over or among the input", "Write it elsewhere.", file=out)
    if path.suffix.lower() != suffix:
        raise InputError(f"the output is a {suffix} file", f"Give it a name that ends in {suffix}.", file=out)
    return path


def _is_among(path: Path, source: str) -> bool:
    """Whether `path` is the file `source`, under any name, or a shard of that folder or pattern."""
    try:
        if Path(source).is_dir():
            return path.suffix == ".npy" and path.parent.exists() and path.parent.samefile(source)
        matches = [source] if Path(source).exists() else glob.glob(source)  # noqa: PTH207 (may be absolute)
        return path.exists() and any(map(path.samefile, matches))
    except OSError:
        return False
