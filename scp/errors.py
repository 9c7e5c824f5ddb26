"""What stops a command from working. A rejected proposal is a result, and is not among these."""

from scp.codes import Code


class ScpError(Exception):
    """The engine cannot do what was asked. `message` names the cause and `fix` the next step."""

    code: str = Code.CANNOT_WORK

    def __init__(
        self,
        message: str,
        *,
        fix: str | None = None,
        code: str | None = None,
        file: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.code = str(code or self.code)
        self.file = file
        self.line = line

    def __str__(self) -> str:
        return f"{self.message} {self.fix}" if self.fix else self.message


class UsageError(ScpError):
    """The caller asked for something that makes no sense."""

    code = Code.USAGE


class NoProjectError(ScpError):
    """There is no project at the given place."""

    code = Code.NO_PROJECT


class InputError(ScpError):
    """A file that the caller named cannot be read."""

    code = Code.UNREADABLE_INPUT


class DamagedError(ScpError):
    """Stored data or settings are damaged, forked, edited by hand or of a newer format."""

    code = Code.DAMAGED


class StoreError(ScpError):
    """The store cannot be reached, locked or written. Trying again is safe."""

    code = Code.STORE_FAILED


class ProviderError(ScpError):
    """The model provider failed."""

    code = Code.PROVIDER_FAILED


def how_to_install(extra: str) -> str:
    """The fix for an extra that is missing."""
    return f"From your clone of scp-continuity, run: pip install '.[{extra}]'"
