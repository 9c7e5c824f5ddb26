"""Wire the project into an agent host, git or GitHub. For a host, this adds the MCP server, the hooks, the
commands and a short block of instructions to the project's own files. It keeps all else, and is safe to run again."""

import difflib
import os
import shutil
from argparse import SUPPRESS, ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from scp.cli.commands import install_ci
from scp.cli.output import CANNOT_WORK, REJECTED, Output
from scp.codes import Code
from scp.errors import NoProjectError, UsageError, how_to_install
from scp.integrations.hooks.places import project_root
from scp.integrations.hosts import HOST_NAMES, load_host, load_hosts
from scp.integrations.hosts.host import PROGRAM, Host
from scp.integrations.install.edits import (
    EXCLUDED,
    Edit,
    Refusal,
    is_wired,
    plan_install,
    plan_removal,
    write_edit,
)
from scp.integrations.install.own_files import command_files
from scp.integrations.install.trial import not_on_path, try_host
from scp.model.finding import Finding, from_error, has_errors


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="try what is installed, from this folder, and say how to mend it"
    )
    targets = parser.add_subparsers(dest="target", metavar="TARGET")
    for host in load_hosts():
        summary = f"the MCP server, hooks, commands and instructions for {host.title}"
        target = targets.add_parser(host.name, help=summary, description=f"Add {summary}.")
        target.add_argument("--dry-run", action="store_true", help="show the edits and write nothing")
        target.add_argument("--remove", action="store_true", help="take out what this command added")
        target.add_argument(
            "--check", action="store_true", default=SUPPRESS, help="try this host's wiring alone"
        )
        target.set_defaults(handler=_install_host)
    install_ci.add_targets(targets)


def run(args: Namespace) -> Output:
    if args.check:
        return _check(args)
    if args.target is None:
        raise UsageError("Name what to wire in.", fix=f"Give one of {', '.join(HOST_NAMES)}, git or github.")
    output: Output = args.handler(args)
    return output


def _check(args: Namespace) -> Output:
    from scp.audit.install.git_hook import check_hook

    if args.target == "github" or getattr(args, "remove", False):
        raise UsageError(
            "--check is for the hosts and git, and changes nothing.", fix="Run `scp install --check`."
        )
    root, folder = _find_root(args), Path(args.directory).resolve()
    results = {
        host.name: try_host(root, folder, host) if is_wired(root, host) else None
        for host in load_hosts()
        if args.target in (None, host.name)
    }
    if args.target in (None, "git"):
        results["git"] = check_hook(root)
    statuses = {name: _status(found) for name, found in results.items()}
    findings = list(dict.fromkeys(finding for found in results.values() for finding in found or ()))
    if all(found is None for found in results.values()):
        fix = f"Run `scp install {args.target or 'HOST'}`."
        findings.append(Finding(code=Code.NOT_WIRED, message="Nothing is installed to check.", fix=fix))
    is_ok = not has_errors(findings)
    text = "\n".join(f"{name:<10}{status.replace('_', ' ')}" for name, status in statuses.items())
    if any(name != "git" and found is not None for name, found in results.items()):
        text += "\nA host still asks you to trust the folder; that was not tried."
    return Output({"ok": is_ok, "targets": statuses}, text, findings, 0 if is_ok else REJECTED)


def _status(findings: list[Finding] | None) -> str:
    if findings is None:
        return "not_installed"
    if has_errors(findings):
        return "broken"
    return "outdated" if findings else "works"


def _install_host(args: Namespace) -> Output:
    host = load_host(args.target)
    root = _find_root(args)
    data = {"host": host.name, "dry_run": args.dry_run}
    try:
        edits = plan_removal(root, host) if args.remove else plan_install(root, host, args.agent)
    except Refusal as refusal:
        data |= {"ok": False, "files": [], "add": refusal.addition}
        return Output(data, refusal.addition, [from_error(refusal)], CANNOT_WORK)
    if not args.dry_run:
        for edit in edits:
            write_edit(root, edit)
    shown = [edit for edit in edits if edit.before or edit.after]
    commands = [edit for edit in shown if edit.name in command_files(host)]
    shown_whole = [edit for edit in shown if edit not in commands]
    lines = [f"  {edit.action:<10}{edit.name}{_note(host, edit)}" for edit in shown_whole]
    for action in dict.fromkeys(edit.action for edit in commands):
        names = [edit.name for edit in commands if edit.action == action]
        more = f", and {len(names) - 1} more for commands" if names[1:] else ""
        lines.append(f"  {action:<10}{names[0]}{more}")
    if args.dry_run:
        lines = ["This was a dry run: nothing was written.", *lines, *map(_difference, shown_whole)]
    elif args.remove:
        lines = [f"{host.title} is no longer wired in.", *lines]
    else:
        lines = [f"{host.title} is wired in. Commit these files to share that.", *lines, host.trust_note]
    files = [{"path": edit.name, "action": edit.action} for edit in shown]
    data |= {"ok": True, "files": files, "trust": None if args.remove else host.trust_note}
    findings = [] if args.remove else _find_missing()
    return Output(data, "\n".join(filter(None, lines)), findings)


def _note(host: Host, edit: Edit) -> str:
    if edit.name == host.local_hooks_file and host.tools_permission in (edit.after or ""):
        return " (for this clone only: it allows the scp tools, and has hooks for subfolders)"
    return " (so that git ignores that)" if edit.name == EXCLUDED else ""


def _find_root(args: Namespace) -> Path:
    if args.store and args.store != os.environ.get("SCP_STORE"):
        fix = "Set `store` and `project` in scp.toml, or export SCP_STORE and SCP_PROJECT inside a git repository."
        raise UsageError("A database's URL is not written into a host's shared settings.", fix=fix)
    folder = Path(args.directory).resolve()
    root = project_root(folder)
    if root:
        return root
    if getattr(args, "remove", False):
        return folder
    raise NoProjectError(f"There is no project at or above {folder}.", fix="Run `scp init` to start one.")


def _difference(edit: Edit) -> str:
    before, after = (edit.before or "").splitlines(), (edit.after or "").splitlines()
    return "\n".join(difflib.unified_diff(before, after, edit.name, edit.name, lineterm=""))


def _find_missing() -> list[Finding]:
    findings = []
    if shutil.which(PROGRAM) is None:
        findings.append(not_on_path().as_warning())
    if find_spec("mcp") is None:
        message = "The mcp extra is not installed, so the server cannot start."
        fix = how_to_install("mcp")
        findings.append(Finding(code=Code.MCP_UNAVAILABLE, severity="warning", message=message, fix=fix))
    return findings
