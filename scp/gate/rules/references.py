"""An ID names one thing forever, and what points at an ID finds it."""

from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any, cast

from scp.codes import Code
from scp.gate.review import Review
from scp.model import sections as s
from scp.model.canonical import strings
from scp.model.finding import Finding
from scp.model.ids import MENTION, is_retired
from scp.model.stored import NumberedItem, StoredAction, StoredInvariant

_REFERENCES = ("decision", "supersedes", "superseded_by", "depends_on")
_PROSE = ("text", "done_when", "notes", "reason", "summary", "rationale")


def ids_name_one_thing(review: Review) -> Iterator[Finding]:
    arrived = [
        change for change in review.under(*s.ID_PREFIX) if change.id and change.kind in ("added", "moved")
    ]
    uses: Counter[str] = Counter()
    for letter in {change.key[0] for change in arrived}:
        uses.update(s.list_ids(review.after, letter))
    for change in arrived:
        if uses[change.key] > 1:
            problem = f"{change.key} is in the state twice."
        elif change.kind == "added" and is_retired(review.facts.retired, change.key):
            last = review.facts.former(change.key)
            if last is not None and s.text_of(last) == s.text_of(change.after):
                continue
            problem = f"{change.key} named something else before, and an ID is never used again."
        else:
            continue
        fix = "Put an action in one list only, and leave the ID out of a new item."
        yield Finding(code=Code.DUPLICATE_ID, path=change.path, message=problem, fix=fix)


def references_point_somewhere(review: Review) -> Iterator[Finding]:
    holders: list[tuple[str, NumberedItem]] = [
        (change.section, change.after) for change in review.under(*s.ID_PREFIX) if change.after
    ]
    if any(change.kind == "removed" for change in review.under(*s.ACTIONS)):
        holders += s.items_with_ids(review.after, "A")
    for section, item in holders:
        if section == s.INVARIANTS and review.draft.requests:
            # The rules for requests say more exactly what is wrong with an invariant's decision.
            continue
        for field in _REFERENCES:
            for name in strings(item.get(field)):
                if name not in review.by_id(name[0]):
                    yield Finding(
                        code=Code.UNKNOWN_REFERENCE,
                        path=f"{section}/{item.get('id', '-')}/{field}",
                        message=f"{item.get('id', 'An item')} refers to {name}, which does not exist.",
                        fix=f"Correct {field}, or take {name} out of it.",
                    )


def dependencies_do_not_loop(review: Review) -> Iterator[Finding]:
    for letter, field in (("A", "depends_on"), ("D", "supersedes")):
        if not any(change.after and field in change.after for change in review.under(*s.ID_PREFIX)):
            continue
        items = review.by_id(letter).items()
        graph = {name: cast(list[str], item.get(field)) for name, item in items if field in item}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            loop = error.args[1][::-1]
            message = f"{field} loops: {' → '.join(loop[:20])}."
            yield Finding(code=Code.DEPENDENCY_CYCLE, message=message, fix="Take one of these links out.")


def named_commands_exist(review: Review) -> Iterator[Finding]:
    """Text from a model never becomes a command: it can only name one that scp.toml defines."""
    for change in review.under(s.INVARIANTS, *s.ACTIONS):
        new = _commands(change.section, change.after) - _commands(change.section, change.before)
        for name in sorted(new):
            if name not in review.config.settings.commands:
                yield Finding(
                    code=Code.UNKNOWN_REFERENCE,
                    path=change.path,
                    message=f'scp.toml defines no command "{name}".',
                    fix="Name a command from its [commands] table, or have a person add this one.",
                )


def mentions_name_something(review: Review) -> Iterator[Finding]:
    removed = {change.key for change in review.draft.changes if change.kind == "removed"}
    for name in dict.fromkeys(MENTION.findall("\n".join(_new_prose(review)))):
        is_a_quarter = name in ("Q1", "Q2", "Q3", "Q4")
        existed = name in removed or is_retired(review.facts.retired, name)
        if not (is_a_quarter or existed or name in review.by_id(name[0])):
            message = f"The proposal mentions {name}, which names nothing in the project."
            yield Finding(code=Code.UNKNOWN_MENTION, message=message, fix="Check the ID.")


def _new_prose(review: Review) -> Iterator[str]:
    """What the author wrote. People wrote imported text, in which "A4" may well be a size of paper."""
    yield from review.draft.notes
    for record in review.draft.records:
        if not record.source:
            yield from strings([record.context, record.consequences, record.reversal_conditions])
    if review.facts.imported:
        return
    for change in review.under(*s.ID_PREFIX):
        earlier = change.before or {}
        for key in _PROSE:
            text = (change.after or {}).get(key)
            if text not in (None, earlier.get(key)):
                yield text


def _commands(section: str, item: Any) -> set[str]:
    """The commands that an invariant or an action names."""
    if item is None:
        return set()
    if section == s.INVARIANTS:
        invariant: StoredInvariant = item
        return {check["run"] for check in invariant.get("checks", []) if check.get("run")}
    action: StoredAction = item
    return {action["check"]} if action.get("check") else set()
