"""The `[planning]` table of `scp.toml`."""

from pydantic import Field

from scp.model.base import Frozen, Text


class PlanningSettings(Frozen):
    min_tasks: int = Field(5, ge=1, description="The fewest tasks in a phase's plan.")
    max_tasks: int = Field(8, ge=1, description="The most open tasks in a phase's plan.")
    baselines: list[Text] = Field(
        ["test", "build", "lint", "audit"],
        description="The named commands that `scp survey baselines` runs, if they are defined.",
    )
