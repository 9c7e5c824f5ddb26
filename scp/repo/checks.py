"""Holding the code to the invariants' checks. A check that cannot finish is an error."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from scp.codes import Code
from scp.config.settings import Settings
from scp.errors import StoreError
from scp.limits import MB
from scp.model import sections as s
from scp.model.finding import Finding
from scp.model.inherited import origin_of
from scp.model.shown import Severity
from scp.model.stored import StoredCheck, StoredInvariant
from scp.progress import track
from scp.repo.code_files import CodeFiles
from scp.repo.commands import Run, run_named
from scp.repo.patterns import FILE_BYTES, compile_pattern, text_to_search
from scp.repo.tree import Tree
from scp.text.display import clip
from scp.text.globs import select

MOST_BREACHES = 100


@dataclass
class Codebase:
    root: Path
    tree: Tree
    settings: Settings
    own_files: Collection[str] = ()
    """The state and its renderings quote the invariants, so no pattern looks at them."""
    earlier: Tree | None = None
    """The base of a pull request, where a file that is gone may still be seen."""
    untrusted_commands: Collection[str] = ()
    find_renamed: Callable[[], Mapping[str, str]] = dict
    """Gives the new name of each file that the branch renames, by its old one."""
    staged: set[str] | None = None
    """The files that the next commit changes, if only that commit is judged."""
    committed_checks: Collection[StoredCheck] = ()
    """The checks that the last commit had. Its files have met these already."""
    runs: dict[str, Run] = field(default_factory=dict)

    def run(self, name: str) -> Run:
        if name not in self.runs:
            self.runs[name] = run_named(self.root, self.settings, name)
        return self.runs[name]


@dataclass
class _Search:
    """One check's pattern, on its way through the files."""

    invariant: StoredInvariant
    check: StoredCheck
    names: set[str] = field(default_factory=set)
    """The files that it has to read."""
    findings: list[Finding] = field(default_factory=list)
    breaches: int = 0
    is_over: bool = False

    @property
    def source(self) -> str:
        return self.check.get("forbid") or self.check["require"]


def code_findings(codebase: Codebase, invariants: list[StoredInvariant]) -> Iterator[Finding]:
    """Run every check of these invariants. No file is read twice."""
    checks = [(invariant, check) for invariant in invariants for check in invariant.get("checks", [])]
    searches = [_Search(invariant, check) for invariant, check in checks if "run" not in check]
    if searches:
        _search_files(codebase, searches)
    in_order = iter(searches)
    for invariant, check in checks:
        if "run" in check:
            yield from _check_command(codebase, invariant, check["run"])
        else:
            yield from next(in_order).findings


def _check_command(codebase: Codebase, invariant: StoredInvariant, name: str) -> Iterator[Finding]:
    if name in codebase.untrusted_commands:
        problem = f'the command "{name}" is not on the base yet, so it was not run'
        yield _finding(Code.CHECK_SKIPPED, invariant, problem, "It runs once this is merged.", "warning")
        return
    run = codebase.run(name)
    if not run.problem:
        return
    problem = f'the command "{name}" {run.problem}'
    finding = _finding(Code.INVARIANT_VIOLATED, invariant, problem, f"Make it pass, {_change_it(invariant)}")
    output = run.output.strip()
    if output:
        finding = finding.model_copy(update={"message": f"{finding.message} It printed: {output[-600:]}"})
    yield finding


def _search_files(codebase: Codebase, searches: list[_Search]) -> None:
    patterns = [search.source for search in searches]
    globs = [glob for search in searches for glob in search.check["in"]]
    files = CodeFiles(codebase.tree, codebase.own_files, patterns, globs)
    for search in searches:
        _choose_files(codebase, files, search)
    wanted = sorted(set().union(*(search.names for search in searches)))

    def is_still_wanted(name: str) -> bool:
        return any(name in search.names and not search.is_over for search in searches)

    for name, data in codebase.tree.read_each(filter(is_still_wanted, track(wanted, "Searching the code"))):
        text = text_to_search(data or b"", name)
        for search in searches:
            if text is not None and name in search.names and not search.is_over:
                _search_text(search, name, text, codebase.settings.audit.pattern_timeout)
    for search in searches:
        if "require" in search.check and not search.is_over:
            globs = search.check["in"]
            names = sorted({name for glob in globs for name in files.first_of(glob, 2)})
            if names or _base_has_files(codebase, globs):
                search.findings.append(_missing_requirement(search.invariant, search.check, names))


