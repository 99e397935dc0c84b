"""The options of `diagnose`."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from evenface.core.errors import InputError
from evenface.options.auditing import POINTS, REPORT, AuditOptions, CountingOptions, rename_option
from evenface.options.declare import option
from evenface.options.inputs import POLICY
from evenface.options.mitigation import USUAL_FMR
from evenface.options.types import Assignments, File, Inputs, Number, Share, Switch, Texts, count_from

QUALITY = "Quality and pose"  # a heading in --help
_OF_DRAWN_POLICIES = ("enrolled", "tries", "enough_photos_only", "draws")


@dataclass(frozen=True, kw_only=True, eq=False)
class DiagnoseOptions(CountingOptions):
    """The options of `diagnose`. With embeddings, `enrolled` and `tries` name one more policy to try."""

    inputs: Inputs = option(
        (),
        "INPUT",
        "One system's embeddings, with --faces; or a table of its scored pairs, with which no policies are "
        "tried and no labels checked.",
        python="It is a path, an array or a frame.",
        argument=True,
    )
    fmr: Share | None = option(
        None,
        "X",
        f"The false accept rate at which all policies are compared. Default: {USUAL_FMR}.",
        heading=POINTS,
    )
    threshold: Number | None = option(
        None,
        "T",
        "The deployed threshold, in the input's units. Policies are compared at the false accept rate that "
        "it gives.",
        heading=POINTS,
    )
    quality: Assignments = option(
        (),
        "COLUMN[=higher|lower]",
        "A column that measures quality, and whether higher or lower is better (by default, worked out from "
        "the scores). Columns called quality, norm, sharpness or size are used without being named.",
        python='A dict will do, such as `{"blur": "lower"}`.',
        heading=QUALITY,
    )
    pose: Texts = option(
        (),
        "COLUMN",
        "A column of angles, such as yaw, where 0 faces the camera. A column called turn is used without "
        "being named.",
        heading=QUALITY,
    )
    goal: Share | None = option(
        None,
        "X",
        "Find the cheapest policy under which every group's false reject rate is shown to be at most this.",
        heading=POLICY,
    )
    enough_photos_only: Switch = option(
        False,
        "",
        "Judge the goal only on the people who have enough photos for each policy. Otherwise the others "
        "count as refused.",
        heading=POLICY,
    )
    draws: Annotated[int, count_from(1000)] | None = option(
        None, "N", "The most impostor transactions to draw for a policy. Default: a million.", heading=POLICY
    )
    rename: Assignments = rename_option()
    names: Switch = option(False, "", "Name the person and the face of each suspect label.", heading=REPORT)
    photos: File | None = option(
        None, "DIR", "Show the photos with suspect labels, from this folder.", heading=REPORT
    )

    @classmethod
    def of(cls, **given: Any) -> Self:
        options = super().of(**given)
        if options.fmr is not None and options.threshold is not None:
            raise InputError(
                "--fmr and --threshold each set the threshold", "Give one of them.", code="options-conflict"
            )
        if options.threshold is not None and options.has_policy and options.transaction is None:
            raise InputError(
                "--threshold applies to one photo and one try, so it cannot be combined with --enrolled or "
                "--tries",
                "Give --fmr instead. To find the rate, audit that policy at your threshold.",
                code="options-conflict",
            )
        return options

    def audit_as_it_is(self, *, embedded: bool) -> AuditOptions:
        """Gives the options of the input's own audit. Beside scores, a policy describes the log."""
        left_out = {"names", "photos", *(_OF_DRAWN_POLICIES if embedded else ())}
        own = {name: value for name, value in self.changed(AuditOptions).items() if name not in left_out}
        return AuditOptions.of(**own | ({"fmr": self.fmr or USUAL_FMR} if self.threshold is None else {}))

    def audit_of_policy(self, enrolled: int, tries: int, fmr: float) -> AuditOptions:
        """Gives the options of the audit of one policy, on embeddings."""
        options = replace(self.audit_as_it_is(embedded=False), fmr=(fmr,), threshold=())
        return replace(options, enrolled=enrolled, tries=tries)
