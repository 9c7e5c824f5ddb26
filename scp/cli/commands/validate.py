"""Check anyone's Resume Pack against version 1.0 of the format. It needs no project."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import read_text
from scp.cli.output import REJECTED, Output
from scp.handoffs.resume_pack.layout import MOST_BYTES
from scp.handoffs.resume_pack.structure import validate
from scp.model.finding import has_errors
from scp.render.findings import findings_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the pack, or - for standard input")


def run(args: Namespace) -> Output:
    findings = validate(read_text(args.file, MOST_BYTES), args.file)
    if not has_errors(findings):
        return Output({"ok": True}, "This is a valid Resume Pack 1.0.", findings)
    text = f"This is not a valid Resume Pack 1.0.\n\n{findings_text(findings)}"
    return Output({"ok": False}, text, findings, REJECTED, in_text=findings)
