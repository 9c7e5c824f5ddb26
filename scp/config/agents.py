"""An entry of the agent registry. An agent's name is declared, not authenticated."""

from typing import Literal

from pydantic import Field

from scp.model.base import Frozen


class Agent(Frozen):
    may: Literal["commit", "reference"] = Field("commit", description="`reference` agents change nothing.")
    sections: list[str] = Field(
        [], description="The parts of the state that it may change, such as `/risks`. Empty means all."
    )
