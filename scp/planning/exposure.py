"""The tests that a change to some files puts at risk."""

import re
from collections import Counter
from dataclasses import dataclass, field

from scp.planning.imports import Imports
from scp.planning.report import some
from scp.planning.tree import Tree, is_code, is_test

_SWEEPING_COMMIT = 30
_AFFIX = re.compile(r"^test_|[._-](?:test|spec)$|(?<=[a-z])Tests?$")
_FOLDER_FILES = ("__init__", "index", "mod", "main")


@dataclass
class Exposure:
    """Why one test is at risk. Each list names touched files."""

    file: str
    touched: bool = False
    name: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    indirect: list[str] = field(default_factory=list)
    history: list[str] = field(default_factory=list)

    @property
    def sources(self) -> set[str]:
        return {*self.name, *self.imports, *self.indirect, *self.history}

    @property
    def weight(self) -> int:
        return 4 * self.touched + 3 * bool(self.name) + 2 * bool(self.imports) + 2 * bool(self.history)

    @property
    def reasons(self) -> list[str]:
        kinds = {
            "is named after {}": self.name,
            "imports {}": self.imports,
            "imports a file that imports {}": [path for path in self.indirect if path not in self.imports],
            "changed together with {} in git": self.history,
        }
        own = ["is touched itself"] if self.touched else []
        return own + [words.format(some(sorted(set(paths)), 2)) for words, paths in kinds.items() if paths]


def tests_at_risk(tree: Tree, touched: list[str]) -> list[Exposure]:
    """The most exposed first."""
    tests = {path: Exposure(path) for path in tree.files if is_test(path)}
    sources = [path for path in touched if path not in tests]
    by_subject: dict[str, list[str]] = {}
    for path in filter(is_code, sources):
        by_subject.setdefault(_subject(path), []).append(path)
    for path, test in tests.items():
        test.name = by_subject.get(_subject(path), []) if _AFFIX.search(_stem(path)) else []
    importers = Imports(tree).importers if tests and touched else {}
    for path in touched:
        if path in tests:
            tests[path].touched = True
        for importer in importers.get(path, []):
            if importer in tests:
                tests[importer].imports.append(path)
            else:
                for further in tests.keys() & importers.get(importer, []):
                    tests[further].indirect.append(path)
    for source, path in _changed_together(tree, set(sources), set(tests)):
        tests[path].history.append(source)
    exposed = [test for test in tests.values() if test.touched or test.sources]
    return sorted(exposed, key=lambda test: -test.weight)


def _changed_together(tree: Tree, sources: set[str], tests: set[str]) -> list[tuple[str, str]]:
    """Pairs that shared two commits or more. One is chance, and a sweeping commit says nothing."""
    pairs = Counter(
        (source, test)
        for paths in tree.commits
        if len(paths) <= _SWEEPING_COMMIT
        for source in sources.intersection(paths)
        for test in tests.intersection(paths)
    )
    return [pair for pair, times in pairs.items() if times >= 2]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _subject(path: str) -> str:
    name = _stem(path)
    if name in _FOLDER_FILES and "/" in path:
        name = path.split("/")[-2]
    return _AFFIX.sub("", name).lower().replace("-", "_")
