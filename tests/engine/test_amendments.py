"""Amending a recorded decision."""

import json

import pytest

from scp.store.files import FileStore
from tests.audit.kit import errors, forge, gated, needs, new_key, only, passed, write
from tests.kit import codes, commit_all, decision, journal, patch, replace, stored_state
from tests.store.places import place, place_of, postgres  # noqa: F401


def amendment(name="D3", **fields):
    return {"amendments": [{"id": name, "reason": "It was unclear", **fields}]}


def settle(project, proposal):
    waiting = project.propose(proposal)
    assert waiting.status == "pending", waiting.findings
    result = project.approve(waiting.pending_id)
    assert result.status == "applied", result.findings
    return result


@pytest.fixture
def decided(project):
    project.propose({"new_decisions": [decision()]})
    return project


def test_an_amendment_sets_and_removes_paths(decided, scp):
    amend = ("amend", "D3", "--reason", "It moved", "--yes")
    scp(*amend, "--path", "loans/**")
    assert decided.state.decisions[-1].paths == ["loans/**"]
    assert scp(*amend, "--path", "loans/**", "--no-paths").code == 2
    scp(*amend, "--no-paths")
    assert decided.state.decisions[-1].paths == []


def test_an_amendment_waits_shows_both_sides_and_can_be_reverted(place, scp):  # noqa: F811
    def run(*arguments, exits=0):
        ran = scp(*place.options, *arguments, "--json")
        assert ran.code == exits, ran.out + ran.err
        return ran.json

    place.init().propose({"new_decisions": [decision()]})
    reference = run("show", "D3")["reference"]
    waiting = run("amend", reference, "--reason", "Unclear", "--context", "Readers asked.", exits=3)
    shown = only(waiting["findings"], "decision_amended")
    assert (shown["before"], shown["after"]) == ("Members asked.", "Readers asked.")
    assert run("show", "D3")["record"]["context"] == "Members asked."

    run("approve", waiting["pending_id"], "--yes")
    assert run("show", reference)["record"]["context"] == "Readers asked."
    assert 'Context: "Members asked." became "Readers asked."' in run("why", "D3")["history"][-1]["story"]
    run("check")

    run("revert", "7", exits=3)
    run("revert", "7", "--yes")
    found = run("show", "D3")
    assert (found["record"]["context"], found["reference"]) == ("Members asked.", reference)
    assert codes(run("audit")) == []


def test_it_waits_under_a_policy_that_asks_for_no_approval(decided, root):
    write(root, "scp.toml", "[policy]\napproval = []\n")
    assert decided.propose(amendment(topics=["loans"])).status == "pending"


@pytest.mark.parametrize("field", ["status", "supersedes", "superseded_by", "date", "source", "body"])
def test_it_changes_no_status_and_no_link(decided, field):
    assert codes(decided.propose(amendment(**{field: "D1"}))) == ["schema"]


def test_it_needs_a_recorded_decision(decided):
    assert codes(decided.propose(amendment("D9", context="New"))) == ["unknown_reference"]


def test_the_same_words_change_nothing(decided):
    assert decided.propose(amendment(context="Members asked.")).status == "unchanged"


def test_it_needs_format_2(format_1, decided):
    assert codes(decided.propose(amendment(context="New"))) == ["upgrade_needed"]


def test_a_patch_cannot_pass_for_one(decided):
    mark = {"op": "add", "path": "/decisions/D3/amended", "value": "1:" + "0" * 32}
    proposal = patch(replace("/decisions/D3/summary", "Lend for ever"), mark)
    assert codes(decided.propose(proposal)) == ["silent_decision_change"]


def test_paths_are_set_and_cleared_on_a_decision_of_the_first_state(project, root):
    settle(project, amendment("D2", paths=["scan/**"]))
    assert stored_state(root)["decisions"][1]["paths"] == ["scan/**"]
    settle(project, amendment("D2", paths=[]))
    assert "paths" not in stored_state(root)["decisions"][1]


