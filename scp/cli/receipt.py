"""The receipt for a proposal: what happened, the facts, and the next step."""

from collections.abc import Sequence
from pathlib import Path

from scp.cli.output import PENDING, REJECTED, Output
from scp.codes import Code
from scp.model.change import Change
from scp.model.result import Result
from scp.render.describe import describe, references_text, renames_text
from scp.render.dry_run import dry_run_headline
from scp.render.findings import findings_text

_MOST_CHANGES = 60


def receipt(result: Result) -> Output:
    waits = [finding for finding in result.findings if finding.code == Code.APPROVAL_REQUIRED]
    facts = [finding for finding in result.findings if finding.severity != "warning"]
    parts = [
        _headline(result),
        changes_text(result.changes),
        renames_text(result),
        references_text(result),
        findings_text(facts),
    ]
    says_who_approves = any(finding.code == Code.AWAITING_APPROVAL for finding in facts)
    if result.status == "pending" and result.pending_id and not says_who_approves:
        parts.append(f"Next: scp approve {result.pending_id}, or scp reject {result.pending_id}")
    if result.status == "rejected" and result.reply_file:
        parts.append(f"The work output is kept in {_near(result.reply_file)}")
    exit_code = {"rejected": REJECTED, "pending": PENDING}.get(result.status, 0)
    text = "\n\n".join(filter(None, parts))
    return Output(result.stored(), text, result.findings, exit_code, in_text=[*facts, *waits], coloured=True)


def _headline(result: Result) -> str:
    version = result.version
    if result.dry_run:
        return dry_run_headline(result)
    return {
        "applied": f"Applied: the project is at v{version}.",
        "unchanged": f"Unchanged: still v{version}.",
        "pending": f"Pending: a person must approve this (still v{version}).",
        "deferred": f"Deferred: `scp merge` applies this once it reaches the trunk (still v{version}).",
        "rejected": f"Rejected: nothing was changed (still v{version}).",
    }[result.status]


def changes_text(changes: Sequence[Change]) -> str:
    lines = [f"  {describe(change)}" for change in changes[:_MOST_CHANGES]]
    more = len(changes) - len(lines)
    return "\n".join([*lines, f"  and {more:,} more (--json lists them)"] if more else lines)


def _near(name: str) -> Path:
    return path.relative_to(Path.cwd()) if (path := Path(name)).is_relative_to(Path.cwd()) else path
