"""From a state as a patch or a person left it to the stored form.

1. Unknown keys are refused, and so is a change to a key that the engine sets.
2. In each list that differs from the base, an item is matched with the recorded one that it stands for: by
   its ID, or else by its text if that one is not listed too. A partial item takes the rest of its fields from that one.
3. An action that arrives in a list leaves the one that it was in (`moves.py`).
4. Each new or changed item gets an ID if it needs one, and is validated. No other item is. One whose text is
   edited loses its quote.
5. An item that is given twice counts once.

Whatever is malformed is reported, and stays as it is in the base.
"""

from collections.abc import Mapping
from typing import TypeGuard

from pydantic import ValidationError

from scp.codes import Code
from scp.gate.moves import Arrival, ChangedLists, move_actions
from scp.model import sections as s
from scp.model.canonical import JsonObject, same
from scp.model.finding import Finding, schema_findings
from scp.model.ids import IdPool
from scp.model.keys import advise_on_path
from scp.model.state import ITEM_MODELS
from scp.model.stored import StoredState
from scp.reply.item_text import fields_from_text, notes_as_text
from scp.text.display import clip

_KNOWN_KEYS = frozenset([*s.ENGINE_KEYS, *s.empty_state(), *(s.segments(path)[0] for path in s.LISTS)])
_STATUS_LISTS = (s.DONE, s.DOING, s.BLOCKED)
_MOST_UNKNOWN_KEYS = 20


def normalise(
    document: object,
    base: StoredState,
    ids: IdPool,
    *,
    requested_ids: Mapping[str, str] = {},
    last_lists: Mapping[str, str] = {},
    adopting: bool = False,
) -> tuple[StoredState, list[Finding]]:
    """The stored form of `document`, which was made from `base`.

    `requested_ids` gives the invariant that each text of a request is for, and `last_lists` the list that a
    patch put an action in last. When `adopting` a first state, status items keep having no ID: one that we
    made up could clash with an ID that its people already use.
    """
    normaliser = _Normaliser(base, ids, requested_ids, adopting)
    state = normaliser.run(document, last_lists)
    return state, normaliser.findings


