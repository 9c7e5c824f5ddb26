"""A state on its own, and the state file against the journal."""

from collections.abc import Iterator, Mapping
from typing import cast, get_origin

from pydantic import ValidationError

from scp.audit.ledger import Ledger
from scp.codes import Code
from scp.config.load import Config
from scp.file_names import STATE_FILE
from scp.gate.diff import diff
from scp.gate.intake import check_storable
from scp.gate.judge import judge
from scp.gate.normalise import normalise
from scp.gate.review import Facts, Review
from scp.gate.rules import content, references
from scp.limits import ADOPTION_BYTES
from scp.model import sections as s
from scp.model.canonical import JsonObject, canonical, same, state_hash
from scp.model.change import Change
from scp.model.draft import Draft
from scp.model.finding import Finding, schema_findings
from scp.model.ids import IdPool
from scp.model.state import ITEM_MODELS, State
from scp.model.stored import Item, StoredInvariant, StoredState
from scp.render.lines import item_line
from scp.store.history import is_state_of
from scp.store.protocol import Head
from scp.store.state_file import parse_state, state_bytes

MOST_LISTED = 50
_WHOLE_STATE_RULES = (
    references.ids_name_one_thing,
    references.references_point_somewhere,
    references.dependencies_do_not_loop,
    content.extensions_meet_their_schema,
)
_RECONCILE = "Run `scp reconcile` to put the edit through the gate, or `scp reconcile --discard` to drop it."


def shape_findings(document: Mapping[str, object]) -> list[Finding]:
    """What keeps a document from being a state in its stored form, which every other check relies on."""
    try:
        State.model_validate(document)
    except ValidationError as error:
        return schema_findings(error, State)
    path = _first_short_form(cast(StoredState, document))
    if path is None:
        return []
    message = f"The recorded state is not in its stored form, at {path}."
    return [Finding(code=Code.SCHEMA, message=message, fix="Restore the journal from git.")]


def new_shape_findings(state: StoredState, start: Head | None) -> list[Finding]:
    """The same, but the items that the checked version `start` has are not validated again."""
    if start:
        rest = state
        for section in s.list_sections(state):
            known = set(map(id, s.items(start.state, section)))
            rest = s.with_items(
                rest, section, [item for item in s.items(state, section) if id(item) not in known]
            )
        if not shape_findings(rest):
            return []
    return shape_findings(state)


def _first_short_form(state: StoredState) -> str | None:
    """The models read omissions, nulls and a list's lone item. The engine never stores them."""
    empty = s.empty_state()
    for key in (*s.ENGINE_KEYS, *empty):
        if key not in state:
            return f"/{key}"
    for section in s.LISTS:
        if _has_list(empty, section) and not _has_list(state, section):
            return section
        if not s.holds_text(section) and not _are_in_stored_form(s.items(state, section), section):
            return section
    if any("status" not in decision for decision in state["decisions"]):
        return s.DECISIONS
    return None


def _has_list(state: StoredState, section: str) -> bool:
    value: object = state
    for name in s.segments(section):
        if not isinstance(value, dict) or name not in value:
            return False
        value = value[name]
    return True


def _are_in_stored_form(items: list[Item], section: str) -> bool:
    fields = ITEM_MODELS[section].model_fields
    list_fields = {name for name, field in fields.items() if get_origin(field.annotation) is list}
    for item in items:
        if isinstance(item, str):
            return False
        for name, value in item.items():
            if value is None or (name in list_fields and not isinstance(value, list)):
                return False
    return True


def reference_findings(state: StoredState, config: Config, start: Head | None) -> list[Finding]:
    """Judge the state as if one proposal had made it: from the checked version `start`, or from nothing."""
    # The schema for extensions may be new, so they are always judged whole.
    before: StoredState = {**start.state, "extensions": {}} if start else s.empty_state()
    draft = Draft(changes=diff(before, state))
    return judge(Review(before, state, draft, config, Facts()), _WHOLE_STATE_RULES)


def state_file_findings(data: bytes | None, ledger: Ledger, head: Head) -> Iterator[Finding]:
    """Say how the state file differs from the journal's state, and list its protected changes."""
    if data is None:
        yield _mismatch(f"{STATE_FILE} is missing.", "Run `scp render` to write it from the journal.")
        return
    if data == state_bytes(head.state):
        return
    document = parse_state(data)
    if is_state_of(document, head.entry):
        return
    claimed = ledger.get(str(document.get("head")))
    if claimed is None:
        fix = "Restore the journal from git, or run `scp reconcile --discard` to go back to the journal's state."
        yield _mismatch(f"{STATE_FILE} comes from a version that the journal does not have.", fix)
    elif claimed.state_hash == state_hash(document):
        message = f"{STATE_FILE} is at v{claimed.version}, and the journal is at v{head.version}."
        yield _mismatch(message, "Run `scp render`, and commit both files together.")
        return
    else:
        message = f"{STATE_FILE} is not what the journal records for v{claimed.version}."
        yield Finding(code=Code.HAND_EDIT, message=message, fix=_RECONCILE, file=STATE_FILE)
    edited, malformed = read_as_state(document, head.state)
    yield from malformed[:MOST_LISTED]
    changes = diff(head.state, edited)
    protected = [change for change in changes if change.is_protected]
    for change in protected[:MOST_LISTED]:
        yield silent_change(change, f"in {STATE_FILE}, and the journal does not say so", _RECONCILE)


def read_as_state(document: JsonObject, near: StoredState) -> tuple[StoredState, list[Finding]]:
    """Read a document that a person wrote. `near` lends its IDs and whatever cannot be read."""
    problems = check_storable(document, STATE_FILE, ADOPTION_BYTES)
    if problems:
        return near, problems
    return normalise(document, near, IdPool(near, {}), adopting=same(near, s.empty_state()))


def silent_change(change: Change, where: str, fix: str) -> Finding:
    """The finding for a protected change that did not pass the gate."""
    codes = {
        s.INVARIANTS: Code.SILENT_INVARIANT_CHANGE,
        s.DECISIONS: Code.SILENT_DECISION_CHANGE,
        s.LESSONS: Code.APPROVAL_REQUIRED,
    }
    if change.section == s.OBJECTIVE:
        name = "The objective"
    else:
        name = change.id or f"An item of {change.section}"
    return Finding(
        code=codes.get(change.section, Code.SILENT_CONSTRAINT_CHANGE),
        path=change.path,
        message=f"{name} is {change.kind} {where}.",
        before=_line_with_checks(change.section, change.before),
        after=_line_with_checks(change.section, change.after),
        fix=fix,
    )


def _line_with_checks(section: str, item: Item | None) -> str | None:
    if not item:
        return None
    line = item_line(section, item)
    if section == s.INVARIANTS:
        invariant = cast(StoredInvariant, item)
        if "checks" in invariant:
            line += f" (checks: {canonical(invariant['checks'])})"
    return line


def _mismatch(message: str, fix: str) -> Finding:
    return Finding(code=Code.STATE_MISMATCH, message=message, fix=fix, file=STATE_FILE)
