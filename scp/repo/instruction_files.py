"""Noticing that an instruction file, such as AGENTS.md, has changed since it was imported.

The import registers the file as an artifact, and one of its topics is a stamp of the words that it read. Both formats
can store that, and a session's start compares it without reading the journal or parsing Markdown.
"""

from __future__ import annotations

import hashlib
import re
import shlex
import unicodedata
from collections.abc import Callable

from scp.codes import Code
from scp.errors import ScpError
from scp.model.stored import StoredArtifact, StoredState
from scp.model.warnings import Reminder
from scp.text.encoding import decode

_STAMP = re.compile(r"imported [0-9a-f]{8}")
_LAYOUT = re.compile(r"(?m)^[ \t>]*(?:[-+]|\d+[.)]) |-{3,}|[\s*_\\]")
"""What a formatter changes: wrapping, the marks of lists and emphasis, and the width of tables."""


def without_our_block(text: str) -> str:
    """What `scp install` wrote into the file is no memory of the project's. The other lines keep their numbers."""
    before, begin, rest = text.partition("<!-- scp:begin -->")
    block, end, after = rest.partition("<!-- scp:end -->")
    return before + "\n" * block.count("\n") + after if begin and end else text


def make_stamp(text: str) -> str:
    said = _LAYOUT.sub("", unicodedata.normalize("NFKC", without_our_block(text)))
    return f"imported {hashlib.sha256(said.encode(errors='replace')).hexdigest()[:8]}"


def stamp_of(artifact: StoredArtifact) -> str | None:
    return next(filter(_STAMP.fullmatch, artifact.get("topics", [])), None)


def read_instructions(read: Callable[[str], bytes | None], path: str) -> str | None:
    """The file's text, or None if it is gone or cannot be read."""
    try:
        data = read(path)
        return None if data is None else decode(data, path)
    except ScpError:
        return None


def find_changed_instructions(read: Callable[[str], bytes | None], state: StoredState) -> list[Reminder]:
    """One warning for each imported instruction file that says something else now, or is gone."""
    findings = []
    for artifact in filter(stamp_of, state["artifacts"]):
        path = artifact["path"]
        text = read_instructions(read, path)
        if text is None:
            message = f"{path} is gone or unreadable, and the rules that were imported from it still hold."
            fix = f"Retire those that should not. `scp remove {shlex.quote(path)}` then ends this warning."
        elif make_stamp(text) != stamp_of(artifact):
            message = f"{path} has changed since it was imported, so the rules from it may be out of date."
            fix = f"Run `scp import {shlex.quote(path)}`."
        else:
            continue
        findings.append(Reminder(Code.INSTRUCTIONS_CHANGED, message, fix, path))
    return findings
