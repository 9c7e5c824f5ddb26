"""The tables. Documents are kept as text, exactly as in files: a JSON column would respell what was hashed."""

from sqlalchemy import Text, UniqueConstraint
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Row(SQLModel, registry=registry()):
    """A registry of our own keeps these tables out of a host program's `SQLModel.metadata`."""


class ProjectRow(Row, table=True):
    __tablename__ = "scp_projects"

    name: str = Field(primary_key=True, sa_type=Text)
    head: str = Field(sa_type=Text)
    version: int
    state: str = Field(sa_type=Text)


class EntryRow(Row, table=True):
    __tablename__ = "scp_entries"
    __table_args__ = (
        UniqueConstraint("project", "hash", name="scp_entries_hash"),
        UniqueConstraint("project", "depth", name="scp_entries_depth"),
    )

    project: str = Field(primary_key=True, foreign_key="scp_projects.name", ondelete="CASCADE", sa_type=Text)
    position: int = Field(primary_key=True, description="The line's place in a journal file.")
    hash: str = Field(sa_type=Text)
    depth: int | None = Field(description="Steps from the first entry. None on a branch that was merged in.")
    line: str = Field(sa_type=Text)


class PendingRow(Row, table=True):
    __tablename__ = "scp_pending"

    project: str = Field(primary_key=True, foreign_key="scp_projects.name", ondelete="CASCADE", sa_type=Text)
    id: str = Field(primary_key=True, sa_type=Text)
    proposal: str = Field(sa_type=Text)


class PolicyRow(Row, table=True):
    """The newest is in force. Git does not see a policy change here, so the older ones stay."""

    __tablename__ = "scp_policies"

    project: str = Field(primary_key=True, foreign_key="scp_projects.name", ondelete="CASCADE", sa_type=Text)
    number: int = Field(primary_key=True)
    time: str = Field(sa_type=Text)
    author: str = Field(sa_type=Text)
    version: int
    files: str = Field(sa_type=Text)


class SessionRow(Row, table=True):
    __tablename__ = "scp_sessions"

    project: str = Field(primary_key=True, foreign_key="scp_projects.name", ondelete="CASCADE", sa_type=Text)
    id: str = Field(primary_key=True, sa_type=Text)
    started: str = Field(sa_type=Text, index=True)
    is_open: bool
    ticket: str = Field(sa_type=Text)
