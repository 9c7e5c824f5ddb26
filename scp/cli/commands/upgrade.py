"""Move the project to the newest format. Older releases cannot open it afterwards, so this says first what
else to upgrade. Only a person can do it, and it cannot be undone. Earlier versions stay as they are."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from scp.cli.inputs import can_ask, confirm, workspace_of
from scp.cli.output import Output, show
from scp.cli.proposals import route_of
from scp.cli.receipt import receipt
from scp.engine import api
from scp.limits import FORMAT
from scp.model.entry import UPGRADE
from scp.model.finding import Finding
from scp.model.proposed import Approval
from scp.model.result import Result
from scp.render.findings import findings_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="upgrade without being asked; the journal says so")
    parser.add_argument("--dry-run", action="store_true", help="say what it takes, and write nothing")


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    route = route_of(args, workspace, UPGRADE)
    older = api.older_releases(workspace)
    result = api.upgrade(workspace, route)
    if result.status in ("unchanged", "rejected"):
        older = []
    advice = _advice(older)
    if result.status == "pending" and not args.dry_run and can_ask(args):
        show(f"{advice}\n", sys.stderr)
        advice = ""
        if confirm("Upgrade the project now? This cannot be undone."):
            approval = Approval(by=workspace.author, how="terminal")
            result = api.upgrade(workspace, route._replace(approval=approval))

    output = receipt(result)
    return output._replace(
        data={**output.data, "format": api.view(workspace).head.state["format"]},
        text="\n\n".join(filter(None, [advice, output.text, _next_step(result, workspace.is_in_files)])),
        findings=[*older, *output.findings],
        in_text=[*older, *output.in_text],
    )


def _advice(older: Sequence[Finding]) -> str:
    if not older:
        return ""
    heading = f"An older release cannot open a project in format {FORMAT}. Upgrade these first:"
    return f"{heading}\n\n{findings_text(older)}"


def _next_step(result: Result, is_in_files: bool) -> str:
    if result.status == "unchanged":
        return f"There is nothing to upgrade: format {FORMAT} is the newest."
    if result.status == "pending":
        return "Next: scp upgrade at a terminal, or scp upgrade --yes"
    if result.status == "rejected" or result.dry_run:
        return ""
    if is_in_files:
        return "Next: commit the project's files, together with the workflows."
    return "Next: scp render, wherever you keep this project's pages."
