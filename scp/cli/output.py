"""What a command hands back, and how it is printed: results to stdout, warnings and failures to stderr."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TextIO

from scp.model.warnings import Reminder
from scp.render.findings import findings_text
from scp.text.display import visible

if TYPE_CHECKING:
    from scp.model.finding import Finding

REJECTED, USAGE, PENDING, CANNOT_WORK, PROVIDER_FAILED = 1, 2, 3, 4, 5

_COLOURS = (
    (re.compile(r"^ {4}- .*|^Rejected\b", re.MULTILINE), "31"),
    (re.compile(r"^ {4}\+ .*|^Applied\b", re.MULTILINE), "32"),
    (re.compile(r"^(?:Pending|Deferred)\b", re.MULTILINE), "33"),
)


class Output(NamedTuple):
    data: Mapping[str, object]
    """The JSON result, without its findings."""
    text: str = ""
    findings: Sequence[Finding | Reminder] = ()
    exit_code: int = 0
    in_text: Sequence[Finding | Reminder] = ()
    """The findings that `text` already shows. The others go to stderr."""
    coloured: bool = False


def print_output(output: Output, *, as_json: bool) -> None:
    if as_json:
        print(
            json.dumps({**output.data, "findings": [finding.stored() for finding in output.findings]}),
            flush=True,
        )
        return
    if output.text:
        show(output.text, sys.stdout, coloured=output.coloured)
    shown = set(output.in_text)
    if rest := [finding for finding in output.findings if finding not in shown]:
        show(findings_text(rest), sys.stderr, coloured=True)


def show(text: str, stream: TextIO, *, coloured: bool = False) -> None:
    text = visible(text.rstrip("\n"))
    if coloured and stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        for pattern, colour in _COLOURS:
            text = pattern.sub(f"\x1b[{colour}m\\g<0>\x1b[0m", text)
    print(text, file=stream, flush=True)
