"""How each database is connected to. Transactions are begun by hand, so that a read is one round trip."""

import os
import sqlite3
from functools import partial
from pathlib import Path

from sqlalchemy import Engine, NullPool
from sqlmodel import create_engine

from scp.codes import Code
from scp.errors import StoreError, how_to_install
from scp.store.address import Address

_BUSY_SECONDS = 60
_CLIENT_DEFAULTS = {
    "fallback_application_name": "scp",
    "keepalives_idle": "20",
    "keepalives_interval": "5",
    "keepalives_count": "4",
}
# The keepalives free the lock of a machine that vanished. A commit must be on disk before it is acknowledged.
_SESSION_SETTINGS = """
SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
# Without secure_delete, a deleted project's text would stay in the file's free pages.
_SQLITE_SETTINGS = "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON"
_create_engine = partial(create_engine, isolation_level="AUTOCOMMIT", hide_parameters=True)


def engine_for(address: Address) -> Engine:
    # An engine gets no URL of ours, so no log of its own can show one.
    if address.path:
        return _sqlite_engine(address.path)
    return _postgres_engine(dict(address.parameters))


def _sqlite_engine(path: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            connection.executescript(_SQLITE_SETTINGS)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    return _create_engine("sqlite://", creator=connect, poolclass=NullPool)


def _postgres_engine(parameters: dict[str, str]) -> Engine:
    try:
        import psycopg
    except ImportError:
        fix = how_to_install("postgres")
        raise StoreError("PostgreSQL needs the `postgres` extra.", fix=fix, code=Code.MISSING_EXTRA) from None
    timeout = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or "10"}
    keywords = {**_CLIENT_DEFAULTS, **timeout, **parameters, "client_encoding": "utf8"}

    def connect() -> psycopg.Connection:
        connection = psycopg.connect(psycopg.conninfo.make_conninfo("", **keywords), autocommit=True)
        try:
            connection.execute(_SESSION_SETTINGS)
        except psycopg.Error:
            connection.close()
            raise
        return connection

    return _create_engine(
        "postgresql+psycopg://",
        creator=connect,
        use_native_hstore=False,
        # An overflow connection is closed after each use, and a login costs far more than a query.
        pool_size=16,
        max_overflow=0,
        pool_timeout=_BUSY_SECONDS,
        pool_use_lifo=True,
    )
