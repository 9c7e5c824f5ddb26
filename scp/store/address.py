"""A database's URL. It may hold a password, so messages show only what is built from its harmless parts."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from scp.codes import Code
from scp.errors import UsageError

FORMS = "Give sqlite:///PATH or postgresql://USER@HOST:PORT/DATABASE."
_URL = re.compile(r"\s*(?:[\w+.:-]{2,}://|(?:sqlite|postgres)[\w+]*:)|.*\bpassword\s*=", re.IGNORECASE)
_SCHEME = re.compile(r"(sqlite3?|postgres(?:ql)?)(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)
_SERVER = re.compile(
    r"(?:(?P<user>[^:@/?]*)(?::(?P<password>[^@/?]*))?@)?"
    r"(?:\[(?P<bracketed>[^\]@]+)\]|(?P<host>[^:@/?]*))(?::(?P<port>[0-9]{1,5}))?"
    r"(?:/(?P<dbname>[^@?]*))?(?:\?(?P<query>[^@]*))?"
)


@dataclass(frozen=True)
class Address:
    shown: str
    """The URL without its password and options."""
    path: Path | None = None
    """A SQLite database's file."""
    parameters: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """libpq's keywords for a PostgreSQL database."""


def is_url(location: object) -> bool:
    """Whether it was meant as a database, even if it is misspelt."""
    return isinstance(location, str) and bool(_URL.match(location))


def parse_address(url: str, folder: Path = Path()) -> Address:
    """Read a database's URL. A relative SQLite path starts from `folder`."""
    match = _SCHEME.fullmatch(url.strip())
    if match is None or not unquote(match[2]).isprintable():
        raise _bad("The store is not a SQLite or PostgreSQL URL.")
    scheme, rest = match.groups()
    if scheme.lower().startswith("sqlite"):
        return _sqlite(rest, folder)
    return _postgres(rest)


def _sqlite(rest: str, folder: Path) -> Address:
    if rest in ("", "/", "/:memory:") or not rest.startswith("/") or "?" in rest:
        raise _bad(
            "A SQLite URL names a file, and takes no options.",
            "Give sqlite:///relative/path.db or sqlite:////absolute/path.db.",
        )
    path = Path(rest[1:])
    if rest.startswith("/~/"):
        path = path.expanduser()
    path = (folder / path).resolve()
    return Address(f"sqlite:///{path.as_posix()}", path)


def _postgres(rest: str) -> Address:
    # Guessing where a password ends could put a piece of it into a host's name, and so into a message.
    match = _SERVER.fullmatch(rest)
    if match is None:
        raise _bad(
            "The PostgreSQL URL cannot be read.",
            "Give postgresql://USER@HOST:PORT/DATABASE. In a password or an option, write @ as %40, / as %2F "
            "and ? as %3F; or set PGPASSWORD.",
        )
    parts = {name: unquote(value) for name, value in match.groupdict().items() if value and name != "query"}
    if "bracketed" in parts:
        parts["host"] = parts.pop("bracketed")
    # To libpq, a plus sign is no space.
    query = (match["query"] or "").replace("+", "%2B")
    parts.update(parse_qsl(query))
    return Address(_shown_url(parts), parameters=tuple(sorted(parts.items())))


def _shown_url(parts: dict[str, str]) -> str:
    user = f"{parts['user']}@" if "user" in parts else ""
    host = parts.get("host", "")
    host = f"[{host}]" if ":" in host else host.replace("/", "%2F")
    port = f":{parts['port']}" if parts.get("port") else ""
    return f"postgresql://{user}{host}{port}/{parts.get('dbname', '')}"


def _bad(message: str, fix: str = FORMS) -> UsageError:
    return UsageError(message, fix=fix, code=Code.BAD_STORE_URL)
