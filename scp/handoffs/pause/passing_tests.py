"""How many tests pass, from the summary that the project's own test command prints."""

from dataclasses import dataclass
from pathlib import Path

from scp.codes import Code
from scp.config.settings import Settings
from scp.model.finding import Finding
from scp.model.warnings import warning
from scp.repo.commands import run_named
from scp.repo.tally import tally


@dataclass(frozen=True)
class Count:
    passing: int | None = None
    findings: tuple[Finding, ...] = ()


def count_tests(root: Path, settings: Settings) -> Count:
    name = settings.test_command
    if name not in settings.commands:
        return _no_count(f'scp.toml defines no command "{name}"', f'Add {name} = "..." under [commands].')
    run = run_named(root, settings, name)
    counted = tally(run.output)
    if counted is None:
        problem = f'"{name}" {run.problem or "passed"}, and printed no count'
        return _no_count(problem, 'Have it print a line such as "12 passed".')
    if run.problem is None:
        return Count(counted.passed)
    return Count(counted.passed, (warning(Code.TESTS_FAILING, f'"{name}" {run.problem}.'),))


def _no_count(problem: str, fix: str) -> Count:
    message = f"The tests were not counted: {problem}."
    return Count(None, (warning(Code.TESTS_NOT_COUNTED, message, fix),))
