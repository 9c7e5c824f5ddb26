"""The few settings that a session's start reads, and a local note of them.

Validating the configuration takes pydantic, whose import takes longer than all of a start. So the values are noted
once they are valid, and used until a file changes. No write and no check goes by the note.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scp.disk import local_folder, modified_at, read_file, replace_file
from scp.errors import ScpError
from scp.file_names import SETTINGS_FILE
from scp.model.canonical import JsonObject, digest
from scp.text.encoding import decode
from scp.version import VERSION

if TYPE_CHECKING:
    from scp.config.load import Config

NOTE = "basics.json"


class Basics(NamedTuple):
    inherit: list[str]
    branches: str
    budget: int
    stale_commits: int
    semantic: bool
    search_budget: int
    handoffs_root: str
    pack: str
    changelog: str
    decisions: str
    secret_patterns: dict[str, str]
    allowed_secrets: list[str]
    for_hooks: JsonObject
    """The tables of `scp.toml` that the hooks read from the index."""


def basics_of(config: "Config") -> Basics:
    settings, policy = config.settings, config.policy
    return Basics(
        inherit=config.inherit,
        branches=settings.branches,
        budget=policy.budget,
        stale_commits=settings.audit.stale_commits,
        semantic=settings.search.semantic,
        search_budget=settings.search.budget,
        handoffs_root=settings.handoffs.root,
        pack=settings.paths.pack,
        changelog=settings.paths.changelog,
        decisions=settings.paths.decisions,
        secret_patterns=policy.secret_patterns,
        allowed_secrets=policy.allowed_secrets,
        for_hooks=settings.model_dump(mode="json", include={"hooks", "audit", "paths"}),
    )


def recall_basics(root: Path, local: Path, load: Callable[[], "Config"]) -> Basics:
    """From the note if it is current. Otherwise from `load`, and they are noted for the next time."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError, ScpError):
        note = json.loads((local / NOTE).read_bytes())
        basics = Basics(**note["basics"])
        if note["seal"] == _seal(basics, _read_texts(root, {SETTINGS_FILE, *note["files"]})):
            return basics
    config = load()
    basics = basics_of(config)
    note = {"basics": basics._asdict(), "files": list(config.files), "seal": _seal(basics, config.files)}
    with suppress(OSError):
        replace_file(local_folder(local) / NOTE, json.dumps(note).encode())
    return basics


def _read_texts(root: Path, names: Iterable[str]) -> dict[str, str]:
    files = {name: read_file(root, name) for name in names}
    return {name: decode(data, name) for name, data in files.items() if data is not None}


def _seal(basics: Basics, files: dict[str, str]) -> str:
    """It covers this installation too: another may have other defaults, and a note that git brought is no note."""
    return digest([basics, files, VERSION, modified_at(Path(__file__).parent)])
