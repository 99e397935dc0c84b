from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import evenface
from evenface.cli.common import run
from evenface.cli.flags import InputFlags, OutDir, TableFlags, TextFlags, flag, with_flags
from evenface.render.commands import Step

if TYPE_CHECKING:
    from evenface.render.answer import Answer

_PILOT_HELP = "One system's scored pairs, or embeddings with --faces. Without a pilot, give --expect."


@with_flags(InputFlags, TableFlags, TextFlags)
def command(
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="[PILOT]", help=_PILOT_HELP, show_default=False)
    ] = None,
    gate: Annotated[
        list[str] | None, flag("RULE", "A rule to plan for: 'group_fnmr<=0.05', nist-800-63b. Repeatable.")
    ] = None,
    expect: Annotated[
        list[str] | None, flag("RATE=X", "A true rate: fnmr=0.02, or fnmr=0.02,0.03 by group. Repeatable.")
    ] = None,
    groups: Annotated[int | None, flag("N", "How many groups the test has, where no input says.")] = None,
    faces_per_person: Annotated[int | None, flag("K", "Default: like the pilot or --faces, else 2.")] = None,
    power: Annotated[float, flag("P", "The chance of passing to aim for.")] = 0.8,
    calls: Annotated[
        int | None, flag("N", "List at most N pairs of --faces to send to a service; save them with -o.")
    ] = None,
    threshold: Annotated[float | None, flag("T", "The threshold to deploy, in the input's units.")] = None,
    fmr: Annotated[float | None, flag("X", "Set the threshold on the pilot, for this FMR.")] = None,
    *,
    impostors: Annotated[
        str, flag("within|all", "Count impostor pairs inside a group only, or all of them.")
    ] = "within",
    unscored: Annotated[
        str | None, flag("apart|non-match", "How the audit will count a pair with no score. Default: both.")
    ] = None,
    mitigation: Annotated[Path | None, flag("FILE", "Read the pilot after this mitigation.")] = None,
    normalise: Annotated[
        bool,
        typer.Option("--normalise", "--normalize", help="Scale embeddings to unit length before a distance."),
    ] = False,
    out: OutDir = None,
    **shared: Any,
) -> None:
    """Say how many people, faces and pairs a test needs for a gate to pass.

    \b
    Example: evenface plan --gate 'group_fnmr<=0.05' --expect fnmr=0.02 --groups 4
             evenface plan pilot.csv --threshold 0.6 --gate 'group_fmr<=0.001'
    """
    run(evenface.plan, locals(), _show, answer=_answer, step=lambda result: _audit_of_test(result, out))


def _answer(result: "evenface.PlanResult") -> "Answer":
    from evenface.auditing.planning.report import plan_blocks
    from evenface.render.answer import Answer

    return Answer([plan_blocks(result)])


def _show(result: "evenface.PlanResult") -> None:
    from evenface.auditing.planning.report import plan_blocks, rate_blocks
    from evenface.render.console import print_blocks

    print_blocks([*plan_blocks(result), *rate_blocks(result)])


def _audit_of_test(result: "evenface.PlanResult", out: Path | None) -> Step:
    step = result._next
    if result.pairs_to_send is None:
        return step
    purpose = step.purpose if out else f"run this again with -o plan, {step.purpose}"
    return replace(step, purpose=purpose, inputs=(Path(out or "plan", str(step.inputs[0])),))
