"""Which of the trunk's proposal files a merge applies, in which order, and with whose approval.

The check of a pull request asks the same, so its verdict is what the merge then does.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from scp.config.load import load_config
from scp.errors import ScpError
from scp.model.proposed import Approval, Pending
from scp.repo.branches import arrivals_in, file_at
from scp.repo.reviews import Reviews
from scp.repo.signatures import is_protected
from scp.store.pending_file import after_those_followed, oldest_first


def line_up(
    root: Path, revision: str, files: Mapping[str, Pending], reviews: Reviews, reviewers: list[str]
) -> list[Pending]:
    """The proposals to apply, in the order in which git brought their files to the revision.

    So it makes no difference whether a merge runs after each pull request or after several.
    """
    commits = arrivals_in(root, revision, files)
    places = {commit: place for place, commit in enumerate(dict.fromkeys(commits.values()))}
    commit_of = {files[name].id: commit for name, commit in commits.items()}
    proposals = oldest_first(list(files.values()))
    proposals.sort(key=lambda proposal: places.get(commit_of.get(proposal.id, ""), len(places)))
    queue = []
    for proposal in proposals:
        commit = commit_of.get(proposal.id)
        approvals = []
        if commit and reviewers and may_need_review(proposal):
            named = _named_before(root, commit, reviewers)
            approvals = reviews.of_merged_proposal(proposal, commit, named).approvals
        queue.append(with_review(proposal, approvals))
    return after_those_followed([proposal for proposal in queue if proposal.deferred or proposal.approval])


def may_need_review(proposal: Pending) -> bool:
    return not proposal.deferred or any(map(is_protected, proposal.changes))


def with_review(proposal: Pending, reviews: list[Approval]) -> Pending:
    """The proposal with the approval that counts. A review that only its file claims does not."""
    approval = proposal.approval
    if reviews:
        approval = reviews[0]
    elif not proposal.deferred or (approval and approval.how == "review"):
        approval = None
    return proposal.model_copy(update={"approval": approval})


def _named_before(root: Path, commit: str, reviewers: list[str]) -> list[str]:
    """A pull request cannot name its own reviewer."""
    with suppress(ScpError):
        earlier = load_config(partial(file_at, root, f"{commit}^")).policy.reviewers
        return [login for login in reviewers if login in earlier]
    return []
