"""The invariants, decisions and lessons that govern the files which a branch changes.

It goes by what is declared or cited, and never by a likeness of words. It needs no index, so the check writes none.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from scp.audit.landing import Landing
from scp.audit.overview import ShownGoverning, full_text
from scp.engine.references import references_of_entry
from scp.errors import ScpError
from scp.limits import MB
from scp.model import sections as s
from scp.model.inherited import Inherited
from scp.model.references import REFERENCE, references_in
from scp.model.stored import StoredState
from scp.text.display import one_line
from scp.text.globs import select

_MOST_FILES = 3


def find_governing(landing: Landing, files: list[str], inherited: Inherited) -> list[ShownGoverning]:
    """Those that are tied to some of the files come first, then the invariants that hold everywhere."""
    cited = _find_citations(landing, files)
    tied = []
    everywhere = []
    for section, item in _in_force(inherited.add_to(landing.head.state)):
        globs = [
            *item.get("paths", []),
            *(glob for check in item.get("checks", []) for glob in check.get("in", [])),
        ]
        governed = sorted({name for glob in globs for name in select(glob, files)})
        if governed:
            tied.append(_show(section, item, f"governs {_name_files(governed)}"))
        elif item["id"] in cited:
            tied.append(_show(section, item, f"cited in {_name_files(cited[item['id']])}"))
        elif section == s.INVARIANTS and not globs:
            everywhere.append(_show(section, item, "holds everywhere"))
    return [*tied, *everywhere]


def _in_force(state: StoredState) -> Iterator[tuple[str, s.Fields]]:
    for invariant in state["invariants"]:
        yield s.INVARIANTS, invariant
    for decision in state["decisions"]:
        if decision["status"] == "accepted":
            yield s.DECISIONS, decision
    for lesson in state.get("lessons", []):
        yield s.LESSONS, lesson


def _find_citations(landing: Landing, files: list[str]) -> dict[str, list[str]]:
    """By a decision's ID, the files that hold its permanent reference."""
    by_ending: dict[str, dict[str, None]] = {}
    written = set()
    for name in files:
        with suppress(ScpError):
            data = landing.tree.read(name) if (landing.tree.size(name) or 0) <= MB else None
            for decision, ending in REFERENCE.findall((data or b"").decode(errors="replace")):
                by_ending.setdefault(ending.lower(), {})[name] = None
                written.add(decision.upper())
    # Most references still have the ID that they were written with, and then few entries need be read.
    endings = _find_endings(landing, [f'"{name}"' for name in written])
    if by_ending.keys() - endings.values():
        endings = _find_endings(landing, [None])
    return {name: list(by_ending[ending]) for name, ending in endings.items() if ending in by_ending}


def _find_endings(landing: Landing, mentions: Iterable[str | None]) -> dict[str, str]:
    """By a decision's ID, its reference's ending: for the arrivals, and the entries that mention one of these."""
    references: dict[str, str] = {}
    tip = landing.subject.chain[-1].hash
    for mention in mentions:
        for entry in landing.subject.ledger.walk(tip, mentioning=mention):
            with suppress(ScpError):
                references |= references_of_entry(entry)
    for arrival in landing.arrivals:
        if arrival.lands and arrival.verdict:
            references |= references_in(arrival.proposal.id, arrival.verdict.draft.changes)
    return {name: reference.partition("@")[2] for name, reference in references.items()}


def _show(section: str, item: s.Fields, why: str) -> ShownGoverning:
    text = full_text(section, item).removeprefix(f"{item['id']}: ")
    return {"id": item["id"], "text": one_line(text), "why": one_line(why)}


def _name_files(names: list[str]) -> str:
    more = len(names) - _MOST_FILES
    return ", ".join(names[:_MOST_FILES]) + (f" and {more:,} more" if more > 0 else "")
