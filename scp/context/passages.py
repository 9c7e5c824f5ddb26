"""What gets indexed: each item of the state, a decision's whole record, and an artifact's sections."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scp.config.basics import Basics
from scp.context.cache import ARTIFACT, DECISION, HANDOFF, LISTED, SEARCHED, SPOKEN, Passage
from scp.disk import inside
from scp.errors import ScpError
from scp.limits import MB
from scp.model import sections as s
from scp.model.gist import gist_of
from scp.model.stored import StoredArtifact, StoredCheck, StoredRecord
from scp.render.merit import is_bookkeeping
from scp.repo.handoff_files import read_handoff
from scp.text.display import clip
from scp.text.encoding import decode

ARTIFACT_BYTES = 2 * MB
_SECTION_CHARACTERS = 1500
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_BULLET = re.compile(r"^[ \t]*[-*+] ", re.MULTILINE)
_OUR_BLOCK = re.compile(r"^<!-- scp:begin -->[ \t]*\n.*?^<!-- scp:end -->", re.MULTILINE | re.DOTALL)
_ACTION_STATUS = {s.DONE: "done", s.DOING: "doing", s.BLOCKED: "blocked", s.NEXT: "next"}


class Document(NamedTuple):
    """A passage with all that it is found by."""

    passage: Passage
    body: str = ""
    topics: Sequence[str] = ()
    paths: Sequence[str] = ()
    checks: Sequence[StoredCheck] = ()


def decision_document(decision: s.Fields, record: StoredRecord) -> Document:
    gist = gist_of(record)
    fields = [
        gist.choice,
        record.get("reasoning"),
        record.get("context"),
        *record.get("alternatives", []),
        record.get("consequences"),
        record.get("reversal_conditions"),
    ]
    passage = Passage(
        decision["id"],
        DECISION,
        decision["status"],
        decision["summary"],
        source=decision.get("source"),
        date=record.get("date"),
        gist=gist.choice,
        reason=gist.reason,
        superseded_by=decision.get("superseded_by"),
        role=LISTED if is_bookkeeping(decision["summary"]) else SPOKEN,
    )
    body = record.get("body") or "\n".join(filter(None, fields))
    return Document(passage, body, decision.get("topics", []), decision.get("paths", []))


def item_document(section: str, item: str | s.Fields, reason: str = "") -> Document:
    """Any item but a decision. An invariant's `reason` is its decision's."""
    fields: s.Fields = {} if isinstance(item, str) else item
    kind = _kind_of(section)
    gist = ""
    if "done_when" in fields:
        gist = f"Done when: {fields['done_when']}"
    gist = fields.get("notes", gist)
    passage = Passage(
        s.key_of(item),
        kind,
        _ACTION_STATUS.get(section) or fields.get("kind", kind),
        s.text_of(item),
        gist=gist,
        reason=fields.get("reason", reason),
        role=_role_of(section, fields),
    )
    body = "\n".join(fields.get(key, "") for key in ("done_when", "notes", "reason"))
    topics = [*fields.get("topics", []), *fields.get("files", [])]
    return Document(passage, body, topics, fields.get("paths", []), fields.get("checks", []))


def _kind_of(section: str) -> str:
    if section in s.ACTIONS:
        return "action"
    row = s.BY_PATH.get(section)
    if row and row.noun:
        return row.noun.lower().split()[-1]
    return s.segments(section)[0].removesuffix("s")


def _role_of(section: str, fields: s.Fields) -> str:
    """What every pack holds is not said again, and neither is finished work."""
    if section == s.INVARIANTS:
        has_globs = any("in" in check for check in fields.get("checks", []))
        return SPOKEN if has_globs or fields.get("paths") else SEARCHED
    if section == s.OBJECTIVE:
        return SEARCHED
    return LISTED if section in (*s.BINDING, s.DONE) else SPOKEN


def handoff_documents(root: Path, name: str, basics: Basics) -> Iterator[Document]:
    """One for each note of an absorbed handoff. One that changed no item left its notes nowhere else."""
    from scp.gate.rules.secrets import without_credentials

    handoff = read_handoff(root, name)
    if handoff is None:
        return
    gist = f"From {handoff.sender} to {handoff.addressee}."
    for note in handoff.notes:
        title = without_credentials(note, basics)
        yield Document(Passage(handoff.id, HANDOFF, HANDOFF, title, source=name, gist=gist, role=SEARCHED))


def artifact_documents(root: Path, artifact: StoredArtifact, basics: Basics) -> Iterator[Document]:
    """One for each section that has text. A file that cannot be read, or is too large, has none."""
    # An artifact has not been through the gate, and what is found goes to a model's provider.
    from scp.gate.rules.secrets import without_credentials

    name = artifact["path"]
    try:
        path = inside(root, name)
        if not path.is_file() or path.stat().st_size > ARTIFACT_BYTES:
            return
        text = decode(path.read_bytes(), name)
    except (ScpError, OSError, ValueError):
        return
    lines = _OUR_BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text).split("\n")
    for title, start, end in _split_sections(name, lines):
        body = without_credentials("\n".join(lines[start:end]).strip(), basics)
        if body:
            title = without_credentials(title, basics)
            gist = clip(" ".join(_BULLET.sub("• ", body).split()), 400)
            passage = Passage(f"{name}:{max(start, 1)}", ARTIFACT, ARTIFACT, title, source=name, gist=gist)
            yield Document(passage, body, [name, *artifact.get("topics", [])])


def _split_sections(name: str, lines: list[str]) -> Iterator[tuple[str, int, int]]:
    """Each section's title and range. It ends at a Markdown heading or, in any kind of file, when it grows long."""
    is_prose = name.lower().endswith((".md", ".markdown", ".mdx", ".txt"))
    title = name
    start = size = 0
    fenced = False
    for number, line in enumerate(lines):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        heading = _HEADING.match(line) if is_prose and not fenced else None
        # A blank line is the better place for a cut, so it is waited for.
        longest = 2 * _SECTION_CHARACTERS if line.strip() else _SECTION_CHARACTERS
        if heading or size > longest:
            yield title, start, number
            start = number
            size = 0
        if heading:
            title = heading[1].strip("# ")
            start = number + 1
        size += len(line)
    yield title, start, len(lines)
