"""The `[search]` table of `scp.toml`."""

from pydantic import Field

from scp.model.base import Frozen


class SearchSettings(Frozen):
    semantic: bool = Field(
        False, description="Fuse keywords with a local embedding model (the `semantic` extra)."
    )
    budget: int = Field(400, ge=0, description="The most tokens for what is retrieved for a session's task.")
