"""Audit face verification for bias, measure what embeddings leak, and mitigate both."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from evenface import _pickles as _pickles
from evenface._version import __version__
from evenface.core.errors import InputError

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reports its use unless told not to

if TYPE_CHECKING:
    from evenface.auditing.audit import audit as audit
    from evenface.auditing.audit_result import AuditResult as AuditResult
    from evenface.auditing.check import CheckResult as CheckResult
    from evenface.auditing.check import check as check
    from evenface.auditing.planning.plan import PlanResult as PlanResult
    from evenface.auditing.planning.plan import plan as plan
    from evenface.auditing.result import Gate as Gate
    from evenface.auditing.result import GateCheck as GateCheck
    from evenface.comparison.compare import CompareResult as CompareResult
    from evenface.comparison.compare import compare as compare
    from evenface.core.estimates import Estimate as Estimate
    from evenface.core.estimates import Finding as Finding
    from evenface.core.estimates import Rate as Rate
    from evenface.dataset.building.build import BuildResult as BuildResult
    from evenface.dataset.building.build import dataset_build as dataset_build
    from evenface.dataset.proposing.propose import ProposeResult as ProposeResult
    from evenface.dataset.proposing.propose import dataset_propose as dataset_propose
    from evenface.dataset.reviewing.review import ReviewResult as ReviewResult
    from evenface.dataset.reviewing.review import dataset_review as dataset_review
    from evenface.gallery.enroll import EnrollResult as EnrollResult
    from evenface.gallery.enroll import enroll as enroll
    from evenface.gallery.forget import ForgetResult as ForgetResult
    from evenface.gallery.forget import forget as forget
    from evenface.gallery.identify import IdentifyResult as IdentifyResult
    from evenface.gallery.identify import identify as identify
    from evenface.gallery.store import Gallery as Gallery
    from evenface.gallery.verify import VerifyResult as VerifyResult
    from evenface.gallery.verify import verify as verify
    from evenface.leakage.probe import ProbeResult as ProbeResult
    from evenface.leakage.probe import probe as probe
    from evenface.metrics.results import GroupRates as GroupRates
    from evenface.metrics.results import OperatingPoint as OperatingPoint
    from evenface.metrics.results import Rates as Rates
    from evenface.metrics.results import System as System
    from evenface.mitigate.apply import ApplyResult as ApplyResult
    from evenface.mitigate.apply import apply as apply
    from evenface.mitigate.debiaser import Debiaser as Debiaser
    from evenface.mitigate.export import ExportResult as ExportResult
    from evenface.mitigate.export import export as export
    from evenface.mitigate.fit import FitResult as FitResult
    from evenface.mitigate.fit import fit as fit
    from evenface.photos.embed import EmbedResult as EmbedResult
    from evenface.photos.embed import embed as embed
    from evenface.tour.demo import DemoResult as DemoResult
    from evenface.tour.demo import demo as demo

# Loaded on first use, so that `evenface --help` imports nothing heavy.
_PUBLIC = {
    "auditing.audit": "audit",
    "auditing.audit_result": "AuditResult",
    "auditing.check": "CheckResult check",
    "auditing.planning.plan": "PlanResult plan",
    "auditing.result": "Gate GateCheck",
    "comparison.compare": "CompareResult compare",
    "core.estimates": "Estimate Finding Rate",
    "dataset.building.build": "BuildResult dataset_build",
    "dataset.proposing.propose": "ProposeResult dataset_propose",
    "dataset.reviewing.review": "ReviewResult dataset_review",
    "gallery.enroll": "EnrollResult enroll",
    "gallery.forget": "ForgetResult forget",
    "gallery.identify": "IdentifyResult identify",
    "gallery.store": "Gallery",
    "gallery.verify": "VerifyResult verify",
    "leakage.probe": "ProbeResult probe",
    "metrics.results": "GroupRates OperatingPoint Rates System",
    "mitigate.apply": "ApplyResult apply",
    "mitigate.debiaser": "Debiaser",
    "mitigate.export": "ExportResult export",
    "mitigate.fit": "FitResult fit",
    "photos.embed": "EmbedResult embed",
    "tour.demo": "DemoResult demo",
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names.split()}

__all__ = ["InputError", "__version__", *sorted(_MODULE_OF)]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'evenface' has no attribute {name!r}")
    return getattr(import_module(f"evenface.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
