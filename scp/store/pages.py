"""Which documents a project has, and what each one holds."""

import posixpath
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from urllib.parse import quote

from scp.config.settings import Paths
from scp.model import sections as s
from scp.model.decision import OUTSIDE
from scp.model.entry import Entry
from scp.model.stored import StoredDecision, StoredState
from scp.progress import track
from scp.render.adr import adr_page, file_name
from scp.render.changelog import PAGE_VERSIONS, changelog_page, changelog_section
from scp.render.pack import pack_page
from scp.render.style import Style, style_of
from scp.store.history import Past, WholePast, records_of
from scp.store.protocol import Head

Page = tuple[str, str]
"""A project-relative path and its Markdown."""

_SECTIONS: dict[tuple[str, Style], str] = {}


@dataclass(frozen=True)
class Rendered:
    """The pages of another version, which need not be rendered again where the two versions agree."""

    paths: Paths
    files: Container[str]
    """The files that are still as that version had them."""
    entries: list[Entry]
    """Those that only one of the two versions has."""
    first_version: int
    """The project's. It may have begun at any."""

    @cached_property
    def _decisions(self) -> set[str]:
        """The decisions that the two versions may tell differently."""
        names = {record.id for entry in self.entries for record in entry.records}
        for entry in self.entries:
            names.update(change.key for change in entry.changes if change.section == s.DECISIONS)
        return names

    def has_decision(self, name: str, decision: StoredDecision) -> bool:
        """Whether its page stands. That links to other decisions' pages, whose names may have changed."""
        shown = [decision["id"], decision.get("superseded_by"), *decision.get("supersedes", [])]
        return name in self.files and self._decisions.isdisjoint(shown)

    def has_versions(self, name: str, versions: range) -> bool:
        return name in self.files and not any(entry.version in versions for entry in self.entries)


def all_pages(
    store: WholePast, head: Head, paths: Paths, rendered: Rendered | None = None
) -> dict[str, str | None]:
    """Each page's Markdown by its path. It is None for a page that stands as it was `rendered`."""
    if rendered is None or rendered.paths != paths or any(entry.upgrade for entry in rendered.entries):
        rendered = Rendered(paths, (), [], next(store.chain(head.entry.hash)).version)
    pages: dict[str, str | None] = dict(_front_pages(store, head, paths))

    decisions = []
    for decision in head.state["decisions"]:
        if "source" not in decision:
            name = _home(decision, paths)
            pages[name] = None
            if not rendered.has_decision(name, decision):
                decisions.append(decision)
    pages.update(_decision_pages(store, head, paths, decisions))

    blocks = []
    for versions in _archived_versions(rendered.first_version, head.version):
        name = _archive_name(versions[0], versions[-1], paths)
        pages[name] = None
        if not rendered.has_versions(posixpath.normpath(name), versions):
            blocks.append(versions)
    pages.update(_archive_pages(store, head, paths, blocks))
    return pages


def changed_pages(store: Past, head: Head, paths: Paths) -> Iterator[Page]:
    """The pages that the head's entry can have changed."""
    if head.entry.refusal:
        return
    yield from _front_pages(store, head, paths)
    changed: list[StoredDecision] = [
        change.after for change in head.entry.changes if change.section == s.DECISIONS and change.after
    ]
    yield from _decision_pages(store, head, paths, changed)
    if head.version % PAGE_VERSIONS == 0:
        yield _archive_page(_newest_entries(store, head), paths, _style(head))


def renames_a_page(entry: Entry) -> bool:
    """An amended summary gives a decision's page another name, and other pages link to it."""
    amendments = [change for change in entry.changes if change.amends and "source" not in change.after]
    return any(file_name(change.before) != file_name(change.after) for change in amendments)


def archive_folder(paths: Paths) -> str:
    """The folder of the changelog's older pages."""
    stem, extension = posixpath.splitext(paths.changelog)
    return stem if extension else f"{stem}-archive"


def numbered_pages(paths: Paths) -> list[tuple[str, str]]:
    """The folders whose pages come and go, each with a glob for those pages' names."""
    return [(paths.decisions, "D[0-9]*.md"), (archive_folder(paths), "v[0-9]*.md")]


