"""Audit face verification for bias, measure what embeddings leak, and mitigate both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evenface._version import __version__
from evenface.model.errors import InputError

if TYPE_CHECKING:
    from evenface.api.apply import apply as apply
    from evenface.api.audit import audit as audit
    from evenface.api.check import check as check
    from evenface.api.compare import compare as compare
    from evenface.api.dataset_build import dataset_build as dataset_build
    from evenface.api.dataset_propose import dataset_propose as dataset_propose
    from evenface.api.dataset_review import dataset_review as dataset_review
    from evenface.api.debiaser import Debiaser as Debiaser
    from evenface.api.demo import demo as demo
    from evenface.api.embed import embed as embed
    from evenface.api.enroll import enroll as enroll
    from evenface.api.export import export as export
    from evenface.api.fit import fit as fit
    from evenface.api.forget import forget as forget
    from evenface.api.gallery import Gallery as Gallery
    from evenface.api.identify import identify as identify
    from evenface.api.probe import probe as probe
    from evenface.api.verify import verify as verify

# Loaded on first use, so that `evenface --help` imports nothing heavy.
_LAZY = {
    "Debiaser": "evenface.api.debiaser",
    "Gallery": "evenface.api.gallery",
    "apply": "evenface.api.apply",
    "audit": "evenface.api.audit",
    "check": "evenface.api.check",
    "compare": "evenface.api.compare",
    "dataset_build": "evenface.api.dataset_build",
    "dataset_propose": "evenface.api.dataset_propose",
    "dataset_review": "evenface.api.dataset_review",
    "demo": "evenface.api.demo",
    "embed": "evenface.api.embed",
    "enroll": "evenface.api.enroll",
    "export": "evenface.api.export",
    "fit": "evenface.api.fit",
    "forget": "evenface.api.forget",
    "identify": "evenface.api.identify",
    "probe": "evenface.api.probe",
    "verify": "evenface.api.verify",
}

__all__ = ["InputError", "__version__", *_LAZY]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'evenface' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
