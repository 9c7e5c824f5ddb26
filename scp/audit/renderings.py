"""The rendered pages against the state. People and agents read these, so a wrong one is an error."""

import posixpath
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from fnmatch import fnmatchcase

from scp.audit.ledger import Ledger
from scp.codes import Code
from scp.config.settings import Paths
from scp.model.finding import Finding
from scp.progress import track
from scp.repo.tree import Tree
from scp.store.documents import is_generated, mark_page, own_file_warning
from scp.store.pages import Rendered, all_pages, numbered_pages
from scp.store.protocol import Head

Pages = dict[str, bytes | None]
"""Each page by its path. It is None for one that a checked commit vouches for."""

_RENDER = "Run `scp render`, and commit the result. To change what it says, propose the change."
_ADD_OR_RENDER = "If the file is there, `git add` it. Otherwise run `scp render`, and commit the result."
_COMPARED_LINES = 400


def expected_pages(ledger: Ledger, head: Head, paths: Paths, rendered: Rendered | None = None) -> Pages:
    pages = all_pages(ledger, head, paths, rendered)
    return {
        posixpath.normpath(name): None if text is None else mark_page(text) for name, text in pages.items()
    }


def page_findings(
    tree: Tree, pages: Pages, paths: Paths, was_generated: Callable[[str], bool]
) -> tuple[list[Finding], set[str]]:
    """The findings, and the pages that are ours. Taking the mark off a page does not make it the user's."""
    findings = []
    expected = {name: page for name, page in pages.items() if page is not None}
    ours = pages.keys() - expected.keys()
    for name, data in _read(tree, track(expected, "Comparing the pages")):
        if data is None:
            findings.append(_stale(name, f"{name} is missing.", _ADD_OR_RENDER))
        elif is_generated(data):
            ours.add(name)
            findings += _differences(name, data, expected[name], _RENDER)
        elif was_generated(name):
            fix = "Delete it and run `scp render`, or give the page another place under [paths] in scp.toml."
            findings += _differences(name, data, expected[name], fix)
        else:
            findings.append(own_file_warning(name, "it is not held to the state"))
    for name, data in _read(tree, _other_page_like(tree, paths, pages)):
        if data and is_generated(data):
            findings.append(_stale(name, f"{name} renders nothing that the journal holds.", _RENDER))
    return findings, ours


def left_behind(tree: Tree, earlier: Tree, old_pages: Pages, pages: Pages) -> Iterator[Finding]:
    """When the pages move, readers may still look in the old place. What stays there must be true."""
    for name, data in _read(tree, (name for name in old_pages if name not in pages)):
        if data is not None and (is_generated(data) or is_generated(earlier.read(name) or b"")):
            yield from _differences(
                name, data, old_pages[name] or b"", "The base renders this page here. Delete it."
            )


def _read(tree: Tree, names: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
    for name, data in tree.read_each(names):
        yield name, None if data is None else _tidy(data)


def _tidy(page: bytes) -> bytes:
    """Drop what a checkout or an editor adds, which no reader sees."""
    lines = page.removeprefix(BOM_UTF8).rstrip().splitlines()
    return b"".join(line.rstrip() + b"\n" for line in lines)


def _other_page_like(tree: Tree, paths: Paths, pages: Pages) -> Iterator[str]:
    for folder, pattern in numbered_pages(paths):
        others = [name for name in tree.under(folder) if name not in pages]
        yield from (name for name in others if fnmatchcase(posixpath.basename(name), pattern))


def _differences(name: str, data: bytes, expected: bytes, fix: str) -> list[Finding]:
    """A finding that shows the first line that differs, if one does."""
    if data == expected:
        return []
    expected = _tidy(expected)
    if data == expected:
        return []
    want = _lines(expected)
    have = _lines(data)
    start = _first_difference(want, have)
    want = want[start : start + _COMPARED_LINES]
    have = have[start : start + _COMPARED_LINES]
    edits = SequenceMatcher(None, want, have, autojunk=False).get_opcodes()
    kind, want_start, _, have_start, _ = next(edit for edit in edits if edit[0] != "equal")
    line = start + have_start + 1
    if kind == "delete":
        # A missing line has no number, so the one before it stands in.
        line = max(line - 1, 1)
    before = None if kind == "insert" else want[want_start]
    after = None if kind == "delete" else have[have_start]
    finding = _stale(name, f"{name} (+) is not what the state renders (-).", fix)
    return [finding.model_copy(update={"line": line, "before": before, "after": after})]


def _lines(page: bytes) -> list[str]:
    return page.decode(errors="replace").rstrip("\n").split("\n")


def _first_difference(want: list[str], have: list[str]) -> int:
    # The mark's checksum differs whenever anything does, so a later line says more.
    for index in range(1, max(len(want), len(have))):
        if have[index : index + 1] != want[index : index + 1]:
            return index
    return 0


def _stale(name: str, message: str, fix: str) -> Finding:
    return Finding(code=Code.STALE_RENDERING, message=message, fix=fix, file=name)
