"""What a handoff must meet before it is written: these files are committed, pasted and passed on."""

from pathlib import Path

from scp.codes import Code
from scp.config.policy import Policy
from scp.engine.workspace import Workspace
from scp.errors import ScpError, UsageError
from scp.gate.rules.secrets import credentials
from scp.model.canonical import strings
from scp.model.finding import Finding
from scp.model.warnings import warning


class RefusedError(ScpError):
    """A rule of handoffs says no. Like a rejected proposal, it has changed nothing."""

    code = Code.REFUSED


def secret_warnings(value: object, what: str, policy: Policy) -> list[Finding]:
    """Refuse a credential anywhere in a JSON value, unless the policy only warns of them."""
    found = next(credentials("\0 ".join(strings(value)), policy), None)
    if found is None or policy.level(Code.SECRET) == "off":
        return []
    message = f"{what} holds what looks like {found[0]}."
    fix = "Say where the credential is kept instead. If it is none, list it in the policy's allowed_secrets."
    if policy.level(Code.SECRET) == "warn":
        return [warning(Code.SECRET, message, fix)]
    raise RefusedError(f"{message} Nothing was written.", fix=fix, code=Code.SECRET)


def working_tree(workspace: Workspace) -> Path:
    """The folder that a handoff is written to."""
    if workspace.store.root is None:
        fix = "Run this inside a git repository or a folder with an scp.toml, or name one with -C."
        raise UsageError("This handoff is a file, and the database gives it no folder.", fix=fix)
    return workspace.store.root
