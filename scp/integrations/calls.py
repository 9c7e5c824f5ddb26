"""What each tool does. The MCP server and the framework adapters share these, and none of them approves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from scp.arguments import as_id, check_files
from scp.engine import api
from scp.engine.api import Route, Workspace
from scp.errors import UsageError
from scp.integrations.agent_session import session_text
from scp.integrations.catalogue import PROPOSE, REVIEW, SEARCH, SHOW, SPECS, START
from scp.integrations.outcome import outcome, outcome_text
from scp.model.canonical import JsonObject
from scp.model.result import Result
from scp.render.describe import describe
from scp.render.pack import whole_text
from scp.text.display import clip, one_line, visible, visible_values, without_surrogates

PAGE_BYTES = 20_000
"""Claude Code puts a result of about 50 KB into a file, and shows the model 2 KB of it."""
_MOST_RESULTS = 20
_KINDS = {"string": (str, "text"), "integer": (int, "a whole number"), "boolean": (bool, "true or false")}


@dataclass(frozen=True)
class Answer:
    """Hosts show a model either `data` or `text`, so each is complete."""

    data: Mapping[str, object]
    text: str
    result: Result | None = None


def call(workspace: Workspace, route: Route, name: str, arguments: Mapping[str, Any]) -> Answer:
    """Raises ScpError if the tool cannot work. A rejection is an answer."""
    if name not in SPECS:
        raise UsageError(f"There is no tool {clip(name, 60)}.", fix=f"The tools are {', '.join(SPECS)}.")
    spec, given = SPECS[name], {key: value for key, value in arguments.items() if value is not None}
    for key, value in given.items():
        kind, wanted = _KINDS.get(spec.takes.get(key, {}).get("type"), (None, ""))
        if kind and type(value) is not kind:
            raise UsageError(f"`{key}` must be {wanted}.", fix=f"Call {name} again.")
        if kind is str:
            # A JSON escape can give half of a character, which cannot be stored or printed.
            given[key] = without_surrogates(value)
        # A proposal's unknown key is the gate's to report, with all else that is wrong.
        if key not in spec.takes and spec is not PROPOSE:
            fix = f"It takes {', '.join(spec.takes) or 'no arguments'}."
            raise UsageError(f"{name} takes no `{clip(key, 60)}`.", fix=fix)
    answer = _TOOLS[name](workspace, route, given)
    return replace(answer, data=visible_values(answer.data), text=visible(answer.text))


def _start(workspace: Workspace, route: Route, given: JsonObject) -> Answer:
    if given.get("extract"):
        return _extract(workspace, route, given)
    started = api.start_for_agent(
        workspace, given.get("task"), files=_files(given), agent=route.agent or given.get("agent")
    )
    text = session_text(started)
    return Answer(
        {"session": started.session, "version": started.briefing.view.head.version, "pack": text}, text
    )


def _extract(workspace: Workspace, route: Route, given: JsonObject) -> Answer:
    from scp.capture.extract import prepare_extract, require_root
    from scp.capture.material import from_name

    extract = prepare_extract(workspace, from_name(require_root(workspace), given["extract"]))
    notices = [finding.message for finding in extract.material.list_notices()]
    part = given.get("part", 1)
    started = extract.start(part, route.agent or given.get("agent"))
    api.end_session(workspace, started.session)
    next_step = "Send that JSON as the arguments of scp_propose."
    if part < extract.parts:
        next_step += f' Then call scp_start with "extract": "{extract.material.name}" and "part": {part + 1}.'
    text = "\n".join([started.prompt.text, *notices, next_step])
    return Answer(
        {"session": started.session, "version": started.briefing.view.head.version, "pack": text}, text
    )


def _propose(workspace: Workspace, route: Route, given: JsonObject) -> Answer:
    proposal = {key: value for key, value in given.items() if key not in ("session", "dry_run")}
    session = given.get("session", "").strip() or api.NO_SESSION
    route = route._replace(dry_run=given.get("dry_run", False))
    result = api.propose(workspace, proposal, route, session)
    data = outcome(workspace, result, session, route.agent)
    return Answer(data, outcome_text(data, result), result)


def _search(workspace: Workspace, _: Route, given: JsonObject) -> Answer:
    limit = min(given.get("limit", 5), _MOST_RESULTS)
    if _files(given):
        return _context(workspace, given, limit)
    if not given.get("query", "").strip():
        raise UsageError("`query` is missing.", fix="Give a few words to search for, or `files`.")
    hits = api.search(workspace, api.view(workspace), given["query"], limit=limit)
    lines = [
        f"{one_line(hit.name)} ({hit.status}): {one_line(hit.title)}\n  > {one_line(hit.excerpt)}".removesuffix(
            "\n  > "
        )
        for hit in hits
    ]
    results = [{key: value for key, value in hit.stored().items() if value is not None} for hit in hits]
    return Answer({"results": results}, "\n".join(lines) or "Nothing matches.")


def _context(workspace: Workspace, given: JsonObject, limit: int) -> Answer:
    context = api.context(
        workspace, given.get("query"), _files(given), limit=limit, budget=100 * max(limit, 4)
    )
    warnings = [finding.message for finding in context.findings]
    text = "\n".join([context.listing, *warnings])
    return Answer(
        {"results": context.shown["items"], "text": "\n".join([context.shown["text"], *warnings])}, text
    )


def _files(given: JsonObject) -> list[str]:
    files: list[str] = given.get("files", [])
    check_files(files)
    return files


def _show(workspace: Workspace, _: Route, given: JsonObject) -> Answer:
    view = api.view(workspace)
    item = given.get("id", "").strip()
    if item:
        text = api.look_up(workspace, view, as_id(item)).text()
    else:
        text = whole_text(view.with_inherited)
    pages = _split_into_pages(text)
    page = given.get("page", 1)
    if not 1 <= page <= len(pages):
        raise UsageError(f"There is no page {page}.", fix=f"Give a number from 1 to {len(pages)}.")
    text = pages[page - 1]
    if page < len(pages):
        text += f'\n(Page {page} of {len(pages)}. Call scp_show again with "page": {page + 1}, or use scp_search.)'
    return Answer({"version": view.head.version, "text": text, "pages": len(pages)}, text)


def _split_into_pages(text: str) -> list[str]:
    """A page ends with a whole line, unless the line is longer than a page."""
    data = visible(text).encode()
    pages = []
    start = 0
    while len(data) - start > PAGE_BYTES:
        page = data[start : start + PAGE_BYTES].decode(errors="ignore")
        page = page[: page.rfind("\n") + 1] or page
        pages.append(page)
        start += len(page.encode())
    return [*pages, data[start:].decode()]


def _review(workspace: Workspace, _: Route, given: JsonObject) -> Answer:
    pending = []
    lines = []
    for waiting in api.review(workspace):
        proposal = waiting.proposal
        if not proposal.deferred:
            changes = [describe(change) for change in proposal.changes[:_MOST_RESULTS]]
            pending.append({"id": proposal.id, "changes": changes})
            lines.append(f"{proposal.id} (not approved): {'; '.join(changes)}")
    return Answer({"pending": pending}, "\n".join(lines) or "Nothing waits.")


_TOOLS: dict[str, Callable[[Workspace, Route, JsonObject], Answer]] = {
    START.name: _start,
    PROPOSE.name: _propose,
    SEARCH.name: _search,
    SHOW.name: _show,
    REVIEW.name: _review,
}
