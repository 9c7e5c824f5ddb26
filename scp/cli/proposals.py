"""What the commands that change the state share: --yes, --dry-run, and asking a person who is there."""

import sys
from argparse import ArgumentParser, Namespace

from scp.cli.inputs import can_ask, confirm
from scp.cli.output import Output, show
from scp.cli.receipt import changes_text, receipt
from scp.codes import Code
from scp.engine import api
from scp.engine.api import Route, View, Workspace
from scp.errors import UsageError
from scp.model import sections as s
from scp.model.canonical import JsonObject
from scp.model.proposed import Approval
from scp.model.result import Result
from scp.model.stored import StoredAction, StoredState
from scp.render.findings import findings_text


def add_write_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--yes", action="store_true", help="approve protected changes now; the journal says so"
    )
    parser.add_argument("--dry-run", action="store_true", help="gate it and write nothing")


def add_path_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--path",
        dest="paths",
        action="append",
        metavar="GLOB",
        help="the files that it governs, from the project's root; repeatable",
    )


def refuse_options_without_model(args: Namespace) -> None:
    """For a command that only prints a prompt unless it is given a model."""
    if not args.model and (args.api_base or args.yes or args.dry_run):
        fix = "Add --model, or give --yes and --dry-run to `scp session close`."
        raise UsageError("--api-base, --yes and --dry-run go with --model.", fix=fix)


def route_of(args: Namespace, workspace: Workspace, via: str) -> Route:
    approval = Approval(by=workspace.author, how="flag") if args.yes else None
    return Route(via, args.agent, approval, dry_run=args.dry_run)


def finish(args: Namespace, workspace: Workspace, result: Result) -> Output:
    """The receipt. If the proposal waits and a person is at the terminal, they are asked first."""
    return receipt(ask_if_waiting(args, workspace, result))


def ask_if_waiting(args: Namespace, workspace: Workspace, result: Result) -> Result:
    if result.status == "pending" and result.pending_id and not result.dry_run and can_ask(args):
        protected = findings_text(finding for finding in result.findings if finding.severity == "info")
        show(f"{changes_text(result.changes)}\n\n{protected}", sys.stderr, coloured=True)
        if confirm("Approve this?"):
            approved = api.approve(
                workspace, result.pending_id, Approval(by=workspace.author, how="terminal")
            )
            kept = {"work_output": result.work_output, "usage": result.usage, "attempts": result.attempts}
            result = approved.model_copy(update=kept)
    return result


def send(
    args: Namespace, workspace: Workspace, via: str, proposal: JsonObject, view: View | None = None
) -> Output:
    """A shortcut is only a way to write a proposal. `view` is what it was written against."""
    result = api.propose(workspace, proposal, route_of(args, workspace, via), seen=view)
    return finish(args, workspace, result)


def append(section: str, value: object) -> JsonObject:
    return {"op": "add", "path": f"{section}/-", "value": value}


def given(**fields: object) -> JsonObject:
    return {name: value for name, value in fields.items() if value}


def brief_decision(decision: str, reason: str, **links: object) -> JsonObject:
    """The record for a protected change that a person makes with a shortcut and a reason."""
    return {
        "context": "A person asked for this change on the command line.",
        "decision": decision,
        "alternatives": ["Leave it as it is"],
        "reasoning": reason,
        "consequences": "Later sessions are held to it.",
        "reversal_conditions": "A later decision changes it.",
        **links,
    }


def find_action(state: StoredState, name: str) -> StoredAction:
    for section in s.ACTIONS:
        for action in s.actions(state, section):
            if action.get("id") == name:
                return action
    raise UsageError(f"There is no action {name}.", fix="`scp show` lists them.", code=Code.UNKNOWN_ID)


def paths_of(args: Namespace) -> list[str] | None:
    """What --path and --no-paths ask for. None keeps the paths that an item has."""
    paths: list[str] | None = args.paths
    if not getattr(args, "no_paths", False):
        return paths
    if paths:
        raise UsageError("--no-paths cannot go with --path.", fix="New paths replace the old by themselves.")
    return []
