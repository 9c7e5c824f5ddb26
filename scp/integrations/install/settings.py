"""Adding our entries to a host's settings, and taking them out. What is not ours stays, byte for byte."""

import copy
import json
import re
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from typing import Any

from scp.integrations.hosts.host import PROGRAM, Host, Json
from scp.text.json_text import read_json, write_json

SERVER = "scp"
_OUR_TABLE = re.compile(rf"\n{{0,2}}^\[\w+\.{SERVER}\](?:\n[^\[#\n].*)*", re.MULTILINE)
Settings = MutableMapping[str, Any]


class CannotEdit(Exception):
    """The message ends a sentence that starts with the file's name."""


def read_settings(name: str, text: str) -> dict[str, Any]:
    import tomllib

    language = "TOML" if name.endswith(".toml") else "JSON"
    try:
        found = tomllib.loads(text) if language == "TOML" else read_json(text if text.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise CannotEdit(f"is not valid {language} ({error})") from None
    if not isinstance(found, dict):
        raise CannotEdit("does not hold a JSON object")
    return found


def edit_settings(name: str, text: str, change: Callable[[Settings], None], blank: Json) -> str:
    """Apply a change to a file's text. Settings that end up empty, or as `blank`, give an empty text."""
    before = read_settings(name, text)
    after = copy.deepcopy(before)
    change(after)
    if after == before:
        return text
    if name.endswith(".toml"):
        return _edit_toml(text, change, after)
    if not text.strip():
        return json.dumps(after, indent=2, ensure_ascii=False) + "\n"
    edited = write_json(text, after)
    # Laid out in another way, the defaults are the user's own.
    as_we_write_it = json.dumps(blank, indent=2).removesuffix("\n}")
    if edited and blank and read_json(edited) == blank and as_we_write_it in edited:
        edited = write_json(edited, {})
    return edited or ""


def _edit_toml(text: str, change: Callable[[Settings], None], after: dict[str, Any]) -> str:
    """Our table goes to the end and leaves whole. tomlkit does the rest, though it may add an empty line."""
    import tomlkit

    alone: dict[str, Any] = {}
    change(alone)
    body = text.removesuffix("\n")
    ending = text[len(body) :] if text else "\n"
    appended = "\n\n".join(filter(None, [body, tomlkit.dumps(alone).rstrip("\n")])) + ending
    document = tomlkit.parse(text)
    change(document)
    comments = {line for line in text.splitlines() if line.lstrip().startswith("#")}
    for edited in (appended, _OUR_TABLE.sub("", text), tomlkit.dumps(document)):
        with suppress(CannotEdit):
            is_faithful = _without_empty_tables(read_settings(".toml", edited)) == _without_empty_tables(
                after
            )
            if is_faithful and comments <= set(edited.splitlines()):
                return edited if edited.strip() else ""
    raise CannotEdit("is laid out in a way that editing it would not keep")


def _without_empty_tables(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value != {}}


def add_server(settings: Settings, host: Host, entry: Json) -> None:
    """Add our server, or what its entry lacks. What the user has set stays, and so does the team's server."""
    servers = object_at(settings, host.servers_key)
    if host.servers_key not in settings:
        settings[host.servers_key] = {SERVER: entry}
    elif SERVER not in servers:
        servers[SERVER] = entry
    elif _is_our_server(servers[SERVER]):
        host.update_server(servers[SERVER], entry)
    elif not is_remote(servers[SERVER]):
        raise CannotEdit(f'already has another server named "{SERVER}"')


def remove_server(settings: Settings, host: Host) -> None:
    servers = object_at(settings, host.servers_key)
    if _is_our_server(servers.get(SERVER)):
        del servers[SERVER]


def add_hooks(settings: Settings, host: Host, option: str = "") -> None:
    for key, value in host.hooks_file_defaults.items():
        settings.setdefault(key, value)
    hooks = settings["hooks"] = object_at(settings, "hooks")
    for event, name in host.events.items():
        wanted = host.hook_entry(event, host.shell_command(event, option))
        group = find_hook(settings, host, event)
        if group is None:
            hooks[name] = [*_list_at(hooks, name), wanted]
        else:
            _update_hook(group, wanted, f"{host.hook_command} {event}")


def find_hook(settings: Settings, host: Host, event: str) -> Settings | None:
    # A host's event may serve two of ours, and the user may have put options before the name.
    pattern = rf"{host.hook_command}\b[^,}};]* {event}\b"
    groups = _list_at(object_at(settings, "hooks"), host.events[event])
    return next(
        (group for group in groups if isinstance(group, dict) and re.search(pattern, str(group))), None
    )


def handlers_in(group: Settings) -> list[Settings]:
    """Some hosts list handlers directly, and others in groups."""
    return [handler for handler in _list_at(group, "hooks") or [group] if isinstance(handler, dict)]


def _update_hook(group: Settings, wanted: Settings, plain_command: str) -> None:
    """Renew what an earlier release wrote. A command that the user has adjusted stays."""
    newest = handlers_in(wanted)[0]
    command = newest["command"]
    handlers = handlers_in(group)
    for handler in handlers:
        if handler.get("command") not in {plain_command, f"{plain_command}; exit 0"} - {command}:
            continue
        handler["command"] = command
        if "loop_limit" in newest:
            handler.setdefault("loop_limit", newest["loop_limit"])
        tools = set(str(group.get("matcher")).split("|"))
        if len(handlers) == 1 and tools <= set(wanted.get("matcher", "").split("|")):
            group["matcher"] = wanted["matcher"]


def remove_hooks(settings: Settings, host: Host) -> None:
    hooks = object_at(settings, "hooks")
    for name, groups in hooks.items():
        if isinstance(groups, list):
            hooks[name] = _drop_handlers(groups, host.hook_command)


def _drop_handlers(handlers: list[object], command: str) -> list[object]:
    """Drop those that run this command. A group may hold the user's handlers beside ours."""
    kept = []
    for handler in handlers:
        if command not in str(handler):
            kept.append(handler)
        elif isinstance(handler, dict):
            others = _drop_handlers(_list_at(handler, "hooks"), command)
            if others:
                kept.append({**handler, "hooks": others})
    return kept


def allow_tools(settings: Settings, rule: str) -> None:
    permissions = settings["permissions"] = object_at(settings, "permissions")
    if rule not in _list_at(permissions, "allow"):
        permissions["allow"] = [*_list_at(permissions, "allow"), rule]


def disallow_tools(settings: Settings, rule: str) -> None:
    allowed = _list_at(object_at(settings, "permissions"), "allow")
    if rule in allowed:
        allowed.remove(rule)


def _is_our_server(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    return PROGRAM in str(entry) or {"scp", "mcp"} <= set(re.findall(r"[\w-]+(?=['\"])", str(entry)))


def is_remote(entry: object) -> bool:
    return isinstance(entry, dict) and ("url" in entry or "httpUrl" in entry)


def object_at(settings: Settings, key: str) -> Settings:
    value = settings.get(key, {})
    if not isinstance(value, MutableMapping):
        raise CannotEdit(f'has a "{key}" that is not an object')
    return value


def _list_at(settings: Settings, key: str) -> list[object]:
    value = settings.get(key, [])
    if not isinstance(value, list):
        raise CannotEdit(f'has a "{key}" that is not a list')
    return value
