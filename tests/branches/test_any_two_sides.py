"""Whatever two sides did, a merge refuses and writes nothing, or leaves a journal that passes the gate."""

import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch as mocked

from hypothesis import given, settings
from hypothesis import strategies as st

from scp import Project
from scp.engine.branches.choices import Choices
from scp.engine.branches.merge import merge
from scp.engine.workspace import Workspace
from scp.model.proposed import Approval
from scp.store.files import FileStore
from tests.branches.team import assert_sound
from tests.kit import LIBRARY, add, codes, decision, patch, remove, replace, tracked_bytes

JOURNAL = ".scp/journal.jsonl"
words = st.sampled_from(["red", "green", "after D3", "see A5"])
actions = st.sampled_from(["A3", "A4", "A5"])


def reword_invariant(name, text):
    def proposal(state):
        current = next((item.text for item in state.invariants if item.id == name), None)
        reason = f"D{max(int(item.id[1:]) for item in state.decisions) + 1}"
        request = {"invariant_id": name, "current_text": current, "proposed_text": text, "reason": "Why not"}
        return {
            "new_decisions": [decision(id=reason)],
            "invariant_change_request": {**request, "required_decision_id": reason},
        }

    return proposal


operations = st.one_of(
    st.builds(lambda text: add("/next_actions/-", {"text": text, "done_when": text}), words),
    st.builds(lambda name, text: replace(f"/next_actions/{name}/text", text), actions, words),
    st.builds(lambda name, other: add(f"/next_actions/{name}/depends_on", [other]), actions, actions),
    st.builds(lambda name: remove(f"/next_actions/{name}"), actions),
    st.builds(add, st.sampled_from(["/status/done/-", "/status/doing/0", "/next_actions/0"]), actions),
    st.builds(
        add, st.sampled_from(["/risks/0", "/constraints/prefs/-", "/extensions/x", "/interfaces/x/-"]), words
    ),
    st.builds(
        replace, st.sampled_from(["/constraints/prefs/0", "/risks/0/text", "/status/doing/0/text"]), words
    ),
    st.builds(remove, st.sampled_from(["/constraints/prefs/0", "/risks/0", "/extensions/x"])),
)
proposals = st.one_of(
    st.builds(lambda found: patch(*found), st.lists(operations, min_size=1, max_size=2)),
    st.builds(patch, operations),
    st.builds(
        lambda text, old: {"new_decisions": [decision(text, supersedes=old)]},
        words,
        st.sampled_from([[], ["D1"], ["D3"]]),
    ),
    st.builds(reword_invariant, st.sampled_from(["I3", "I4"]), st.one_of(words, st.none())),
    st.builds(
        lambda path, text: patch(
            replace(path, text), new_decisions=[decision(affects=[path.removesuffix("/0")])]
        ),
        st.sampled_from(["/objective", "/constraints/hard/0"]),
        words,
    ),
)
work = st.lists(proposals, min_size=2, max_size=5)


def carry_out(root, work):
    project = Project.open(root)
    for proposal in work:
        result = project.propose(proposal(project.state) if callable(proposal) else proposal)
        if result.status == "pending":
            project.approve(result.pending_id)


def merged(root, first, second, keep):
    """With no git to ask, the side whose lines come first counts as the trunk."""
    (root / JOURNAL).write_bytes((first / JOURNAL).read_bytes() + (second / JOURNAL).read_bytes())
    before = tracked_bytes(root)
    result = merge(Workspace(FileStore(root)), Choices(keep, approval=Approval(by="tester", how="flag")))
    if result.status == "rejected":
        assert keep != "trunk" and tracked_bytes(root) == before
        unsettled = {"conflict", "missing_decision", "silent_decision_change"} if keep is None else set()
        assert set(codes(result)) <= {"unknown_reference", "dependency_cycle", *unsettled}, result.findings
        return False
    assert_sound(root)
    return True


@settings(max_examples=settings().max_examples // 6)
@given(st.lists(st.tuples(work, work, st.sampled_from([None, "trunk", "branch"])), min_size=1, max_size=2))
def test_a_branch_merges_the_trunk_again_and_again(rounds):
    no_git = mocked.multiple("scp.repo.branches", git=lambda *_, **__: None, git_bytes=lambda *_: None)
    with tempfile.TemporaryDirectory() as folder, no_git:
        Project.init(trunk := Path(folder, "trunk").resolve(), state=LIBRARY)
        branch = shutil.copytree(trunk, trunk.with_name("branch"))
        for on_trunk, on_branch, keep in rounds:
            carry_out(trunk, on_trunk)
            carry_out(branch, on_branch)
            if not merged(branch, trunk, branch, keep):
                return
            decisions = {item.id: item.summary for item in Project.open(branch).state.decisions}
            assert {
                item.id: item.summary for item in Project.open(trunk).state.decisions
            }.items() <= decisions.items()
