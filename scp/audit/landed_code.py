"""Holding the code, as it would be merged, to the invariants as they would then stand."""

from collections.abc import Iterator
from dataclasses import replace

from scp.audit.landing import Landing
from scp.audit.renderings import expected_pages
from scp.audit.subject import Subject
from scp.codes import Code
from scp.model import sections as s
from scp.model.finding import Finding
from scp.model.inherited import Inherited
from scp.model.stored import StoredInvariant
from scp.repo.checks import Codebase, code_findings


def landed_code_findings(
    subject: Subject, landing: Landing, code: Codebase, inherited: Inherited
) -> Iterator[Finding]:
    invariants = landing.head.state["invariants"]
    merged = landing.subject
    if merged is not subject and merged.head:
        pages = expected_pages(merged.ledger, merged.head, merged.config.settings.paths, merged.rendered)
        code = replace(code, tree=landing.tree, own_files={*code.own_files, *pages})
        invariants, skipped = _without_the_bases_new_commands(subject, landing)
        yield from skipped

    waiting = _waiting_changes(landing)
    for finding in code_findings(code, [*invariants, *inherited.invariants]):
        name, _ = waiting.get(finding.path or "", (None, None))
        if name and finding.severity == "error":
            fix = f"{name} changes this invariant, and counts once it is approved."
            finding = finding.model_copy(update={"fix": fix})
        yield finding
    for name, invariant in waiting.values():
        for finding in code_findings(code, [invariant] if invariant else []):
            message = f"Once {name} is approved: {finding.message}"
            yield finding.as_warning().model_copy(update={"message": message})


def _waiting_changes(landing: Landing) -> dict[str, tuple[str, StoredInvariant | None]]:
    """By an invariant's path, the proposal that would change it if it were approved, and what it would be."""
    waiting = {}
    for arrival in landing.arrivals:
        if arrival.verdict and not (arrival.lands or arrival.verdict.rejected):
            for change in arrival.verdict.draft.changes:
                if change.section == s.INVARIANTS and not change.only_reorders:
                    waiting[change.path] = (arrival.proposal.id, change.after)
    return waiting


def _without_the_bases_new_commands(
    subject: Subject, landing: Landing
) -> tuple[list[StoredInvariant], list[Finding]]:
    """A command runs in the working tree, which lacks the code that came with the base's newer checks."""
    assert subject.head
    drafts = [arrival.proposal.draft for arrival in landing.arrivals]
    known = [change.after for draft in drafts for change in draft.changes if change.section == s.INVARIANTS]
    known += subject.head.state["invariants"]
    commands = {check.get("run") for invariant in known if invariant for check in invariant.get("checks", [])}
    invariants: list[StoredInvariant] = []
    findings = []
    for invariant in landing.head.state["invariants"]:
        checks = invariant.get("checks", [])
        kept = [check for check in checks if "run" not in check or check["run"] in commands]
        invariants.append({**invariant, "checks": kept})
        if kept != checks:
            findings.append(
                Finding(
                    code=Code.CHECK_SKIPPED,
                    severity="warning",
                    path=f"{s.INVARIANTS}/{invariant['id']}",
                    message=f"{invariant['id']} has a command that is newer than this branch, so it was not run.",
                    fix="Merge the base into this branch.",
                )
            )
    return invariants, findings
