"""Opening a mitigation for any verb that takes one, and keeping outputs off inputs."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, runtime_checkable

from evenface.mitigate.files import load_mitigation, mitigation_bytes
from evenface.mitigate.mitigation import Mitigation
from evenface.model.errors import InputError
from evenface.model.estimates import InputFile

FILE_NAME = "mitigation.safetensors"


@runtime_checkable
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


def output_path(out: str | os.PathLike[str] | None, suffix: str, inputs: Iterable[object]) -> Path | None:
    """Refuses, before any work is done, a name of the wrong kind or one that is also an input."""
    if out is None:
        return None
    path = Path(out)
    for source in inputs:
        name = source if isinstance(source, str | os.PathLike) else getattr(source, "filename", None)
        if isinstance(name, str | os.PathLike) and _same_file(path, Path(name)):
            raise InputError("this is also an input, and would be lost", "Write to another file.", file=out)
    if path.suffix.lower() != suffix:
        raise InputError(f"the output is a {suffix} file", f"Give it a name that ends in {suffix}.", file=out)
    return path


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
