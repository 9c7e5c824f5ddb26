"""Apply a pending proposal. It is gated again at the current version, and the journal records who approved."""

import sys
from argparse import ArgumentParser, Namespace

from scp.cli.commands.review import waiting_text
from scp.cli.inputs import can_ask, confirm, workspace_of
from scp.cli.output import Output, show
from scp.cli.receipt import receipt
from scp.model.entry import Approval
from scp.model.finding import Finding
from scp.model.result import Result
from scp.sessions.approvals import approve, find_pending, review


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a proposal from `scp review`; the start of its ID will do")
    parser.add_argument("--yes", action="store_true", help="approve without being asked; the journal says so")


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    head = workspace.store.load()
    name = find_pending(workspace, head, args.id).id
    if not args.yes:
        for waiting in review(workspace) if can_ask(args) else ():
            if waiting.proposal.id == name:
                show(waiting_text(waiting), sys.stderr, coloured=True)
        if not (can_ask(args) and confirm("Approve this?")):
            fix = "A person confirms at a terminal, or passes --yes."
            finding = Finding(
                code="approval_required", severity="info", message="Nobody has confirmed.", fix=fix
            )
            return receipt(
                Result(status="pending", version=head.version, findings=[finding], pending_id=name)
            )
    return receipt(
        approve(workspace, name, Approval(by=workspace.author, how="flag" if args.yes else "terminal"))
    )
