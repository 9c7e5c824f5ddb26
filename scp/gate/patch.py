"""RFC 6902 on jsonpatch, with IDs as path segments, limits, and no change to the input.

Beyond the RFC:
- An ID names the item of a list that has it. Adding at an ID that the list lacks appends.
- A value that replaces an item, or is added at an ID, is that item unless it names another.
- An item that was added as a string, or an action that was moved by its ID, has all its fields for a later edit.
- An edit follows an action that the patch has moved, and `replace` may set a field that the item lacks.
- A list that a state stores only while it has items is empty when it is missing.
- An operation that fails is reported and skipped, so that all failures are known.
- An operation that passes a limit fails the whole patch.

The document is any JSON value, and is not validated here.
"""

import copy
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import jsonpatch
from jsonpointer import JsonPointerException

from scp.codes import Code
from scp.limits import GROWTH_BYTES, NESTING, OPERATIONS
from scp.model import sections as s
from scp.model.canonical import JsonObject, byte_size, nested_deeper
from scp.model.finding import Finding
from scp.model.ids import ID
from scp.model.keys import advise_on_path, keys_at
from scp.model.proposal import Operation
from scp.model.state import ITEM_MODELS
from scp.reply.item_text import fields_from_text
from scp.text.display import clip

_INDEX = "0|[1-9][0-9]{0,8}"
_HOW_TO_POINT = "Name an item by its ID, as in /next_actions/A9/text, and append with /-, as in /risks/-."


def _find_list_fields() -> set[str]:
    """The fields of items that hold a list which a patch may start, such as `evidence`."""
    names = set()
    for model in set(ITEM_MODELS.values()):
        names |= {name for name, field in model.model_fields.items() if field.default == []}
    return names - {"supersedes", "verified"}


_LIST_FIELDS = _find_list_fields()
_OPTIONAL_LISTS = {s.segments(path)[0] for path in s.LISTS} - set(s.empty_state())


class _FailedError(Exception):
    """One operation cannot be applied."""


class _TooLargeError(_FailedError):
    """The operation would pass a limit."""


class _Place(NamedTuple):
    """Where a pointer leads."""

    pointer: str
    """With an index in the place of each ID."""
    container: Any
    value: Any
    """None if nothing is there yet."""


def apply_patch(document: object, operations: Sequence[Operation]) -> tuple[object, list[Finding]]:
    """The patched document, and a finding for each operation that failed."""
    if len(operations) > OPERATIONS:
        return document, [_too_large(f"The proposal has more than {OPERATIONS:,} operations.")]
    patcher = _Patcher(document)
    findings: list[Finding] = []
    for number, operation in enumerate(operations, 1):
        try:
            patcher.apply(operation)
        except _FailedError as failure:
            message = f"Operation {number} ({operation.op}) cannot be applied: {failure}."
            if isinstance(failure, _TooLargeError):
                return document, [*findings, _too_large(message)]
            fix = advise_on_path(operation.path) or advise_on_path(operation.from_ or "") or _HOW_TO_POINT
            path = clip(operation.path, 200)
            findings.append(Finding(code=Code.PATCH_FAILED, path=path, message=message, fix=fix))
    return patcher.document, findings


def _too_large(message: str) -> Finding:
    return Finding(code=Code.TOO_LARGE, message=message, fix="Send smaller proposals, one after another.")


