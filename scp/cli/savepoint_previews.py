"""`scp savepoint restore`, `diff` and `absorb`: showing a preview, and committing it once it is approved."""

import shlex
import sys
from argparse import Namespace

from scp.cli.inputs import can_ask, confirm
from scp.cli.output import REJECTED, Output, show
from scp.cli.proposals import finish
from scp.cli.receipt import changes_text
from scp.codes import Code
from scp.errors import UsageError
from scp.handoffs.savepoints.candidates import Candidate, choose
from scp.handoffs.savepoints.folders import Folders
from scp.handoffs.savepoints.previews import Preview, commit_preview, preview
from scp.handoffs.savepoints.savepoint import agent_name
from scp.model.proposed import Approval
from scp.render.findings import findings_text
from scp.render.posing import quote_if_posing
from scp.text.display import one_line


def preview_or_commit(args: Namespace, folders: Folders, upload: Candidate | None) -> Output:
    agent, sender, workspace = agent_name(args.agent), vars(args).get("sender"), folders.workspace
    if upload and sender:
        raise UsageError("--from does not go with FILE.", fix="Give one of them.")
    if args.yes and args.commit is None:
        raise UsageError("--yes does not replace the preview.", fix="Preview first, then add --commit ID.")
    if args.step == "preview" and args.commit is not None:
        raise UsageError("A preview commits nothing.", fix=f"Run `scp savepoint {args.verb} commit ID`.")
    if args.step == "commit" and args.commit is None and not can_ask(args):
        fix = f"Run `scp savepoint {args.verb} preview`, and add the ID that it prints."
        raise UsageError("A commit names the preview that it approves.", fix=fix)
    candidate = choose(folders, args.verb, agent, upload, sender)
    shown = preview(folders, args.verb, agent, candidate, keep_restricted=args.keep_restricted)
    approved = args.commit
    if approved is None:
        output = _shown(args, shown)
        if args.step == "preview" or not (can_ask(args) and shown.result.changes):
            return output
        show(output.text, sys.stderr, coloured=True)
        if not confirm("Commit this preview now?"):
            return Output(output.data, "Nothing was changed.")
        approved = shown.id
    approval = Approval(by=workspace.author, how="flag") if args.yes else None
    return finish(args, workspace, commit_preview(folders, shown, approved, approval))


def _shown(args: Namespace, shown: Preview) -> Output:
    result, savepoint = shown.result, shown.candidate.savepoint
    is_rejected = result.status == "rejected"
    settles_a_handoff = shown.operation == "absorb" and savepoint.handoff_to and not is_rejected
    outcome = {
        "rejected": "The gate would reject a commit:",
        "unchanged": "A commit would change nothing in the state.",
        "pending": "A commit would propose this, and wait for a person:",
    }.get(result.status, "A commit would make these changes:")
    notes = [*savepoint.notes, *(savepoint.restricted if args.keep_restricted else [])]
    command = ["scp", "savepoint", shown.operation, shown.candidate.file, "--agent", args.agent]
    command += [*["--keep-restricted"] * args.keep_restricted, "--commit", shown.id]
    findings = [finding for finding in result.findings if finding.code != Code.APPROVAL_REQUIRED]
    parts = [
        f"Preview: {shown.operation} {savepoint.id}, saved by {savepoint.agent} at v{savepoint.version}. "
        f"Nothing was changed (still v{result.version}).",
        "\n".join(["Notes", *(f"  {quote_if_posing(one_line(note))}" for note in notes)]) if notes else "",
        f"Since the savepoint\n{changes_text(shown.since)}" if shown.since else "",
        f"{outcome}\n{changes_text(result.changes)}".rstrip(),
        "\n".join(f"  Its {old} is {new} here." for old, new in result.renamed.items()),
        findings_text(findings),
        f"To approve it: {shlex.join(command)}" if result.changes or settles_a_handoff else "",
    ]
    data = {
        "status": "preview",
        "preview": None if is_rejected else shown.id,
        "outcome": result.status,
        "savepoint": {**savepoint.summary(), "file": shown.candidate.file, "notes": notes},
        "uploaded": shown.candidate.uploaded,
        "since": [change.shown() for change in shown.since],
        **{key: result.stored()[key] for key in ("version", "changes", "renamed")},
    }
    text, code = "\n\n".join(filter(None, parts)), REJECTED if is_rejected else 0
    return Output(data, text, result.findings, code, in_text=result.findings, coloured=True)
