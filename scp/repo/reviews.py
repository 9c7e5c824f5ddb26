"""Approval by review. A review of a pull request approves a proposal only if all of this holds:

1. Its author is a person whom the policy lists, and who wrote no commit of the pull request.
2. It approves, is not dismissed, and is that person's last word on the pull request.
3. The proposal is among the pull request's changes.
4. The commit that was reviewed holds the proposal as it is now.

Whatever the API does not confirm is not approved.
"""

import base64
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from scp.errors import DamagedError
from scp.file_names import JOURNAL_FILE, PENDING_FOLDER
from scp.model.entry import Entry
from scp.model.finding import Finding, from_error
from scp.model.proposed import Approval, Pending
from scp.repo.branches import file_at
from scp.repo.git import git, prefix
from scp.repo.github import GitHub, GitHubError, NotFoundError, current_pull, pull_in_ref
from scp.store.pending_file import id_in_name, parse_pending, standing

_MOST_COMMITS = 250
"""GitHub lists no more of a pull request."""
_REVIEW_ADDRESS = re.compile(r"/pull/([0-9]{1,9})#")
_HOW_IT_WAITS = {"approval", "deferred", "time", "base", "base_version", "follows"}


@dataclass
class Answer:
    """What the reviews say of one proposal."""

    approvals: list[Approval] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    """For each review that does not count, a sentence that says why."""


class _Pull(NamedTuple):
    approved: list[tuple[Approval, str]]
    """Each review that meets the first two rules, with the commit that it is for."""
    reasons: list[str]
    files: set[str]


