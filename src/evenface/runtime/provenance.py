"""The record of a run that goes into every result."""

import platform
from collections.abc import Iterable, Mapping
from importlib import metadata

from evenface._version import __version__
from evenface.model.estimates import InputFile, Provenance


def provenance(
    inputs: Iterable[InputFile],
    options: Mapping[str, object],
    seed: int,
    rules: Mapping[str, str],
    packages: Iterable[str] = ("numpy", "scipy", "polars"),
) -> Provenance:
    """`options` holds plain values, and file names without their folders."""
    versions = {"evenface": __version__, "python": platform.python_version()}
    versions |= {name: metadata.version(name) for name in packages}
    return Provenance(tuple(inputs), dict(options), seed, versions, dict(rules))
