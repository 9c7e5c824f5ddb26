"""A policy apart from the other settings. It is all of a project's configuration that a database holds."""

import tomllib
from collections.abc import Mapping
from pathlib import PurePath

from scp.config.load import Config, Reader, load_config
from scp.config.policy import IN_DATABASE
from scp.config.settings import Settings
from scp.errors import UsageError
from scp.file_names import SETTINGS_FILE
from scp.text.encoding import decode


def only_policy(files: Mapping[str, str]) -> dict[str, str]:
    """The files of a configuration, with an scp.toml that sets only the policy and the parents in the database."""
    import tomlkit

    settings = Settings.model_validate(tomllib.loads(files.get(SETTINGS_FILE, "")))
    kept: dict[str, object] = {"policy": settings.policy}
    parents = [link for link in settings.inherit if link.startswith(IN_DATABASE)]
    if parents:
        kept["inherit"] = parents
    return {**files, SETTINGS_FILE: tomlkit.dumps(kept)}


def config_of(files: Mapping[str, str]) -> Config:
    """Load a configuration from these texts, by file name."""
    return _load_over(files, _no_file)


def with_policy(read: Reader, policy: object, files: Mapping[str, str] | None = None) -> Config:
    """The configuration that `read` gives once its scp.toml sets `policy`, and `files` lie over its own."""
    import tomlkit

    try:
        settings = tomlkit.parse(decode(read(SETTINGS_FILE) or b"", SETTINGS_FILE))
    except ValueError:
        # The loader says what is wrong with it, and where.
        load_config(read)
        raise
    chosen = {name: text for name, text in (files or {}).items() if name != SETTINGS_FILE}
    if settings.get("policy", "default") != policy:
        settings.pop("policy", None)
        try:
            settings["policy"] = policy
        except TypeError as error:
            fix = "Use text, numbers, lists and dicts, and leave out a setting that is None."
            raise UsageError(f"The policy cannot be stored: {error}.", fix=fix) from None
        chosen[SETTINGS_FILE] = tomlkit.dumps(settings)
    return _load_over(chosen, read)


def chosen_policy(name: str, text: str | None, read: Reader) -> Config:
    """A shipped policy, or the file `name` that holds `text`. `read` gives a schema that it names."""
    if text is None:
        return with_policy(_no_file, name.strip().lower())
    # The folder that it came from means nothing on another machine.
    own = PurePath(name).name
    if not own.endswith(".toml") or own == SETTINGS_FILE:
        own = "policy.toml"

    def read_all_but_settings(file: str) -> bytes | None:
        return None if file == SETTINGS_FILE else read(file)

    return with_policy(read_all_but_settings, own, {own: text})


def label(files: Mapping[str, str]) -> str:
    """What a listing calls the policy in these files."""
    try:
        policy = tomllib.loads(files[SETTINGS_FILE])["policy"]
    except (KeyError, ValueError):
        return "unreadable"
    return policy if isinstance(policy, str) else f"a table in {SETTINGS_FILE}"


def _load_over(files: Mapping[str, str], read: Reader) -> Config:
    return load_config(lambda name: files[name].encode() if name in files else read(name))


def _no_file(name: str) -> None:
    return None
