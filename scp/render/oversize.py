"""The fix for a pack that its rules take past the budget, with the rules that are worth scoping."""

from __future__ import annotations

import re
import shlex

from scp.model.stored import StoredInvariant, StoredState
from scp.text.display import clip, one_line

_MOST_SUGGESTED = 3
_PATH = re.compile(r"(?<![\w/:.-])(?:[\w.-]+/)+(?:[\w*-]+\.\w+|\*+|(?![\w.]))")


def advise_on_size(state: StoredState) -> str:
    unscoped = [invariant for invariant in state["invariants"] if "paths" not in invariant]
    if not unscoped:
        return "Shorten them, move detail to an artifact, or raise the policy's budget."
    globs = {invariant["id"]: _guess_glob(invariant) for invariant in unscoped}
    unscoped.sort(key=lambda invariant: (not globs[invariant["id"]], -len(invariant["text"])))
    names = [invariant["id"] for invariant in unscoped[:_MOST_SUGGESTED]]
    listed = ", ".join(f"{name} ({globs[name]})" if globs[name] else name for name in names)
    glob = shlex.quote(globs[names[0]] or "GLOB")
    upgrade = "After `scp upgrade`, scope" if state.get("format") == 1 else "Scope"
    return (
        f"{upgrade} the rules that govern only some files, so that each arrives with its files. Start with "
        f"{listed}: `scp invariant change {names[0]} --path {glob} --reason WHY`. Or raise the policy's budget."
    )


def _guess_glob(invariant: StoredInvariant) -> str:
    """The files that its checks or its words name. It is empty if they name none."""
    globs = [glob for check in invariant.get("checks", []) for glob in check.get("in", [])]
    globs += _PATH.findall(invariant["text"][:1000])
    return clip(one_line(globs[0]), 200) if globs else ""
