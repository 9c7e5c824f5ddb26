"""Starting a project: its first state goes through the gate too."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from scp import events
from scp.codes import Code
from scp.config.load import Config, load_config
from scp.config.settings import Paths
from scp.disk import read_file
from scp.engine.parents import refuse_missing_parents
from scp.engine.seed import Seed, read_seed
from scp.engine.workspace import Workspace, new_id
from scp.errors import ScpError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE, STATE_FILE
from scp.gate.diff import diff
from scp.gate.intake import check_storable
from scp.gate.judge import ADOPTION_RULES, apply_policy, judge
from scp.gate.normalise import normalise
from scp.gate.review import Facts, Review
from scp.limits import ADOPTION_BYTES, FORMAT
from scp.model import sections as s
from scp.model.canonical import JsonObject, state_hash
from scp.model.decision import Record
from scp.model.draft import Draft
from scp.model.entry import Entry, refuse_newer
from scp.model.finding import Finding, has_errors, schema_findings
from scp.model.ids import IdPool
from scp.model.result import Result
from scp.model.review import Rule
from scp.model.stored import StoredEntry, StoredState
from scp.repo.doc_sites import find_site
from scp.repo.ignored import warn_if_ignored
from scp.store.files import FileStore, project_exists
from scp.store.history import stamp
from scp.store.locations import Location, Root, new_store
from scp.store.policy_files import config_of, with_policy
from scp.store.protocol import Head, Store

_APART = ".scp/docs"


def init_project(
    location: Location,
    seed: Seed | None,
    *,
    name: str | None = None,
    policy: str | JsonObject | None = None,
    objective: str | None = None,
    folder: Location | None = None,
    root: Root = ...,
    rules: Sequence[Rule] = (),
    author: str | None = None,
) -> tuple[Workspace, Result]:
    """Start a project from `seed`, or else from the bare state file that is there, or else empty."""
    store = new_store(location, name, folder=folder, root=root)
    store.rules = rules
    workspace = Workspace(store)
    if isinstance(store, FileStore):
        seed = _seed_for_folder(store, seed)
    elif seed is None and folder is not None:
        seed = _read_bare_state(store.root or Path(folder).resolve())
    seed = seed or Seed({})
    if objective is not None:
        seed = seed._replace(document={**seed.document, "objective": objective})
    config = _config(store, policy, folder)._replace(rules=rules)
    if config.inherit and not isinstance(store, FileStore):
        refuse_missing_parents(store, config.inherit)
    has_default_pages = "paths" not in config.settings.model_fields_set
    site = find_site(store.root) if isinstance(store, FileStore) and has_default_pages else None
    if site:
        config = _move_pages(config)
    result = _create(workspace.copy_for(author), seed, name or store.name, config)
    if site and result.status != "rejected":
        message = (
            f"{site} shows a documentation site, so the generated pages go in {_APART}/ and not in docs/."
        )
        fix = f"To publish them, change [paths] in {SETTINGS_FILE} and run `scp render`."
        result = result.with_findings(
            [Finding(code=Code.PAGES_MOVED, severity="info", message=message, fix=fix)]
        )
    return workspace, result


def _move_pages(config: Config) -> Config:
    """The configuration with the generated pages in a folder that no site is built from."""
    import tomlkit

    settings = tomlkit.parse(config.files.get(SETTINGS_FILE, ""))
    settings["paths"] = {key: path.replace("docs", _APART, 1) for key, path in Paths().model_dump().items()}
    moved = config_of({**config.files, SETTINGS_FILE: tomlkit.dumps(settings)})
    return moved._replace(rules=config.rules)


def _seed_for_folder(store: FileStore, seed: Seed | None) -> Seed | None:
    """Nothing that is there is ever overwritten."""
    if store.journal.path.exists():
        raise project_exists(str(store.root))
    bare = _read_bare_state(store.root)
    if bare and seed and seed.document != bare.document:
        fix = "Run `scp init` alone to adopt it, or move it away first."
        raise ScpError(f"{STATE_FILE} exists and would be overwritten.", fix=fix, code=Code.PROJECT_EXISTS)
    return bare or seed


def _read_bare_state(root: Path) -> Seed | None:
    """A state file that has no journal."""
    if (root / JOURNAL_FILE).exists():
        return None
    data = read_file(root, STATE_FILE)
    if data is None:
        return None
    return read_seed(data, STATE_FILE)


def _create(workspace: Workspace, seed: Seed, name: str, config: Config) -> Result:
    problems = check_storable(seed.document, "The state", ADOPTION_BYTES)
    if problems:
        return Result(status="rejected", version=0, findings=apply_policy(problems, config.policy))
    given = seed.document if isinstance(seed.document, dict) else {}
    refuse_newer(given, "The state")

    empty = s.empty_state()
    state, findings = normalise(seed.document, empty, IdPool(empty, {}), adopting=True)
    records, malformed = _records(seed.records)
    known = {decision["id"] for decision in state["decisions"]}
    only_recorded = [record.brief() for record in records if record.id not in known]
    state = {**state, "decisions": [*state["decisions"], *only_recorded]}
    name = given.get("name") or name
    version = _whole_number(given.get("version", 1))
    if type(version) is not int or not 0 <= version < 10**9 or not isinstance(name, str):
        findings.append(
            Finding(code=Code.SCHEMA, message='"version" must be a whole number, and "name" text.')
        )

    facts = Facts(imported=True, also_stored=name, findings=[*seed.findings, *findings, *malformed])
    draft = Draft(changes=diff(empty, state), records=records)
    findings = judge(Review(empty, state, draft, config, facts), ADOPTION_RULES)
    if has_errors(findings):
        return Result(status="rejected", version=0, findings=findings)
    state = {"format": FORMAT, "version": version, "updated": workspace.today(), "name": name, **state}
    findings += workspace.store.create(_first_head(workspace, state, records), config.files)
    if isinstance(workspace.store, FileStore):
        findings += warn_if_ignored(workspace.store.root)
    events.emit("project.created", project=workspace.name, version=version)
    return Result(status="applied", version=version, findings=findings)


def _whole_number(value: Any) -> Any:
    """`"12"`, `"v12"` and `12.0` have one meaning. Anything else is left for the caller to refuse."""
    match = re.fullmatch(r"[vV]?([0-9]{1,9})(?:\.0+)?", str(value).strip())
    return int(match[1]) if match else value


def _first_head(workspace: Workspace, state: StoredState, records: list[Record]) -> Head:
    stored: StoredEntry = {
        "parents": [],
        "version": state["version"],
        "project": new_id("scp", 24),
        "state_hash": state_hash(state),
        "format": FORMAT,
        "id": new_id("p"),
        "time": workspace.now(),
        "author": workspace.author,
        "via": "init",
        "state": state,
    }
    if records:
        stored["records"] = [record.stored() for record in records]
    entry = Entry.seal(stored)
    return Head(entry, stamp(state, entry))


def _records(raw: Sequence[JsonObject]) -> tuple[list[Record], list[Finding]]:
    records, findings = [], []
    for fields in raw:
        try:
            records.append(Record.model_validate(fields))
        except ValidationError as error:
            findings += schema_findings(error, Record, f"{s.DECISIONS}/{fields.get('id')}")
    return records, findings


def _config(store: Store, policy: str | JsonObject | None, folder: Location | None) -> Config:
    """The configuration that the project will have, with `policy` set in it."""

    def read(name: str) -> bytes | None:
        return None if store.is_apart else read_file(store.root or Path(folder or ".").resolve(), name)

    return load_config(read) if policy is None else with_policy(read, policy)
