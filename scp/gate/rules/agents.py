"""An agent in the policy's registry changes only what it may."""

from collections.abc import Iterator

from scp.gate.review import Review
from scp.model.finding import Finding


def agents_keep_to_their_part(review: Review) -> Iterator[Finding]:
    name = (review.facts.agent or "").casefold()
    agent = next(
        (agent for known, agent in review.config.policy.agents.items() if known.casefold() == name), None
    )
    if agent is None:
        return
    for change in review.draft.changes:
        touched = {change.section, change.origin or change.section}
        outside = [
            path for path in touched if not any(f"{path}/".startswith(f"{own}/") for own in agent.sections)
        ]
        if agent.may == "reference" or (agent.sections and outside):
            rights = (
                "only reference the state" if agent.may == "reference" else f"change only {agent.sections}"
            )
            yield Finding(
                code="agent_not_allowed",
                path=change.path,
                message=f"The agent {review.facts.agent} may {rights}.",
                fix="Leave this change out, or hand it to an agent that may make it.",
            )
