"""The `[audit]` table of `scp.toml`."""

from pydantic import Field

from scp.model.base import Frozen


class AuditSettings(Frozen):
    stale_commits: int = Field(
        20, ge=1, description="Commits since the last close that make the state stale."
    )
