"""Audit face verification for bias, measure what embeddings leak, and mitigate both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evenface._version import __version__
from evenface.model.errors import InputError

if TYPE_CHECKING:
    from evenface.api.audit import audit as audit

# Loaded on first use, so that `evenface --help` imports nothing heavy.
_LAZY = {
    "audit": "evenface.api.audit",
}

__all__ = ["InputError", "__version__", "audit"]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'evenface' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
