"""The `[handoffs]` table of `scp.toml`."""

from pydantic import Field

from scp.model.base import Frozen, ProjectPath, Text


class HandoffSettings(Frozen):
    root: ProjectPath = Field("savepoints", description="The folder that holds the savepoint folders.")
    test_command: Text = Field(
        "test", description="The entry of `[commands]` whose passing tests pause and resume count."
    )