def pack_text(state: StoredState, paths: Paths) -> str:
    return pack_page(state, lambda decision: _decision_link(decision, paths, paths.pack))


def _front_pages(store: Past, head: Head, paths: Paths) -> Iterator[Page]:
    yield paths.pack, pack_text(head.state, paths)
    newest = _newest_entries(store, head)
    has_older = bool(newest[-1].parents)
    older = _link(archive_folder(paths), paths.changelog) if has_older else None
    sections = [_cached_section(entry, _style(head)) for entry in newest]
    yield paths.changelog, changelog_page("Changelog", sections, older)


def _style(head: Head) -> Style:
    """The project's format decides, also for the versions from before its upgrade."""
    return style_of(head.state["format"])


def _cached_section(entry: Entry, style: Style) -> str:
    """A long-lived process renders the same 50 entries at each close, and only a redaction changes one."""
    key = (entry.digest or entry.hash, style)
    text = _SECTIONS.get(key)
    if text is None:
        if len(_SECTIONS) > 20 * PAGE_VERSIONS:
            _SECTIONS.clear()
        text = changelog_section(entry, style)
        _SECTIONS[key] = text
    return text


def _newest_entries(store: Past, head: Head) -> list[Entry]:
    versions = (entry for entry in store.walk(head.entry.hash) if not entry.refusal)
    return list(islice(versions, PAGE_VERSIONS))


def _archived_versions(first: int, newest: int) -> list[range]:
    """The versions of each of the changelog's older pages."""
    first_end = first + (-first) % PAGE_VERSIONS
    ends = range(first_end, newest + 1, PAGE_VERSIONS)
    return [range(max(first, last - PAGE_VERSIONS + 1), last + 1) for last in ends]


def _archive_pages(store: Past, head: Head, paths: Paths, blocks: list[range]) -> Iterator[Page]:
    """It reads back only as far as the oldest of them."""
    entries = (entry for entry in store.walk(head.entry.hash) if not entry.refusal)
    for versions in reversed(blocks):
        own = list(islice((entry for entry in entries if entry.version in versions), len(versions)))
        if own:
            yield _archive_page(own, paths, _style(head))


def _archive_page(entries: list[Entry], paths: Paths, style: Style) -> Page:
    """The entries come newest first."""
    first, last = entries[-1].version, entries[0].version
    sections = [changelog_section(entry, style) for entry in entries]
    text = changelog_page(f"Changelog, v{first} to v{last}", sections)
    return _archive_name(first, last, paths), text


def _archive_name(first: int, last: int, paths: Paths) -> str:
    return f"{archive_folder(paths)}/v{first:05}-v{last:05}.md"


def _decision_pages(
    store: Past, head: Head, paths: Paths, decisions: Collection[StoredDecision]
) -> Iterator[Page]:
    # An imported decision keeps its own file.
    own = [decision for decision in decisions if "source" not in decision]
    if not own:
        return
    records = records_of(store, head, own)
    by_id = {decision["id"]: decision for decision in head.state["decisions"]}

    def link(name: str) -> str:
        if name not in by_id:
            return name
        return _decision_link(by_id[name], paths, f"{paths.decisions}/.")

    for decision in track(own, "Rendering the decisions"):
        yield _home(decision, paths), adr_page(decision, records[decision["id"]], link, _style(head))


def _decision_link(decision: StoredDecision, paths: Paths, page: str) -> str:
    """The decision's ID, as a link from `page` unless it was imported from outside the project."""
    if decision.get("source", "").startswith(OUTSIDE):
        return decision["id"]
    target = _link(_home(decision, paths), page)
    return f"[{decision['id']}]({target})"


def _home(decision: StoredDecision, paths: Paths) -> str:
    return posixpath.normpath(decision.get("source") or f"{paths.decisions}/{file_name(decision)}")


def _link(target: str, page: str) -> str:
    folder, name = posixpath.split(target)
    return _way(folder, posixpath.dirname(page)) + quote(name)


@lru_cache(maxsize=64)
def _way(folder: str, start: str) -> str:
    """The start of a link from one folder into another. A page has a hundred links that share it."""
    way = posixpath.relpath(f"/{folder}", f"/{start}")
    return "" if way == "." else quote(way) + "/"
