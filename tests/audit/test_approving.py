import pytest

from tests.audit.kit import write
from tests.kit import codes, longer_loans


@pytest.mark.parametrize("command", [["approve", "--yes"], ["reject"]])
def test_an_agent_settles_only_what_it_may_change(scp, project, root, command):
    write(root, "scp.toml", '[policy.agents.scout]\nsections = ["/risks"]\n')
    name = project.propose(longer_loans()).pending_id
    ran = scp(*command, name, "--agent", "scout", "--json")
    assert (ran.code, set(codes(ran.json))) == (1, {"agent_not_allowed"})
    assert scp(*command, name).code == 0
