"""Replace a secret or personal data with [redacted] in every version, and wherever else the project keeps it.
The text comes from a file or from standard input, one text a line, so that no shell history keeps it. Only a
person can do this, and it cannot be undone."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from scp.cli.inputs import can_ask, confirm, read_text, workspace_of
from scp.cli.output import Output, show
from scp.cli.proposals import route_of
from scp.cli.receipt import receipt
from scp.limits import MB
from scp.model.finding import Finding
from scp.model.proposed import Approval
from scp.redaction.redact import redact
from scp.render.findings import findings_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="the texts; - is standard input")
    parser.add_argument("--reason", required=True, help="why, for the journal")
    parser.add_argument("--yes", action="store_true", help="redact without being asked; the journal says so")
    parser.add_argument("--sign", type=Path, metavar="KEY", help="sign with this SSH key")
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and write nothing")


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    if args.file == "-" and can_ask(args):
        show("Paste the texts, one a line, and end with Ctrl-D.", sys.stderr)
    texts = read_text(args.file, MB).split("\n")
    route = route_of(args, workspace, "redact")
    ask = partial(_ask, workspace.author) if can_ask(args) else None
    return receipt(redact(workspace, texts, args.reason, route, key=args.sign, confirm=ask))


def _ask(person: str, findings: list[Finding]) -> Approval | None:
    show(findings_text(findings), sys.stderr, coloured=True)
    if confirm("Redact now? This cannot be undone."):
        return Approval(by=person, how="terminal")
    return None
