"""Printing that keeps users' text as text: no markup, no escape sequences."""

import re
import sys
from collections.abc import Iterable

from evenface.model.estimates import Finding

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Control characters spelled out, so that a name cannot move the cursor or change colours."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def print_text(text: str, *, stderr: bool = False) -> None:
    stream = sys.stderr if stderr else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(inert(text).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        print_text(f"{finding.severity} [{finding.code}]: {finding.message}", stderr=True)
