"""What a driver's error means: whether to try again, and what to tell the user."""

import re

from sqlalchemy.exc import DBAPIError, OperationalError, SQLAlchemyError

from scp.codes import Code
from scp.errors import StoreError
from scp.store.address import Address
from scp.text.display import clip, one_line, without_passwords

# libpq gives no code for a failed connection, only words.
_SERVER_IS_BUSY = re.compile(r"too many (?:clients|connections)|connection slots|the database system is")
_WILL_NOT_PASS = re.compile(r"authentication failed|no password supplied|does not exist|pg_hba\.conf")
_LOCK_WAIT_ENDED = ("55P03", "SQLITE_BUSY")
# The SQLSTATE classes of a broken connection, and of a server that is shutting down.
_CONNECTION_CLASSES = ("08", "57P")
_FIXES = {
    "42501": "Grant this role the rights that it needs on the scp_ tables.",
    "25006": "The server is read-only; connect to the primary.",
    "53100": "Free some disk space on the server, then try again.",
    "22P05": "Use a database whose encoding is UTF8.",
    "SQLITE_FULL": "Free some disk space, then try again.",
    "SQLITE_NOTADB": "Name a SQLite file, or a path where there is no file yet.",
    "SQLITE_CORRUPT": "Restore the database from a backup.",
    "SQLITE_CANTOPEN": "Check that the path is a file, in a folder that exists and is writable.",
    "SQLITE_READONLY": "Make the file and its folder writable.",
}


def is_passing(error: SQLAlchemyError, address: Address, *, has_answered: bool) -> bool:
    """Whether trying again may help."""
    if address.path or not _is_about_the_connection(error):
        return False
    cause = _cause(error)
    if _SERVER_IS_BUSY.search(cause):
        return True
    # A server that has never answered is more likely misnamed than restarting, so that fails at once.
    return has_answered and not _WILL_NOT_PASS.search(cause)


def failure(error: SQLAlchemyError, address: Address) -> StoreError:
    """Turn a driver's error into ours, with a fix."""
    code = _code(error)
    cause = clip(_cause(error), 300).rstrip(".")
    if code in _LOCK_WAIT_ENDED:
        return lock_timeout()
    if not address.path and _is_about_the_connection(error):
        fix = "Check the URL, the password and the server, then try again. A reply sent again applies once."
        return StoreError(f"Cannot reach {address.shown}: {cause}.", fix=fix, code=Code.STORE_UNREACHABLE)
    fix = _FIXES.get(code or "", "Check the URL and the database, then try again.")
    return StoreError(f"Cannot use {address.shown}: {cause}.", fix=fix)


def lock_timeout() -> StoreError:
    return StoreError(
        "Another writer has held the project's lock for too long.",
        fix="Wait for it or end it, then try again; or raise lock_timeout in scp.toml.",
        code=Code.LOCK_TIMEOUT,
    )


def _is_about_the_connection(error: SQLAlchemyError) -> bool:
    if isinstance(error, DBAPIError) and error.connection_invalidated:
        return True
    if not isinstance(error, OperationalError):
        return False
    code = _code(error)
    return not code or code.startswith(_CONNECTION_CLASSES)


def _code(error: SQLAlchemyError) -> str | None:
    original = getattr(error, "orig", None)
    return getattr(original, "sqlstate", None) or getattr(original, "sqlite_errorname", None)


def _cause(error: SQLAlchemyError) -> str:
    """The first line only: later ones can quote a row."""
    original = getattr(error, "orig", None) or error
    first, _, _ = str(original).strip().partition("\n")
    return without_passwords(one_line(first.removeprefix("connection failed: ")))
