"""Apply a pending proposal. It is gated again at the current version, and the journal records who approved."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from scp.cli.commands.review import waiting_text
from scp.cli.inputs import can_ask, confirm, workspace_of
from scp.cli.output import Output, show
from scp.cli.receipt import changes_text, receipt
from scp.engine import api
from scp.model.entry import Entry
from scp.model.proposed import Approval


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a proposal from `scp review`; the start of its ID will do")
    parser.add_argument("--yes", action="store_true", help="approve without being asked; the journal says so")
    parser.add_argument(
        "--sign",
        type=Path,
        metavar="KEY",
        help="sign with this SSH key; with the whole ID, also a proposal that is already applied",
    )


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    approval = Approval(by=workspace.author, how="flag" if args.yes else "terminal")
    ask = None if args.yes else partial(_ask, args)
    return receipt(api.approve(workspace, args.id, approval, agent=args.agent, key=args.sign, confirm=ask))


def _ask(args: Namespace, subject: "api.Waiting | Entry") -> bool:
    if not can_ask(args):
        return False
    if isinstance(subject, Entry):
        text = f"{subject.id} was applied as v{subject.version}\n{changes_text(subject.changes)}"
    else:
        text = waiting_text(subject)
    show(text, sys.stderr, coloured=True)
    return confirm("Sign this?" if args.sign else "Approve this?")