class _Normaliser:
    """An item that is as recorded stays the very object of the base. Any other is an arrival."""

    def __init__(
        self, base: StoredState, ids: IdPool, requested_ids: Mapping[str, str], adopting: bool
    ) -> None:
        self.findings: list[Finding] = []
        self._base = base
        self._ids = ids
        self._requested_ids = requested_ids
        self._adopting = adopting
        self._arrivals: list[Arrival] = []
        self._listed: set[str] = set()
        """The IDs that the list in hand has for certain."""
        self._recorded: dict[str, dict[str, tuple[str, s.Fields]]] = {}

    def run(self, document: object, last_lists: Mapping[str, str]) -> StoredState:
        if not isinstance(document, dict):
            self.findings.append(Finding(code=Code.SCHEMA, message="The state must be an object."))
            return self._base
        self._refuse_unknown_keys(document)
        if not self._adopting:
            self._refuse_changed_engine_keys(document)
        state = self._base.copy()
        state["objective"] = self._read_objective(document.get("objective"))
        state["extensions"] = self._read_extensions(document.get("extensions"))
        lists = self._read_changed_lists(document)

        actions = [(section, item) for section, item in self._arrivals if section in s.ACTIONS]
        self.findings += move_actions(self._base, lists, actions, last_lists)

        for _, item in self._arrivals:
            self._ids.reserve(item.get("id"))
        arrivals = {id(item): item for _, item in self._arrivals}
        for section, items in lists.items():
            stored = self._store_items(section, items, arrivals)
            state = s.with_items(state, section, self._drop_repeats(section, stored))
        return state

    # Step 1: the keys

    def _refuse_unknown_keys(self, document: JsonObject) -> None:
        unknown = [f"/{key}" for key in document if key not in _KNOWN_KEYS]
        for group in s.GROUPS:
            lists = document.get(group.removeprefix("/"))
            if isinstance(lists, dict):
                paths = [f"{group}/{key}" for key in lists]
                unknown += [path for path in paths if path not in s.BY_PATH]
        for path in unknown[:_MOST_UNKNOWN_KEYS]:
            fix = f"{advise_on_path(path) or ''} Your own data goes in {s.EXTENSIONS}.".lstrip()
            self._refuse(clip(path, 100), "is not a known key", fix)

    def _refuse_changed_engine_keys(self, document: JsonObject) -> None:
        for key in s.ENGINE_KEYS:
            if key in document and not same(document[key], self._base.get(key)):
                self._refuse(f"/{key}", "is set by the engine", "Leave it as it is.")

    # Step 2: the values. One that is null or missing is empty.

    def _read_objective(self, value: object) -> str:
        if value is None:
            return ""
        if not isinstance(value, str):
            self._refuse(s.OBJECTIVE, "must be text")
            return self._base["objective"]
        return value.strip()

    def _read_extensions(self, value: object) -> JsonObject:
        extensions = self._read_object(value, s.EXTENSIONS)
        if extensions is None:
            return self._base["extensions"]
        return dict(sorted(extensions.items()))

    def _read_object(self, value: object, path: str) -> JsonObject | None:
        if value is None:
            return {}
        if not isinstance(value, dict):
            self._refuse(path, "must be an object")
            return None
        return value

    def _read_changed_lists(self, document: JsonObject) -> ChangedLists:
        lists: ChangedLists = {}
        for section, values in self._find_lists(document).items():
            if values is None:
                values = []
            if values == s.items(self._base, section):
                continue
            if not isinstance(values, list):
                self._refuse(section, "must be a list", f"To add one item, use {section}/-.")
            elif s.holds_text(section):
                lists[section] = [value.strip() for value in values if self._check_text(value, section)]
            else:
                lists[section] = self._read_items(section, values)
        return lists

    def _find_lists(self, document: JsonObject) -> dict[str, object]:
        """What the document has in the place of each list. The lists of a malformed group are left out."""
        holders = {"": document}
        for group in (*s.GROUPS, s.INTERFACES):
            holder = self._read_object(document.get(group.removeprefix("/")), group)
            if holder is not None:
                holders[group] = holder
        named = [s.interface(name) for name in holders.get(s.INTERFACES, {})]
        found = {}
        for section in dict.fromkeys([*s.list_sections(self._base), *named]):
            group = section.rpartition("/")[0]
            name = s.segments(section)[-1]
            if name.strip() in ("", "-"):
                self._refuse(section, "is not a name for a list", "Append as in /interfaces/api_endpoints/-.")
            elif group in holders:
                found[section] = holders[group].get(name)
        return found

    def _read_items(self, section: str, values: list[object]) -> list[str | s.Fields]:
        recorded = s.objects(self._base, section)
        untouched = set(map(id, recorded))
        by_text: dict[str, s.Fields] = {s.text_of(item): item for item in recorded}
        self._listed = {
            value["id"] for value in values if isinstance(value, dict) and isinstance(value.get("id"), str)
        }
        items: list[str | s.Fields] = []
        for value in values:
            if isinstance(value, dict) and id(value) in untouched:
                items.append(value)
            elif isinstance(value, dict):
                written = {field: part for field, part in value.items() if part is not None}
                items.append(self._match_item(section, written, by_text, is_partial=False))
            elif self._check_text(value, section):
                items.append(self._read_text_item(section, value.strip(), by_text))
        return items

    def _read_text_item(self, section: str, text: str, by_text: dict[str, s.Fields]) -> s.Fields:
        """An item that was written as one string. The same string again is the same item."""
        if text in by_text:
            return by_text[text]
        fields = fields_from_text(section, text)
        if self._base.get("format") == 1:
            fields = notes_as_text(fields)
        item = self._match_item(section, fields, by_text, is_partial=True)
        _, recorded = self._find_recorded(section, item.get("id"))
        if item is not recorded:
            by_text[text] = item
        return item

    def _match_item(
        self, section: str, item: JsonObject, by_text: Mapping[str, s.Fields], *, is_partial: bool
    ) -> s.Fields:
        """The recorded item if this is no different, or else this one as an arrival."""
        text = s.text_of(item).strip()
        if "id" not in item:
            namesake = by_text.get(text, {})
            says_more = any(namesake.get(field) != value for field, value in item.items())
            if str(namesake.get("id")) in self._listed and says_more and section not in s.PROTECTED:
                # Two actions may have the same words.
                namesake = {}
            name = namesake.get("id")
            if not name and section == s.INVARIANTS:
                name = self._requested_ids.get(text)
            if name:
                item["id"] = name
                self._listed.add(str(name))
            is_partial = is_partial or bool(namesake)
        origin, recorded = self._find_recorded(section, item.get("id"))
        if is_partial or not text or origin != section:
            item = {**recorded, **item}
        if item == recorded and origin == section:
            return recorded
        self._arrivals.append((section, item))
        return item

    def _find_recorded(self, section: str, name: object) -> tuple[str | None, s.Fields]:
        """The item that has this ID in the base, and its section: for an action, any of the four."""
        letter = s.ID_PREFIX.get(section)
        if letter is None or not isinstance(name, str):
            return None, {}
        if letter not in self._recorded:
            found = s.items_with_ids(self._base, letter)
            self._recorded[letter] = {item["id"]: (origin, item) for origin, item in found}
        return self._recorded[letter].get(name, (None, {}))

    def _check_text(self, value: object, section: str) -> TypeGuard[str]:
        if isinstance(value, str) and value.strip():
            return True
        self._refuse(
            section, "holds an item that is not text", "Give each item as a string that is not empty."
        )
        return False

    # Step 4: IDs and validation

    def _store_items(
        self, section: str, items: list[str | s.Fields], arrivals: Mapping[int, JsonObject]
    ) -> list[str | s.Fields]:
        stored = []
        for item in items:
            if id(item) not in arrivals:
                stored.append(item)
                continue
            valid = self._store_arrival(section, arrivals[id(item)])
            if valid is not None:
                stored.append(valid)
        return stored

    def _store_arrival(self, section: str, item: JsonObject) -> s.Fields | None:
        """Its stored form. If it is malformed, the item that it would have replaced, if any."""
        origin, recorded = self._find_recorded(section, item.get("id"))
        if "id" not in item and self._needs_id(section):
            item["id"] = self._ids.take(s.ID_PREFIX[section])
        path = f"{section}/{clip(str(item.get('id', '-')), 20)}"
        if section in s.ACTIONS:
            claimed = item.pop("verified", [])
            if not self._adopting and claimed not in ([], recorded.get("verified")):
                self._refuse(
                    f"{path}/verified", "is set by the engine", "Give evidence, and the engine checks it."
                )
        try:
            stored: JsonObject = dict(ITEM_MODELS[section].model_validate(item).stored())
        except ValidationError as error:
            self.findings += schema_findings(error, ITEM_MODELS[section], path)
            return recorded if origin == section else None
        if s.text_of(stored) != s.text_of(recorded) and stored.get("quoted") == recorded.get("quoted"):
            stored.pop("quoted", None)
        still_verified = [
            piece for piece in recorded.get("verified", []) if piece in stored.get("evidence", [])
        ]
        if still_verified:
            stored["verified"] = still_verified
        return stored

    def _needs_id(self, section: str) -> bool:
        if self._adopting and section in _STATUS_LISTS:
            return False
        return section in s.ID_PREFIX

    # Step 5: repeats

    def _drop_repeats(self, section: str, items: list[str | s.Fields]) -> list[str | s.Fields]:
        """Different items under one ID clash. Those that have no ID and share their text are merged."""
        by_key: dict[str, str | s.Fields] = {}
        for item in items:
            key = s.key_of(item)
            first = by_key.setdefault(key, item)
            if first == item or isinstance(first, str) or isinstance(item, str):
                continue
            if "id" in item:
                self._refuse_taken_id(section, key)
            else:
                by_key[key] = {**first, **item}
        return list(by_key.values())

    def _refuse_taken_id(self, section: str, name: str) -> None:
        self.findings.append(
            Finding(
                code=Code.DUPLICATE_ID,
                path=f"{section}/{name}",
                message=f"{name} already names something else.",
                fix=f"Leave the ID out to get a new one, or edit {name} with a replace operation.",
            )
        )

    def _refuse(self, path: str, problem: str, fix: str | None = None) -> None:
        self.findings.append(Finding(code=Code.SCHEMA, path=path, message=f"{path} {problem}.", fix=fix))
