"""The `[handoffs]` table of `scp.toml`."""

from pydantic import Field

from scp.model.base import Frozen, ProjectPath


class HandoffSettings(Frozen):
    root: ProjectPath = Field("savepoints", description="The folder that holds the savepoint folders.")
