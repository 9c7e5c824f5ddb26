"""Work with a SQLite or PostgreSQL store: copy, list or delete projects, and see or set a policy."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import tomlkit

from scp.cli.inputs import can_ask, confirm, read_text, workspace_of
from scp.cli.output import Output
from scp.codes import Code
from scp.config.load import SHIPPED
from scp.engine import api
from scp.errors import InputError, UsageError
from scp.file_names import SETTINGS_FILE
from scp.limits import SETTINGS_BYTES
from scp.text.display import count, one_line


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    about = "copy a project, with its history, policy and pending proposals; it never overwrites one"
    copy = actions.add_parser("copy", help=about, description=about)
    copy.add_argument("source", nargs="?", metavar="FROM", help="a folder or a URL (default: this project)")
    copy.add_argument("target", metavar="TO", help="a folder or a URL")
    copy.add_argument("--as", dest="new_name", metavar="NAME", help="the copy's name in its database")
    copy.set_defaults(handler=_copy)
    about = "list the projects in a database"
    actions.add_parser("list", help=about, description=about).set_defaults(handler=_list)
    about = "delete a project of a database, with its history and all that this machine keeps of it"
    delete = actions.add_parser("delete", help=about, description=about)
    delete.add_argument("name", metavar="NAME", help="the project's name in the database")
    delete.add_argument("--yes", action="store_true", help="do not ask; it cannot be undone")
    delete.set_defaults(handler=_delete)
    about = "show the policy that a database holds for the project, and who set it"
    policy = actions.add_parser("policy", help=about, description=about)
    policy.add_argument("--set", metavar="POLICY", help="default, strict, autonomous, or a policy file")
    policy.set_defaults(handler=_policy)


def run(args: Namespace) -> Output:
    output: Output = args.handler(args)
    return output


def _copy(args: Namespace) -> Output:
    if args.source is None:
        source = workspace_of(args)
    else:
        source = api.open_to_copy(args.source, args.project, args.directory)
    copy = api.copy(source, args.target, name=args.project, new_name=args.new_name, folder=args.directory)
    data: dict[str, object] = {"version": copy.version, "head": copy.head, "entries": copy.entries}
    lines = [
        f"Copied v{copy.version} to {copy.place}: {count(copy.entries, 'journal line')}, "
        f"{count(copy.pending, 'pending proposal')}, head {copy.head[:12]}.",
        "The original is untouched, and later writes to one do not reach the other.",
    ]
    if copy.project is not None:
        data["project"] = copy.project
        lines.append(f"To use the copy, pass --store and --project, or set both in {SETTINGS_FILE}.")
    return Output({**data, "pending": copy.pending}, "\n".join(lines), copy.findings)


def _list(args: Namespace) -> Output:
    address, projects = api.list_projects(args.store or args.directory, args.directory)
    lines = [f"{one_line(name)}  v{version}" for name, version in projects.items()]
    rows = [{"name": name, "version": version} for name, version in projects.items()]
    return Output({"projects": rows}, "\n".join(lines) or f"{address} holds no project.")


def _delete(args: Namespace) -> Output:
    name = one_line(args.name)
    if args.agent:
        message = f"The agent {one_line(args.agent)} cannot delete a project. Only a person can."
        raise UsageError(message, fix="Ask a person to run `scp store delete`.", code=Code.AGENT_NOT_ALLOWED)
    if not (args.yes or (can_ask(args) and confirm(f"Delete {name} and its history, for good?"))):
        raise UsageError(f"{name} is not deleted.", fix="Confirm at a terminal, or pass --yes.")
    api.delete_project(args.store or args.directory, args.name, folder=args.directory)
    return Output({"deleted": args.name}, f"Deleted {name}.")


def _policy(args: Namespace) -> Output:
    workspace = workspace_of(args)
    if args.set is not None:
        is_shipped = args.set.strip().lower() in SHIPPED
        text = None if is_shipped else _policy_text(args.set)
        api.set_policy(workspace, args.set, text, Path(args.directory))
    stored = api.read_policy(workspace)
    policy = stored.policy.model_dump(mode="json", exclude_none=True)
    # The output is a policy file, so it can be saved, edited and set again.
    lines = [
        one_line(f"# {row.policy}: set at v{row.version} by {row.author}, {row.time}")
        for row in stored.history
    ]
    data = {"policy": policy, "history": [asdict(row) for row in stored.history]}
    return Output(data, "\n".join([*lines, "", tomlkit.dumps(policy)]), stored.findings)


def _policy_text(name: str) -> str:
    if name != "-" and not Path(name).exists():
        raise UsageError(f"There is no policy {name}.", fix=f"Give {', '.join(SHIPPED)} or a file's path.")
    # A failed pipe or export would otherwise put the default policy in force.
    if not (text := read_text(name, SETTINGS_BYTES)).strip():
        fix = "To go back to the default policy, pass --set default."
        raise InputError("The policy file is empty.", fix=fix, code=Code.BAD_SETTINGS, file=name)
    return text
