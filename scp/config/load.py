"""Reading the configuration through any source of files: a folder, a git commit or a database."""

import re
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from scp.codes import Code
from scp.config.policy import Adjustable, Policy, Shipped
from scp.config.settings import Settings
from scp.errors import DamagedError
from scp.file_names import SETTINGS_FILE
from scp.limits import SETTINGS_BYTES
from scp.model.base import Frozen, ProjectPath
from scp.model.canonical import JsonObject, loads
from scp.model.entry import refuse_newer
from scp.model.finding import problems
from scp.text.encoding import decode

if TYPE_CHECKING:
    from scp.model.review import Rule

SHIPPED: tuple[str, ...] = get_args(Shipped)

Reader = Callable[[str], bytes | None]
"""Gives the bytes of a project-relative file, or None if there is no such file."""
M = TypeVar("M", bound=Frozen)


class Config(NamedTuple):
    """A project's settings, with the policy and the schema that they name."""

    settings: Settings
    policy: Policy
    extensions_schema: JsonObject | None
    files: dict[str, str]
    """The text of each file that was read, by its path."""
    rules: "Sequence[Rule]" = ()
    """The rules that the program opened the project with."""

    @property
    def inherit(self) -> list[str]:
        """The parents that the settings and the policy name: folders, or `db:NAME`."""
        return list(dict.fromkeys([*self.settings.inherit, *self.policy.inherit]))


def shipped_folder(name: str) -> Path:
    """`policies` or `schemas`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    if (package / name).is_dir():
        return package / name
    return package.parent / name


def load_config(read: Reader) -> Config:
    """Read `scp.toml`, then the policy that it names, then the schema that the policy names."""
    files: dict[str, str] = {}

    def read_text(name: str) -> str:
        data = read(name)
        if data is None and name == SETTINGS_FILE:
            return ""
        if data is None:
            fix = f"Add the file, or correct its name. The shipped policies are {', '.join(SHIPPED)}."
            raise _bad_settings(SETTINGS_FILE, f"it names {name}, which does not exist", fix=fix)
        if len(data) > SETTINGS_BYTES:
            raise _bad_settings(name, "it is larger than 1 MB")
        files[name] = decode(data, name)
        return files[name]

    text = read_text(SETTINGS_FILE)
    settings = _validate(Settings, _parse_toml(text, SETTINGS_FILE), SETTINGS_FILE, text)
    policy = _load_policy(settings, text, read_text)
    schema = None
    if policy.extensions_schema:
        schema = _parse_schema(read_text(policy.extensions_schema), policy.extensions_schema)
    return Config(settings, policy, schema, files)


def _load_policy(settings: Settings, settings_text: str, read_text: Callable[[str], str]) -> Policy:
    """The setting is a table, the name of a shipped policy, or the path of a file."""
    if isinstance(settings.policy, dict):
        return _build_policy(settings.policy, SETTINGS_FILE, settings_text)
    shipped = settings.policy.strip().lower()
    if shipped in SHIPPED:
        return _build_policy({"extends": shipped}, SETTINGS_FILE, settings_text)
    try:
        path: str = TypeAdapter(ProjectPath).validate_python(settings.policy)
    except ValidationError:
        problem = "policy must be a shipped name or a path inside the project"
        raise _bad_settings(SETTINGS_FILE, problem) from None
    text = read_text(path)
    return _build_policy(_parse_toml(text, path), path, text)


def _build_policy(table: JsonObject, name: str, text: str) -> Policy:
    """A policy table, over the shipped policy that it extends."""
    _refuse_fixed_rules(table, name, text)
    own = _validate(Policy, table, name, text)
    return Policy.model_validate(_overlay(_read_shipped_policy(own.extends), table))


def _refuse_fixed_rules(table: JsonObject, name: str, text: str) -> None:
    rules = table.get("rules")
    if not isinstance(rules, dict):
        return
    adjustable = get_args(Adjustable)
    for code in rules:
        if code not in adjustable:
            fix = f"Remove that line. A policy can adjust: {', '.join(adjustable)}."
            raise _bad_settings(name, f"no policy can adjust {code}", _find_line(code, text), fix)


@cache
def _read_shipped_policy(name: Shipped) -> JsonObject:
    path = shipped_folder("policies") / f"{name}.toml"
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    if name == "default":
        return table
    return _overlay(_read_shipped_policy("default"), table)


def _overlay(base: JsonObject, own: JsonObject) -> JsonObject:
    """Each key of `own` replaces the base's, but rules are replaced one by one."""
    rules = {**base["rules"], **own.get("rules", {})}
    return {**base, **own, "rules": rules}


def _parse_toml(text: str, name: str) -> JsonObject:
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        if re.search(r"^<{7} ", text, re.MULTILINE):
            fix = "Settle that conflict by hand, then run `scp merge`."
            raise _bad_settings(name, "it has a git conflict", _find_line("<" * 7, text), fix) from None
        named_line = re.search(r"line (\d+)", str(error))
        line = int(named_line[1]) if named_line else None
        raise _bad_settings(name, f"it is not valid TOML: {error}", line) from None
    refuse_newer(table, name, newest=1)
    return table


def _validate(model: type[M], table: JsonObject, name: str, text: str) -> M:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        place, problem = problems(error)[0]
        line = _find_line(place[-1], text) or _find_line(place[0], text)
        fix = _suggest_key(place[0], model)
        raise _bad_settings(name, f"{'.'.join(place)} {problem}", line, fix) from None


def _suggest_key(key: str, model: type[Frozen]) -> str | None:
    import difflib

    near = difflib.get_close_matches(key.lower(), model.model_fields, n=1)
    if near and near[0] != key:
        return f"Did you mean {near[0]}?"
    return None


def _parse_schema(text: str, name: str) -> JsonObject:
    import jsonschema

    try:
        schema = loads(text)
        if not isinstance(schema, dict):
            raise ValueError("it must be an object")
        jsonschema.validators.validator_for(schema).check_schema(schema)
    except (ValueError, TypeError, jsonschema.SchemaError) as error:
        raise _bad_settings(name, f"it is not a JSON Schema: {str(error).splitlines()[0]}") from None
    return schema


def _find_line(key: str, text: str) -> int | None:
    """The number of the first line that starts with this key."""
    match = re.search(rf"^[ \t\[\"]*{re.escape(key)}(?!\w)", text, re.MULTILINE)
    if match is None:
        return None
    return text.count("\n", 0, match.start()) + 1


def _bad_settings(name: str, problem: str, line: int | None = None, fix: str | None = None) -> DamagedError:
    place = f"{name}, line {line}" if line else name
    fix = fix or "Correct the file; `scp schema settings` lists what it may hold."
    return DamagedError(f"{place}: {problem}.", fix=fix, code=Code.BAD_SETTINGS, file=name, line=line)