class _Patcher:
    """Copies only the containers on an operation's path. Untouched items keep their identity."""

    def __init__(self, document: object) -> None:
        self.document = document
        self._original = document
        self._is_state = isinstance(document, dict) and "next_actions" in document
        self._copies: dict[int, object] = {}
        self._growth = 0

    def apply(self, operation: Operation) -> None:
        if operation.op in ("move", "copy"):
            self._move_or_copy(operation)
            return
        if self._is_state:
            operation = self._aim_at_field(operation)
        target = self._locate(operation.path, must_exist=operation.op != "add")
        value = copy.deepcopy(operation.value)
        if operation.op in ("add", "replace"):
            self._check_depth(value, target)
            self._count_growth(value)
            if self._is_state and isinstance(target.container, list):
                replaced = target.value if operation.op == "replace" else None
                value = _keep_id(value, operation.path, replaced)
        self._run({"op": operation.op, "path": target.pointer, "value": value})

    def _aim_at_field(self, operation: Operation) -> Operation:
        """An operation on one field of an item that is named by its ID, as its author means it."""
        item_path, _, field = operation.path.rpartition("/")
        section, _, name = item_path.rpartition("/")
        if section not in s.ID_PREFIX or not ID.fullmatch(name):
            return operation
        has_left = _find_item(self._original, section, name) and not _find_item(self.document, section, name)
        if has_left and section in s.ACTIONS:
            section, _ = _find_action(self.document, name) or (section, None)
        op = operation.op
        if op == "replace" and field in keys_at(ITEM_MODELS[section], []):
            op = "add"
        return operation.model_copy(update={"op": op, "path": f"{section}/{name}/{field}"})

    def _move_or_copy(self, operation: Operation) -> None:
        source = self._locate(operation.from_ or "", must_exist=True)
        target = self._locate(operation.path, must_exist=False)
        self._check_depth(source.value, target)
        step = {"op": operation.op, "from": source.pointer, "path": target.pointer}
        if operation.op == "copy":
            self._count_growth(source.value)
            self._run(step)
            return
        # A move that fails halfway has already lost its source.
        contents = copy.copy(source.container)
        try:
            self._run(step)
        except _FailedError:
            _refill(source.container, contents)
            raise

    def _run(self, step: JsonObject) -> None:
        try:
            self.document = jsonpatch.JsonPatch([step]).apply(self.document, in_place=True)
        except jsonpatch.JsonPatchTestFailed:
            raise _FailedError("the value there is different") from None
        except (jsonpatch.JsonPatchException, JsonPointerException, TypeError, KeyError):
            raise _FailedError("there is no such place") from None

    def _check_depth(self, value: object, target: _Place) -> None:
        if nested_deeper(value, NESTING - target.pointer.count("/")):
            raise _TooLargeError(f"the state would be nested more than {NESTING} deep")

    def _count_growth(self, value: object) -> None:
        self._growth += byte_size(value)
        if self._growth > GROWTH_BYTES:
            raise _TooLargeError("the state would grow by more than 2 MB")

    def _locate(self, pointer: str, *, must_exist: bool) -> _Place:
        """Follow a pointer, and make each container on the way safe to change."""
        if pointer[:1] not in ("", "/") or re.search("~(?![01])", pointer):
            raise _FailedError(f'"{clip(pointer, 60)}" is not a JSON pointer, which starts with /')
        parts = s.segments(pointer)
        self.document = self._copy_once(self.document)
        container: Any = None
        node = self.document
        for depth, part in enumerate(parts):
            container = node
            is_last = depth == len(parts) - 1
            if self._is_state and isinstance(container, dict) and _is_implied_list(parts, depth):
                container.setdefault(part, [])
            key = _find_key(container, part)
            if key is not None:
                if not is_last:
                    whole = self._with_all_fields(parts[:depth], container[key])
                    container[key] = self._copy_once(whole)
                node = container[key]
                parts[depth] = str(key)
            elif must_exist or not is_last:
                raise _FailedError(self._explain_absence(parts[: depth + 1]))
            else:
                node = None
                if isinstance(container, list) and ID.fullmatch(part):
                    parts[depth] = "-"
        return _Place("".join(f"/{s.escape(part)}" for part in parts), container, node)

    def _with_all_fields(self, parents: list[str], item: object) -> object:
        """An item as an object, with what the recorded one has and the patch did not write out."""
        section = "/" + "/".join(parents)
        if not self._is_state or section not in s.ID_PREFIX:
            return item
        fields = fields_from_text(section, item) if isinstance(item, str) else item
        if not isinstance(fields, dict) or not isinstance(fields.get("id"), str):
            return fields
        found = _find_action(self._original, fields["id"]) if section in s.ACTIONS else None
        origin, recorded = found or (section, _find_item(self._original, section, fields["id"]))
        is_partial = origin != section or isinstance(item, str) or not s.text_of(fields)
        if is_partial and isinstance(recorded, dict):
            return {**recorded, **fields}
        return fields

    def _copy_once(self, node: object) -> object:
        if isinstance(node, dict | list) and id(node) not in self._copies:
            node = copy.copy(node)
            # Holding the copy keeps its id from being used again.
            self._copies[id(node)] = node
        return node

    def _explain_absence(self, parts: list[str]) -> str:
        """An action is often looked for in the wrong list, so this names the right one."""
        problem = f"{clip('/' + '/'.join(parts), 120)} does not exist"
        name = parts[-1]
        found = _find_action(self.document, name) if self._is_state and ID.fullmatch(name) else None
        if found:
            return f"{problem}; {name} is in {found[0]}"
        return problem


def _find_action(document: object, name: str) -> tuple[str, object] | None:
    """The action that has this ID, with its list."""
    for section in s.ACTIONS:
        action = _find_item(document, section, name)
        if action:
            return section, action
    return None


def _find_item(document: object, section: str, name: str) -> object:
    items = document
    for part in s.segments(section):
        items = items.get(part) if isinstance(items, dict) else None
    if not isinstance(items, list):
        return None
    return next((item for item in items if _read_id(item) == name), None)


def _refill(container: object, contents: Any) -> None:
    if isinstance(container, list):
        container[:] = contents
    elif isinstance(container, dict):
        container.clear()
        container.update(contents)


def _is_implied_list(parts: list[str], depth: int) -> bool:
    """Whether a state has a list at this depth of the pointer even when it stores none."""
    if parts[0] == "extensions":
        return False
    if parts[0] == "interfaces":
        return depth == 1
    if depth == 0 and parts[0] in _OPTIONAL_LISTS:
        return True
    return parts[depth] in _LIST_FIELDS


def _find_key(container: object, part: str) -> str | int | None:
    """The key or index that a segment names, if the container has it."""
    if isinstance(container, dict):
        return part if part in container else None
    if not isinstance(container, list):
        return None
    if ID.fullmatch(part):
        for place, item in enumerate(container):
            if _read_id(item) == part:
                return place
    elif re.fullmatch(_INDEX, part) and int(part) < len(container):
        return int(part)
    return None


def _read_id(item: object) -> object:
    """What an item gives as its ID: its `id`, or the start of a string such as "A3: Add renewals"."""
    if isinstance(item, dict):
        return item.get("id")
    if isinstance(item, str):
        name = item.partition(":")[0]
        if ID.fullmatch(name):
            return name
    return None


def _keep_id(value: object, path: str, replaced: object) -> object:
    """Give a value that has no ID the one that its path names, or that of the item that it replaces."""
    section, _, last = path.rpartition("/")
    name = last if ID.fullmatch(last) else _read_id(replaced)
    if section not in s.ID_PREFIX or name is None or _read_id(value) is not None:
        return value
    if isinstance(value, str):
        return f"{name}: {value}"
    if isinstance(value, dict):
        return {**value, "id": name}
    return value
