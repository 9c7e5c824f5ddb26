"""Moving a project to the newest format. It is one entry that changes no item, and it is never undone."""

import re
from collections.abc import Iterator
from pathlib import Path

from scp.codes import Code
from scp.disk import read_file
from scp.engine.commit import commit
from scp.engine.route import Route
from scp.engine.submission import Submission
from scp.engine.workspace import Workspace
from scp.limits import FORMAT
from scp.model.draft import Draft
from scp.model.entry import UPGRADE
from scp.model.finding import Finding
from scp.model.result import Result
from scp.repo.git import git

_WORKFLOWS = ".github/workflows"
_SOURCE = re.compile(r"^\s*SCP_SOURCE:\s*[\"']?([^\s\"']+)", re.MULTILINE)


def upgrade(workspace: Workspace, route: Route) -> Result:
    """With no approval the result is pending, and no proposal is kept: there is nothing in it to review."""
    writes_nothing = route.dry_run or route.approval is None
    submission = Submission(Draft(), route._replace(via=UPGRADE, dry_run=writes_nothing), upgrade=FORMAT)
    result = commit(workspace, submission)
    return result.model_copy(update={"dry_run": route.dry_run, "repair_prompt": None})


def find_older_releases(workspace: Workspace) -> list[Finding]:
    """The places that may still run a release that cannot open the project once it is upgraded."""
    users = "Each teammate's copy of scp-continuity, which their hooks and MCP servers run too."
    if not workspace.is_in_files:
        users = "Each client that opens this project. The database's other projects stay as they are."
    findings = [_upgrade_first(users, "Install this release or a later one there.")]
    top = git(workspace.root, "rev-parse", "--show-toplevel") if workspace.root else None
    if top:
        findings += _pinned_workflows(Path(top))
    return findings


def _pinned_workflows(top: Path) -> Iterator[Finding]:
    for path in sorted((top / _WORKFLOWS).glob("*.y*ml")):
        name = f"{_WORKFLOWS}/{path.name}"
        text = (read_file(top, name) or b"").decode(errors="replace")
        source = _SOURCE.search(text)
        if source:
            fix = "Run `scp install github` again or, if you have edited the file, change its SCP_SOURCE."
            yield _upgrade_first(f"This workflow installs {source[1]}.", fix, name)
        elif "scp-continuity" in text:
            fix = "If it pins a release, pin this one or a later one."
            yield _upgrade_first("This workflow uses scp-continuity.", fix, name)


def _upgrade_first(message: str, fix: str, file: str | None = None) -> Finding:
    return Finding(code=Code.UPGRADE_FIRST, severity="info", message=message, fix=fix, file=file)