def _search_text(search: _Search, name: str, text: str, seconds: float) -> None:
    import regex

    try:
        pattern = compile_pattern(search.source)
        if "require" in search.check:
            search.is_over = bool(pattern.search(text, timeout=seconds))
            return
        for match in list(islice(pattern.finditer(text, timeout=seconds), MOST_BREACHES - search.breaches)):
            search.breaches += 1
            search.findings.append(_breach(search.invariant, name, text, match.start(), match[0]))
        search.is_over = search.breaches == MOST_BREACHES
    except (TimeoutError, MemoryError, RecursionError, regex.error) as error:
        cause = f"failed ({error})"
        if isinstance(error, TimeoutError):
            cause = f"was stopped after {seconds:g} seconds"
        problem = f"the pattern {clip(search.source, 80)} {cause}"
        fix = "Simplify the pattern, or raise pattern_timeout under [audit] in scp.toml."
        search.findings.append(_finding(Code.CHECK_UNFINISHED, search.invariant, problem, fix, file=name))
        search.is_over = True


def _base_has_files(codebase: Codebase, globs: list[str]) -> bool:
    """Deleting the files is no way to meet a requirement."""
    if codebase.earlier is None:
        return False
    return any(select(glob, codebase.earlier.names) for glob in globs)


def _missing_requirement(invariant: StoredInvariant, check: StoredCheck, names: list[str]) -> Finding:
    problem = f"no file in {', '.join(check['in'])} holds the required {clip(check['require'], 80)}"
    finding = _finding(Code.INVARIANT_VIOLATED, invariant, problem, f"Put it back, {_change_it(invariant)}")
    if len(names) == 1:
        return finding.model_copy(update={"file": names[0], "line": 1})
    return finding


def _choose_files(codebase: Codebase, files: CodeFiles, search: _Search) -> None:
    """Give the search its files, with findings for those that cannot be read and for globs that match nothing."""
    only = None
    if "forbid" in search.check and search.check in codebase.committed_checks:
        only = codebase.staged
    for glob in search.check["in"]:
        for name in files.to_read(glob, search.source, only):
            size = files.size(name)
            if isinstance(size, StoreError):
                problem = size.message[:-1]
                fix = "Make it a file inside the project, or narrow the glob."
                search.findings.append(
                    _finding(Code.CHECK_UNFINISHED, search.invariant, problem, fix, file=name)
                )
            elif size is not None and size > FILE_BYTES:
                problem = f"{name} is larger than {FILE_BYTES // MB} MB"
                fix = "Narrow the glob."
                search.findings.append(
                    _finding(Code.CHECK_UNFINISHED, search.invariant, problem, fix, file=name)
                )
            elif size is not None:
                search.names.add(name)
        if not files.first_of(glob, 1):
            search.findings += _empty_glob(codebase, search, glob)


def _empty_glob(codebase: Codebase, search: _Search, glob: str) -> Iterator[Finding]:
    renamed = codebase.find_renamed()
    for old in select(glob, renamed):
        new = renamed[old]
        if not any(select(other, [new]) for other in search.check["in"]):
            problem = f"this branch renames {old} to {new}, and leaves {glob} with no file to look at"
            fix = f"Undo the rename, {_change_it(search.invariant)}"
            yield _finding(Code.EMPTY_GLOB, search.invariant, problem, fix, file=new)
            return
    # A parent's glob is written for more projects than this one.
    if not origin_of(search.invariant["id"]):
        fix = (
            "None, if its files are yet to be written. "
            "A glob starts at the project's folder; `**/*.py` reaches every depth."
        )
        yield _finding(Code.EMPTY_GLOB, search.invariant, f"{glob} matches no file", fix, "warning")


def _breach(invariant: StoredInvariant, name: str, text: str, place: int, matched: str) -> Finding:
    finding = _finding(
        Code.INVARIANT_VIOLATED,
        invariant,
        "the code holds what its check forbids",
        f"Take it out, {_change_it(invariant)}",
        file=name,
    )
    # Only the match is quoted: the rest of the line may be the very secret that the check keeps out.
    return finding.model_copy(
        update={"line": text.count("\n", 0, place) + 1, "after": matched[:2000] or None}
    )


def _change_it(invariant: StoredInvariant) -> str:
    origin = origin_of(invariant["id"])
    where = f" in the project {origin}" if origin else ""
    return f"or change the invariant with `scp invariant change`{where}."


def _finding(
    code: Code,
    invariant: StoredInvariant,
    problem: str,
    fix: str,
    severity: Severity = "error",
    file: str | None = None,
) -> Finding:
    return Finding(
        code=code,
        severity=severity,
        path=f"{s.INVARIANTS}/{invariant['id']}",
        message=f"{invariant['id']} ({clip(invariant['text'], 200)}): {problem}.",
        fix=fix,
        file=file,
    )