class Reviews:
    """It asks for each pull request once, and asks nothing more after a failure."""

    def __init__(self, root: Path) -> None:
        self.failures: list[Finding] = []
        self._root = root
        self._github = GitHub.from_environment()
        self._folder = prefix(root)
        self._answers: dict[str, list[Any]] = {}

    def of_own_proposal(self, proposal: Pending, reviewers: Sequence[str]) -> Answer:
        """For a file of the pull request that this workflow runs for."""
        return self._of_file(filter(None, [current_pull()]), proposal.id, _is_same_as(proposal), reviewers)

    def of_merged_proposal(self, proposal: Pending, commit: str, reviewers: Sequence[str]) -> Answer:
        """For a file that came to the trunk, or to a merge queue, with this commit."""
        return self._of_file(self._pulls_of(commit), proposal.id, _is_same_as(proposal), reviewers)

    def of_own_entry(self, entry: Entry, reviewers: Sequence[str]) -> Answer:
        """For a line that this workflow's pull request adds to the journal."""

        def holds(commit: str) -> bool:
            return entry.line.encode() in (file_at(self._root, commit, JOURNAL_FILE) or b"")

        return self._ask(filter(None, [current_pull()]), JOURNAL_FILE.__eq__, holds, reviewers)

    def of_claim(
        self, claim: Approval, proposal_id: str, is_same: Callable[[Pending], bool], reviewers: Sequence[str]
    ) -> Answer:
        """For a stored approval by review. It is true if it is among the answer's approvals."""
        numbers = map(int, _REVIEW_ADDRESS.findall(claim.review or "")[:1])
        return self._of_file(numbers, proposal_id, is_same, reviewers)

    def _of_file(
        self, numbers: Iterable[int], name: str, is_same: Callable[[Pending], bool], reviewers: Sequence[str]
    ) -> Answer:
        def holds(commit: str) -> bool:
            return any(map(is_same, self._proposal_at(commit, name)))

        return self._ask(numbers, lambda file: id_in_name(file) == name, holds, reviewers)

    def _ask(
        self,
        numbers: Iterable[int],
        is_its_file: Callable[[str], bool],
        holds: Callable[[str], bool],
        reviewers: Sequence[str],
    ) -> Answer:
        answer = Answer()
        if self._github is None or not reviewers:
            return answer
        with self._noting_failure():
            for number in numbers:
                pull = self._read_pull(number, reviewers)
                if not any(map(is_its_file, pull.files)):
                    continue
                answer.reasons += pull.reasons
                for approval, commit in pull.approved:
                    if holds(commit):
                        answer.approvals.append(approval)
                    else:
                        answer.reasons.append(
                            f"{approval.by} approved a commit that does not hold it as it is now."
                        )
            return answer
        return Answer(reasons=[self.failures[0].message])

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (GitHubError, KeyError, TypeError, ValueError, AttributeError) as error:
            if not isinstance(error, GitHubError):
                error = GitHubError("GitHub's answer is not in the form that it documents.")
            self.failures = self.failures or [from_error(error).as_warning()]

    def _read_pull(self, number: int, reviewers: Sequence[str]) -> _Pull:
        last_words = {}
        for review in self._list(f"pulls/{number}/reviews"):
            # A deleted account's review has no user.
            if review["user"] and review["state"] in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED"):
                last_words[review["user"]["login"]] = review
        pull = _Pull([], [], set())
        if not last_words:
            return pull
        commits = self._list(f"pulls/{number}/commits")
        for login, review in last_words.items():
            flaw = _find_flaw(review, commits, reviewers)
            if flaw:
                pull.reasons.append(f"{login} {flaw}.")
            else:
                approval = Approval(by=login, how="review", review=review["html_url"])
                pull.approved.append((approval, review["commit_id"]))
        for file in self._list(f"pulls/{number}/files"):
            if file["filename"].startswith(self._folder):
                pull.files.add(file["filename"].removeprefix(self._folder))
        return pull

    def _pulls_of(self, commit: str) -> Iterator[int]:
        # The API knows no pull request for a commit of a merge queue, whose branches are named after theirs.
        queued = git(
            self._root,
            "for-each-ref",
            "--format=%(refname)",
            "--contains",
            commit,
            "refs/remotes/origin/gh-readonly-queue",
        )
        numbers = [number for number in map(pull_in_ref, (queued or "").split()) if number]
        numbers += [pull["number"] for pull in self._list(f"commits/{commit}/pulls")]
        yield from dict.fromkeys(numbers)

    def _proposal_at(self, commit: str, proposal_id: str) -> Iterable[Pending]:
        """The proposal as that commit has it, if it does. A squash leaves the commit out of every clone."""
        assert self._github
        files = {}
        with suppress(NotFoundError, DamagedError):
            for listed in self._github.get(f"contents/{self._folder}{PENDING_FOLDER}", ref=commit):
                name = posixpath.join(PENDING_FOLDER, listed["name"])
                if id_in_name(name) == proposal_id:
                    file = self._github.get(f"contents/{self._folder}{name}", ref=commit)
                    files[name] = parse_pending(base64.b64decode(file["content"]), name)
            return standing(files).values()
        return []

    def _list(self, path: str) -> list[Any]:
        assert self._github
        if self.failures:
            raise GitHubError("An earlier request failed.")
        if path not in self._answers:
            self._answers[path] = list(self._github.get_all(path))
        return self._answers[path]


def _find_flaw(review: Any, commits: list[Any], reviewers: Sequence[str]) -> str | None:
    """Why the review does not count, as the rest of a sentence that starts with its author."""
    login = review["user"]["login"].lower()
    writers = [commit[role] or {} for commit in commits for role in ("author", "committer")]
    if review["state"] == "DISMISSED":
        return "gave a review that was dismissed"
    if review["state"] != "APPROVED":
        return "asks for changes"
    if review["user"]["type"] != "User":
        return "is a bot"
    if login not in map(str.lower, reviewers):
        return "is not among the policy's reviewers"
    if any(writer.get("login", "").lower() == login for writer in writers):
        return "wrote a commit of the pull request"
    if len(commits) >= _MOST_COMMITS:
        return f"may have written a commit, since GitHub lists only the first {_MOST_COMMITS}"
    if not re.fullmatch(r"[0-9a-f]{40,64}", review["commit_id"] or ""):
        return "approved a commit that is gone"
    return None


def _is_same_as(proposal: Pending) -> Callable[[Pending], bool]:
    """An approval at a terminal, given after the review, changes nothing that was reviewed."""
    content = proposal.model_dump(exclude=_HOW_IT_WAITS)
    return lambda other: other.model_dump(exclude=_HOW_IT_WAITS) == content
