from pathlib import Path
from typing import TYPE_CHECKING, Any

import evenface
from evenface.cli.common import run
from evenface.cli.flags import OutDir, Seed, with_flags
from evenface.cli.steps import after_demo

if TYPE_CHECKING:
    from evenface.render.answer import Answer


@with_flags()
def command(out: OutDir = None, seed: Seed = 0, **shared: Any) -> None:
    """Audit simulated people, then probe, mitigate, gate and search. Nothing is downloaded.

    \b
    Example: evenface demo -o out
    """
    flags = dict(locals())
    run(
        evenface.demo,
        flags,
        lambda result: _show(result, out),
        answer=lambda result: _answer(result, out),
        step=lambda _: after_demo(out),
    )


def _answer(result: "evenface.DemoResult", out: Path | None) -> "Answer":
    from evenface.auditing.report.answer import audit_answer
    from evenface.render.document import SIMULATED

    tour = "It also probed, mitigated, gated and searched: --verbose tells what it found."
    last = SIMULATED if out is None else f"{SIMULATED} Open {_report(out)}."
    return audit_answer(result._in_words(), [tour, last])


def _show(result: "evenface.DemoResult", out: Path | None) -> None:
    from evenface.auditing.report.terminal import print_audit
    from evenface.render.console import print_blocks
    from evenface.render.document import SIMULATED, Section
    from evenface.render.terminal import print_text

    print_audit(result._in_words())
    print_text("")
    stops = [
        Section(stop.title + ("" if out is None else f" ({out / stop.folder})"), [" ".join(stop.lines)])
        for stop in result.stops
    ]
    last = (
        "" if out is None else f" Open {_report(out)}. The files in {out / 'inputs'} show the input formats."
    )
    print_blocks([*stops, f"{SIMULATED}{last}"])


def _report(out: Path) -> Path:
    return second if (second := out / "audit-report.html").exists() else out / "report.html"
