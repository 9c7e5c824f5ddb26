"""A process that records decisions until it is killed."""

from itertools import count

from scp import Project
from tests.kit import decision


def write_forever(root, first, pipe):
    project = Project.open(root)
    for number in count(first):
        if project.propose({"new_decisions": [decision(f"Choice {number}")]}).status != "rejected":
            pipe.send(number)
