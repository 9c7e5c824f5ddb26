"""The SQL store, for SQLite and PostgreSQL. It is slow to import, so only a database's URL leads here."""
