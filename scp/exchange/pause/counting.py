"""How many tests pass, from the summary that the project's own test command prints."""

import re
from dataclasses import dataclass
from pathlib import Path

from scp.config.settings import Settings
from scp.model.finding import Finding
from scp.repo.commands import run_named

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NOT_PASSING = re.compile(r"(?:failures|errors|skipped)[=:] ?(\d{1,9})|\b(\d{1,9}) (?:failure|pending)", re.I)
_CARGO = re.compile(r"^test result: \w+\. (\d{1,9}) passed", re.MULTILINE)
_GO = re.compile(r"^--- (PASS|FAIL):", re.MULTILINE)
# unittest, Maven and RSpec print how many ran, and then how many of them did not pass.
_RAN = re.compile(r"^Ran (\d{1,9}) tests? in .*\s+.*|Tests run: (\d{1,9}),.*|^(\d{1,9}) examples?,.*", re.M)
_PASSED = re.compile(r"\b(\d{1,9}) pass(?:ed|ing)\b|^[#ℹ] pass (\d{1,9})|\| PASS (\d{1,9})", re.MULTILINE)


@dataclass(frozen=True)
class Count:
    passing: int | None = None
    findings: tuple[Finding, ...] = ()


def count_tests(root: Path, settings: Settings) -> Count:
    name = settings.handoffs.test_command
    if name not in settings.commands:
        return _not_counted(f'scp.toml defines no command "{name}"', f'Add {name} = "..." under [commands].')
    run = run_named(root, settings, name)
    passing = passing_in(run.output)
    if passing is None:
        problem = f'"{name}" {run.problem or "passed"}, and printed no count'
        return _not_counted(problem, 'Have it print a line such as "12 passed".')
    if run.problem is None:
        return Count(passing)
    failing = Finding(code="tests_failing", severity="warning", message=f'"{name}" {run.problem}.')
    return Count(passing, (failing,))


def passing_in(output: str) -> int | None:
    output = _COLOUR.sub("", output)
    if counts := _CARGO.findall(output):
        return sum(map(int, counts))
    if verdicts := _GO.findall(output):
        return verdicts.count("PASS")
    if ran := list(_RAN.finditer(output)):
        failed = sum(int(first or second) for first, second in _NOT_PASSING.findall(ran[-1][0]))
        return max(int("".join(ran[-1].groups(""))) - failed, 0)
    if passed := _PASSED.findall(output):
        return int("".join(passed[-1]))
    return 0 if re.search(r"\b\d{1,9} fail(?:ed|ing)\b", output) else None


def _not_counted(problem: str, fix: str) -> Count:
    message = f"The tests were not counted: {problem}."
    return Count(None, (Finding(code="tests_not_counted", severity="warning", message=message, fix=fix),))
