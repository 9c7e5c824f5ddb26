import pytest

from tests.branches.team import Team
from tests.kit import commit_all


@pytest.fixture
def team(root, project, scp):
    commit_all(root, "Start")
    return Team(root, scp)


@pytest.fixture
def forked(team):
    """The trunk and `feature` have each made a D3, and the branch's A5 cites its own. We are on the trunk."""
    team.branch("feature")
    team.decide("Branch one")
    team.plan("Carry out D3")
    team.switch("main")
    team.decide("Trunk one")
    return team
