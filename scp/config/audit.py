"""The `[audit]` table of `scp.toml`."""

from pydantic import Field

from scp.model.base import Frozen, Text


class AuditSettings(Frozen):
    stale_commits: int = Field(
        20, ge=1, description="Commits since the last close that make the state stale."
    )
    stalled_days: int = Field(
        14, ge=0, description="Days after which work in progress or blocked is reported."
    )
    pending_days: int = Field(7, ge=0, description="Days after which a proposal that waits is a warning.")
    pattern_timeout: float = Field(
        5, gt=0, le=3600, description="Seconds that an invariant's pattern may take on one file."
    )
    accepted: dict[str, Text] = Field(
        {}, description="Known audit findings: the reason for each, by its ID or code."
    )
