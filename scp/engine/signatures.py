"""Signed approvals: for a proposal that waits, or for one that was applied without a signature."""

from collections.abc import Sequence
from pathlib import Path

from scp.codes import Code
from scp.config.policy import Policy
from scp.disk import explain_failure, inside, replace_file
from scp.engine.pending import as_proposal_id
from scp.engine.workspace import Workspace
from scp.errors import UsageError
from scp.model.change import Change
from scp.model.entry import Entry
from scp.model.finding import Finding
from scp.model.proposed import Pending
from scp.model.result import Result
from scp.repo.signatures import approvable, is_protected, sign, signature_file, signer, statement
from scp.store.protocol import Head, Store


def sign_changes(
    policy: Policy, head: Head, proposal_id: str, changes: Sequence[Change], key: Path
) -> tuple[str, list[Finding]]:
    """The signature, and a warning if the policy does not know the key."""
    message = statement(head.entry.project, proposal_id, changes)
    signature = sign(message, key)
    if not policy.signers or signer(message, signature, policy.signers):
        return signature, []
    warning = Finding(
        code=Code.BAD_SIGNATURE,
        severity="warning",
        message="The policy's signers do not list this key, so `scp check --base` will not accept it.",
        fix="Have a listed signer run the same command.",
    )
    return signature, [warning]


def find_applied(store: Store, head: Head, proposal_id: str) -> Entry | None:
    """The entry that applied this proposal, if it changed something protected. A merge is cut down to it."""
    name = as_proposal_id(proposal_id)
    for entry in store.walk(head.entry.hash, mentioning=name):
        for proposal in approvable(entry):
            if proposal.id == name and any(map(is_protected, proposal.changes)):
                return entry.copy_with(id=name, changes=proposal.changes)
    return None


def countersign(workspace: Workspace, head: Head, proposal: Entry | Pending, key: Path) -> Result:
    """Sign an approval that was given earlier. The journal is never rewritten, so it gets a file of its own."""
    if workspace.root is None:
        raise UsageError("A later signature is kept in the working tree, and this project has none.")
    signature, warnings = sign_changes(workspace.config().policy, head, proposal.id, proposal.changes, key)
    name = signature_file(proposal.id)
    with explain_failure("write", name):
        replace_file(inside(workspace.root, name), signature.encode())
    message = f"{proposal.id} is signed."
    done = Finding(code=Code.SIGNED, severity="info", message=message, file=name, fix="Commit it.")
    return Result(status="unchanged", version=head.version, findings=[done, *warnings])
