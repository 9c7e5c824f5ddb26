"""Bring in decision records (a folder, or one file of many), agents' memory files or a Resume Pack. The files stay
as they are, and importing again brings only what is new or changed. Rules wait for a person's approval."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from os.path import lexists
from pathlib import Path

from scp.cli.inputs import workspace_of
from scp.cli.output import Output
from scp.cli.proposals import add_write_options, ask_if_waiting, route_of
from scp.cli.receipt import receipt
from scp.codes import Code
from scp.errors import UsageError
from scp.importers.imports import Imported, import_path
from scp.model.finding import Finding
from scp.model.result import Result
from scp.model.sections import INVARIANTS
from scp.model.warnings import Reminder
from scp.text.display import count, one_line

_MOST_SKIPPED = 60


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="a file or folder; . finds the usual places in a repository"
    )
    parser.add_argument("--redact", action="store_true", help="leave credentials out of what is recorded")
    parser.add_argument(
        "--amend", action="store_true", help="an edited record amends its decision, and does not supersede it"
    )
    parser.add_argument("--reason", metavar="TEXT", help="with --amend: why the records were edited")
    add_write_options(parser)


def run(args: Namespace) -> Output:
    if args.reason and not args.amend:
        raise UsageError("--reason is the reason for an amendment.", fix="Add --amend, or leave it out.")
    reason = (args.reason or "").strip() or "Its file was edited."
    workspace = workspace_of(args)
    # With -C, a path is looked for in that folder first, as git does.
    path = near if lexists(near := Path(args.directory, args.path)) else Path(args.path)
    imported = import_path(
        workspace,
        path,
        route_of(args, workspace, "import"),
        redact=args.redact,
        amend_because=reason if args.amend else None,
    )
    result = ask_if_waiting(args, workspace, imported.result)
    output = receipt(result)
    unready = [finding for finding in output.findings if finding.code == Code.MISSING_DONE_WHEN]
    parts = [_found(imported), _receipt_text(result), _unchecked(result), _unready(unready), _left(imported)]
    return output._replace(
        data={**output.data, "records": imported.records, "skipped": imported.skipped},
        text="\n\n".join(filter(None, parts)),
        in_text=[*output.in_text, *unready],
    )


def _found(imported: Imported) -> str:
    statuses = Counter(record["status"] for record in imported.records)
    tally = ", ".join(f"{number:,} {status}" for status, number in statuses.most_common())
    return f"Read {count(len(imported.records), 'decision')}: {tally}." if statuses else ""


def _receipt_text(result: Result) -> str:
    """The list of changes has each new rule already, so the finding that repeats it is left out."""
    findings = [one for one in result.findings if one.code != Code.INVARIANT_CHANGED or one.before]
    return receipt(result.model_copy(update={"findings": findings})).text


def _unchecked(result: Result) -> str:
    rules = [one.key for one in result.changes if one.section == INVARIANTS and one.kind == "added"]
    if not rules or result.status == "rejected":
        return ""
    return (
        "Agents are told these rules, but only a check stops a breach. Once a rule is recorded, give it one:\n"
        f"  scp invariant change {rules[0]} --forbid REGEX --in GLOB"
    )


def _unready(findings: list[Finding | Reminder]) -> str:
    names = ", ".join((finding.path or "").rpartition("/")[2] for finding in findings)
    return (
        f"Warning: these actions do not say when they are done (missing_done_when): {names}." if names else ""
    )


def _left(imported: Imported) -> str:
    lines, last = [], None
    for left in imported.skipped[:_MOST_SKIPPED]:
        if "line" not in left:
            lines.append(f"  {left['source']}: {left['reason']}")
            continue
        if left["source"] != last:
            lines.append(f"  {(last := left['source'])}")
        lines.append(f"    line {left['line']}: {one_line(left['reason'])}")
    if more := len(imported.skipped[_MOST_SKIPPED:]):
        lines.append(f"  and {more:,} more (--json lists them)")
    return "\n".join(["Not imported:", *lines]) if lines else ""
