"""Create the tables."""

from alembic import op
from sqlalchemy import Boolean, Column, ForeignKey, Integer, Text, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "scp_projects",
        Column("name", Text, primary_key=True),
        Column("head", Text, nullable=False),
        Column("version", Integer, nullable=False),
        Column("state", Text, nullable=False),
    )
    op.create_table(
        "scp_entries",
        _project(),
        Column("position", Integer, primary_key=True),
        Column("hash", Text, nullable=False),
        Column("depth", Integer),
        Column("line", Text, nullable=False),
        UniqueConstraint("project", "hash", name="scp_entries_hash"),
        UniqueConstraint("project", "depth", name="scp_entries_depth"),
    )
    op.create_table(
        "scp_pending",
        _project(),
        Column("id", Text, primary_key=True),
        Column("proposal", Text, nullable=False),
    )
    op.create_table(
        "scp_policies",
        _project(),
        Column("number", Integer, primary_key=True),
        Column("time", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("version", Integer, nullable=False),
        Column("files", Text, nullable=False),
    )
    op.create_table(
        "scp_sessions",
        _project(),
        Column("id", Text, primary_key=True),
        Column("started", Text, nullable=False, index=True),
        Column("is_open", Boolean, nullable=False),
        Column("ticket", Text, nullable=False),
    )


def _project() -> Column[str]:
    return Column("project", Text, ForeignKey("scp_projects.name", ondelete="CASCADE"), primary_key=True)
