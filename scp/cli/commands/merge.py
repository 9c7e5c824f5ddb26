"""Join two branches' versions during or after a git merge, rebase, squash or cherry-pick, and apply the
deferred proposals that have reached the trunk. IDs that the trunk has published never change."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from scp.cli.inputs import can_ask, confirm, workspace_of
from scp.cli.output import Output, show
from scp.cli.proposals import add_write_options, route_of
from scp.cli.receipt import receipt
from scp.codes import Code
from scp.engine import api
from scp.model.proposed import Approval
from scp.redaction.merged_files import redact_merged_files


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "revision",
        nargs="?",
        metavar="COMMIT",
        help="also bring in this commit's entries, if the journal lost them",
    )
    parser.add_argument(
        "--keep",
        choices=("trunk", "branch"),
        type=str.lower,
        help="the side that wins where both changed one item",
    )
    parser.add_argument(
        "--sign", type=Path, metavar="KEY", help="sign the approval that the merge needs with this SSH key"
    )
    add_write_options(parser)


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    route = route_of(args, workspace, "merge")
    merge = partial(api.merge, workspace, keep=args.keep, revision=args.revision, key=args.sign)
    result = merge(route)
    if result.status == "pending" and not args.dry_run and can_ask(args):
        show(receipt(result).text, sys.stderr, coloured=True)
        if confirm("Approve this?"):
            result = merge(route._replace(approval=Approval(by=workspace.author, how="terminal")))
    # A merge that is refused, or that waits, may have left the journal in conflict.
    if not args.dry_run and result.status in ("applied", "unchanged"):
        is_staged = any(finding.code == Code.STAGED for finding in result.findings)
        result = result.with_findings(redact_merged_files(workspace, stage=is_staged))
    # Nothing waits in a file here, so the way to approve is shown instead of an ID.
    output = receipt(result)
    return output._replace(
        in_text=[finding for finding in output.in_text if finding.code != Code.APPROVAL_REQUIRED]
    )
