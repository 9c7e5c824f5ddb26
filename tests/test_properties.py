"""What holds for any patch, any reply and any text."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scp import Project
from scp.gate.diff import diff
from scp.gate.normalise import normalise
from scp.model.canonical import state_hash
from scp.model.ids import IdPool
from scp.model.replay import apply, undo
from scp.model.sections import empty_state
from scp.model.state_hasher import StateHasher
from scp.reply.parse import parse_reply
from scp.store import history
from scp.store.files import FileStore
from tests.kit import LIBRARY, reply, stored_state, tracked_bytes
from tests.strategies import ordinary_proposals, patches, states, texts


@pytest.fixture(autouse=True)
def no_git(monkeypatch):
    """These projects are in no repository, and starting git to hear so takes a third of the time."""
    monkeypatch.setattr("scp.repo.git._run", lambda *_, **__: None)


@contextmanager
def fresh(state=LIBRARY, policy=None):
    with tempfile.TemporaryDirectory() as folder:
        yield Project.init(folder, state=state, policy=policy), Path(folder)


def protected(state):
    by_id = {item["id"]: item for item in state["invariants"] + state["decisions"]}
    return by_id, state["objective"], sorted(state["constraints"]["hard"]), sorted(state["scope"]["in"])


@settings(max_examples=settings.default.max_examples * 3)
@given(patches)
def test_no_patch_alone_changes_a_protected_item_and_a_rejection_changes_no_byte(proposal):
    with fresh(policy="autonomous") as (project, root):
        state, files = stored_state(root), tracked_bytes(root)
        result = project.propose(proposal)
        assert protected(stored_state(root)) == protected(state)
        assert (tracked_bytes(root) == files) == (result.status != "applied")


@given(st.lists(st.one_of(ordinary_proposals, patches), max_size=5))
def test_replaying_the_journal_gives_each_state_and_undoing_it_does_too(proposals):
    with fresh() as (project, root):
        seen = {5: stored_state(root)}
        for proposal in proposals:
            version = project.propose(proposal).version
            seen[version] = stored_state(root)
        store = FileStore(root)
        head = store.load()
        assert json.dumps(history.replay(store.chain(head.entry.hash))) == json.dumps(stored_state(root))
        assert {version: history.version(store, head, version).state for version in seen} == seen


@given(states, states)
def test_changes_lead_from_any_state_to_any_other_and_back(first, second):
    before, after = (
        normalise(s, empty_state(), IdPool(empty_state(), {}), adopting=True)[0] for s in (first, second)
    )
    changes = diff(before, after)
    assert apply(before, changes) == after
    assert undo(after, changes) == before


@settings(max_examples=settings.default.max_examples // 3)
@given(ordinary_proposals, st.sampled_from(["Done.", 'A sample:\n```json\n{"pmp_updates": []}\n```', "{}"]))
def test_no_prefix_of_a_reply_gives_anything_but_its_whole_proposal(proposal, work):
    for text in (reply(proposal, work), json.dumps(proposal), json.dumps({"work_output": work, **proposal})):
        assert parse_reply(text).proposal == proposal
        for end in range(len(text)):
            parsed = parse_reply(text[:end])
            assert parsed.problem or parsed.proposal == proposal, text[:end]


@given(st.one_of(ordinary_proposals, patches), texts)
def test_a_dry_run_and_a_real_close_agree(proposal, work):
    with fresh() as (project, root):
        session, files = project.start(), tracked_bytes(root)
        dry = session.close(reply(proposal, work), dry_run=True)
        assert tracked_bytes(root) == files
        real = session.close(reply(proposal, work))
        assert (dry.status, dry.changes, dry.findings) == (real.status, real.changes, real.findings)


@given(states, st.sampled_from([100, 900]))
def test_a_rendered_pack_read_back_changes_nothing(state, budget):
    with fresh(state) as (project, root):
        for pack in (None, (root / "docs/project_memory_pack.md").read_text(encoding="utf-8")):
            session = project.start(budget=budget)
            result = session.close(pack or session.pack)
            assert (result.status, result.changes, result.findings) == ("unchanged", [], [])


@settings(max_examples=15)
@given(st.lists(states, min_size=2, max_size=3), st.integers(0, 450), texts)
def test_the_hasher_of_many_states_agrees_with_the_plain_hash(documents, length, text):
    hasher = StateHasher()
    shared = [{"text": f"{text} {number}"} for number in range(length)]
    for document in documents:
        for items in (shared, [*shared, True], [*shared, 1], shared[1:]):
            state = {**document, "head": "left out", "extensions": {text: items, "empty": {}}}
            assert hasher.hash(state) == state_hash(state)
