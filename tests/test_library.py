import asyncio
import contextlib
import inspect
import json
import logging
import threading

import pytest

from scp import Database, Project, Proposal, ScpError
from scp.integrations.tools import Tools
from scp.store.files import FileStore
from tests.kit import add, edit_state, patch, reply

RISK = patch(add("/risks/-", "Damp"))


def test_a_round_trip_prints_nothing(project, root, capfd):
    session = Project.open(root).start(task="Add renewals")
    assert [message["role"] for message in session.messages] == ["system", "user"]
    result = session.close(reply(RISK, "Renewals work."))
    assert (session.version, result.status, result.version, result.work_output) == (
        5,
        "applied",
        6,
        "Renewals work.",
    )
    assert capfd.readouterr() == ("", "")


def test_check_and_audit_report_a_hand_edit(project, root):
    assert project.check().ok and asyncio.run(project.aaudit()).ok
    edit_state(root, lambda state: state["invariants"].pop())
    assert not project.audit().ok
    assert "silent_invariant_change" in [finding.code for finding in project.check().findings]


def test_errors_derive_from_one_class(tmp_path, project):
    with pytest.raises(ScpError, match="scp init"):
        Project.open(tmp_path)
    with pytest.raises(ScpError, match="must be text"):
        project.start().close(None)


def test_a_proposal_may_be_a_model_and_the_state_is_a_copy(project):
    assert project.propose(Proposal.model_validate(patch(add("/extensions/x", [None])))).status == "applied"
    project.state.extensions["x"].append(1)
    assert project.state.extensions == {"x": [None]}


def test_a_result_shares_nothing_with_the_engine(project):
    project.propose(RISK).changes[0].after["text"] = "Spoiled"
    assert project.state.risks[0].text == "Damp"


def test_awaiting_does_not_block_the_loop(project, root):
    locked, release = threading.Event(), threading.Event()

    def hold_the_lock():
        with FileStore(root).locked():
            locked.set()
            release.wait(30)

    async def main():
        session = await project.astart()
        threading.Thread(target=hold_the_lock).start()
        locked.wait(30)
        closing = asyncio.create_task(session.aclose(reply(RISK)))
        await asyncio.sleep(0.05)
        assert not closing.done()
        release.set()
        return await closing

    assert asyncio.run(main()).status == "applied"


def test_events_are_silent_unless_asked_and_never_hold_the_reply(project, caplog):
    caplog.set_level(logging.DEBUG)
    project.start()
    assert caplog.records == []
    caplog.set_level(logging.INFO, logger="scp")
    project.start().close(reply(RISK, "Private words"))
    assert [json.loads(record.message)["event"] for record in caplog.records] == [
        "session.started",
        "proposal.applied",
    ]
    assert "Private" not in caplog.text and "Damp" not in caplog.text


def test_the_event_of_a_dry_run_says_so(project, caplog):
    caplog.set_level(logging.INFO, logger="scp")
    project.propose(RISK, dry_run=True)
    project.propose(RISK)
    assert [json.loads(record.message)["dry_run"] for record in caplog.records] == [True, False]


RIGHT = {"text": "webcam", "texts": "webcam", "reason": "Why", "item_id": "I1", "old": 1, "version": 1}
RIGHT |= {"proposal": {}, "pending_id": "p-1", "session_id": "s-1", "callback": print, "name": "acme"}
RIGHT |= {"answer": "Hello", "arguments": {}, "chunks": []}
FLAGS = {"chat", "dry_run", "keep_replies", "keep_rest", "second_opinion", "semantic"}


def test_no_argument_of_the_wrong_type_raises_anything_but_our_error(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project.root)
    database = Database(f"sqlite:///{tmp_path}/memory.db")
    database.init("acme", {"objective": "Lend books"})
    calls = [
        method
        for owner in (project, database, Tools(project))
        for name, method in inspect.getmembers(owner, inspect.ismethod)
        if not name.startswith("_") and not inspect.iscoroutinefunction(method)
    ]
    assert len(calls) > 25
    for call in calls:
        parameters = inspect.signature(call).parameters.values()
        needed = {one.name: RIGHT[one.name] for one in parameters if one.default is one.empty}
        for name in {one.name for one in parameters} - FLAGS:
            for wrong in (object(), [5], 2.5, -1, None):
                with contextlib.suppress(ScpError):
                    call(**{**needed, name: wrong})


@pytest.mark.parametrize(
    "options", [{"limit": "5"}, {"limit": None}, {"budget": "400"}, {"files": None}, {"files": "a.py"}]
)
def test_the_error_names_the_argument(project, options):
    with pytest.raises(ScpError, match=f"`{next(iter(options))}` must be"):
        project.context("Renew", **options)
