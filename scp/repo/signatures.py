"""Signing an approval, and verifying one, with `ssh-keygen -Y`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from scp.codes import Code
from scp.errors import InputError, ScpError
from scp.gate.renumber import rename
from scp.model import sections as s
from scp.model.canonical import canonical
from scp.model.change import Change
from scp.model.entry import Entry
from scp.model.proposed import Proposed, Redaction
from scp.model.shape import is_well_formed
from scp.model.stored import Item

NAMESPACE = "scp-approval"
SIGNATURES_FOLDER = ".scp/signatures"
"""For a signature that is given after its proposal was applied, since the journal is never rewritten."""


class Step(NamedTuple):
    """A protected change as it is signed: what left a section and what came, wherever they stand."""

    section: str
    before: Item | None
    after: Item | None


def signature_file(proposal_id: str) -> str:
    return f"{SIGNATURES_FOLDER}/{proposal_id}.sig"


def approvable(proposal: Entry | Proposed) -> Iterator[Entry | Proposed]:
    """The proposal and, if it is a merge, each approved one that it brought in, as that was approved."""
    yield proposal
    if not isinstance(proposal, Entry):
        return
    unsigned_fields = {"format": 1, "time": proposal.time, "author": "", "via": ""}
    for part in proposal.merged:
        fields = {"id": part.get("id"), "changes": part.get("changes"), "approval": part.get("approval")}
        try:
            own = Proposed.model_validate({**unsigned_fields, **fields})
        except ValidationError:
            # A part that cannot be read approves nothing.
            continue
        if own.approval and all(map(is_well_formed, own.changes)):
            yield own


def is_protected(change: Change) -> bool:
    """Whether a signature covers this change."""
    is_new_decision = change.section == s.DECISIONS and change.kind == "added"
    return change.is_protected and not is_new_decision


def protected_steps(changes: Sequence[Change]) -> Iterator[Step]:
    for change in filter(is_protected, changes):
        if change.section == s.OBJECTIVE or not s.holds_text(change.section):
            yield Step(change.section, change.before, change.after)
            continue
        # Whether new text counts as an edit of the old depends on its place, which a rebase may shift.
        if change.before is not None:
            yield Step(change.section, change.before, None)
        if change.after is not None:
            yield Step(change.section, None, change.after)


def statement(project: str, proposal_id: str, changes: Sequence[Change]) -> bytes:
    """What is signed. IDs that the proposal brings are masked, so it survives renumbering."""
    masks = {change.key: f"{change.key[0]}?" for change in changes if change.kind == "added" and change.id}
    steps = [
        [section, before, rename(after, masks, before)] for section, before, after in protected_steps(changes)
    ]
    signed = {
        "format": 1,
        "project": project,
        "proposal": proposal_id,
        "changes": sorted(steps, key=canonical),
    }
    return canonical(signed).encode(errors="surrogatepass")


def redaction_statement(project: str, redaction: Redaction) -> bytes:
    """What is signed for a redaction: the new content of each line and proposal that it alters."""
    altered = redaction.lines | redaction.proposals
    return canonical({"format": 2, "project": project, "redacted": altered}).encode()


def sign(message: bytes, key: Path) -> str:
    """Sign a message. `key` is a private key, or a public one whose private half ssh-agent holds."""
    import tempfile

    key = key.expanduser().absolute()
    if not key.is_file():
        raise InputError(f"There is no key at {key}.", fix="Name an SSH key, such as ~/.ssh/id_ed25519.")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "approval")
        file.write_bytes(message)
        at_terminal = sys.stdin is not None and sys.stdin.isatty()
        passed, said = _keygen(
            "sign", "-q", "-f", key, "-n", NAMESPACE, file, stdin=None if at_terminal else b""
        )
        if not passed:
            fix = "A key with a passphrase needs a terminal, or ssh-agent."
            raise InputError(f"ssh-keygen cannot sign with {key}: {said}", fix=fix, code=Code.SIGNING_FAILED)
        return file.with_suffix(".sig").read_text(encoding="ascii")


def signer(message: bytes, signature: str, signers: Sequence[str]) -> str | None:
    """Who among the lines of an allowed-signers file signed this, if anyone did."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        allowed = Path(folder, "signers")
        file = Path(folder, "signature")
        lines = [line.strip("\ufeff \t") for line in signature.splitlines()]
        file.write_bytes(_join_lines([line for line in lines if line]))
        # Of several lines with one key, ssh-keygen names only the first, which may be for another purpose.
        for line in "\n".join(signers).splitlines():
            allowed.write_bytes(_join_lines([line]))
            found, names = _keygen("find-principals", "-f", allowed, "-s", file)
            for name in names.splitlines() if found else ():
                fits, _ = _keygen(
                    "verify", "-f", allowed, "-I", name, "-n", NAMESPACE, "-s", file, stdin=message
                )
                if fits:
                    return name
    return None


def _join_lines(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


def _keygen(*arguments: str | Path, stdin: bytes | None = b"") -> tuple[bool, str]:
    """Whether it passed, and what it said. With no `stdin` it may ask at the terminal, and shows what it says."""
    import subprocess

    try:
        done = subprocess.run(
            ["ssh-keygen", "-Y", *arguments],
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=None if stdin is None else subprocess.PIPE,
            start_new_session=stdin is not None,
        )
    except OSError as error:
        fix = "Install OpenSSH 8.2 or later (the package openssh-client)."
        raise ScpError(
            f"Cannot run ssh-keygen: {error.strerror}.", fix=fix, code=Code.NO_SSH_KEYGEN
        ) from None
    passed = done.returncode == 0
    said = done.stdout if passed else done.stderr or b"see above."
    return passed, said.decode(errors="replace").strip()