def test_a_page_follows_its_new_summary_with_the_links_to_it(decided, root, scp):
    settle(decided, amendment(topics="loans"))
    decided.propose({"new_decisions": [decision("Lend for five weeks", supersedes="D3")]})
    settle(decided, amendment(decision="Lend for a month"))
    assert [path.name for path in root.glob("docs/**/D3-*")] == ["D3-lend-for-a-month.md"]
    assert stored_state(root)["decisions"][2]["superseded_by"] == "D4"
    assert scp("check").code == 0


def test_one_that_waits_conflicts_with_one_that_overtook_it(decided):
    first = decided.propose(amendment(context="Readers asked."))
    settle(decided, amendment(consequences="Shelves are emptier."))
    assert codes(decided.approve(first.pending_id)) == ["conflict"]


def test_a_revert_does_not_undo_a_later_amendment(decided, scp):
    settle(decided, amendment(context="Readers asked."))
    settle(decided, amendment(consequences="Shelves are emptier."))
    assert codes(scp("revert", "7", "--yes", "--json").json) == ["conflict"]


def test_a_pull_request_shows_it_while_it_waits_and_once_it_is_applied(decided, root, scp):
    base = commit_all(root)
    waiting = decided.propose(amendment(context="Readers asked."))
    shown = only(passed(gated(scp, root, base=base)), "decision_amended")
    assert (shown["before"], shown["after"]) == ("Members asked.", "Readers asked.")
    decided.approve(waiting.pending_id)
    shown = only(passed(gated(scp, root, base=base)), "decision_amended")
    assert (shown["before"], "Approved by tester" in shown["message"]) == ("Members asked.", True)


def test_it_survives_a_redaction(decided, root, scp):
    base = commit_all(root)
    settle(decided, amendment(context="Ann Lee asked."))
    assert scp("redact", "-", "--reason", "A name", "--yes", stdin="Ann Lee\n").code == 0
    assert only(passed(gated(scp, root, base=base)), "decision_amended")["after"] == "[redacted] asked."


def test_refusing_it_can_keep_a_confirmation_that_came_with_it(decided, root, scp):
    waiting = decided.propose({**amendment(context="Readers asked."), "confirmations": ["I1"]})
    scp("reject", waiting.pending_id, "--keep-rest")
    assert "Confirmed that I1 still holds" in scp("why", "I1").out
    assert "amended" not in stored_state(root)["decisions"][2]


def waiting_draft(project, root):
    project.propose(amendment(context="Readers asked."))
    store = FileStore(root)
    [waiting] = store.pending(store.load())
    store.drop_pending(waiting.id)
    return waiting.draft


def test_a_pull_request_fails_with_one_that_nobody_approved(decided, root, scp):
    base = commit_all(root)
    forge(root, draft=waiting_draft(decided, root))
    assert errors(gated(scp, root, base=base)) == {"approval_required"}


def test_words_that_are_swapped_while_it_waits_are_rejected(decided, root):
    waiting = decided.propose(amendment(context="Readers asked."))
    path = root / ".scp/pending" / f"{waiting.pending_id}.json"
    stored = json.loads(path.read_text())
    stored["records"][0]["context"] = "Nobody asked."
    path.write_text(json.dumps(stored))
    assert codes(decided.approve(waiting.pending_id)) == ["silent_decision_change"]
    assert len(journal(root)) == 2


@needs("ssh-keygen")
def test_a_signature_covers_words_that_the_state_does_not_hold(decided, root, scp, tmp_path):
    key, signer = new_key(tmp_path, "ann")
    write(root, "scp.toml", f"[policy]\nsigners = [{json.dumps(signer)}]\n")
    base = commit_all(root)
    waiting = decided.propose(amendment(context="Readers asked."))
    scp("approve", waiting.pending_id, "--yes")
    assert errors(gated(scp, root, base=base)) == {"signature_required"}
    scp("approve", waiting.pending_id, "--yes", "--sign", key)
    passed(gated(scp, root, base=base))
