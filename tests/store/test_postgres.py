"""Fleets and lost connections. SCP_FULL_SIZE=1 runs the fleets with 64 clients and 20 closes each."""

import itertools
import os
import time
from dataclasses import replace

import pytest

from scp.errors import StoreError
from scp.store.sql import database as connections
from tests import postgres as servers
from tests.kit import codes, decision, longer_loans, reply
from tests.manual import CHECKOUT, blocks
from tests.store import fleet
from tests.store.relay import relay_to
from tests.store.test_contract import risk

CLIENTS, CLOSES = (64, 20) if os.environ.get("SCP_FULL_SIZE") == "1" else (8, 6)


@pytest.fixture
def place(place_of):
    return place_of("postgres")


@pytest.fixture
def relay(postgres):
    with relay_to(postgres.port) as relay:
        yield relay


@pytest.fixture
def relayed(place, postgres, relay):
    return replace(place, location=place.location.replace(f":{postgres.port}/", f":{relay.port}/"))


def test_a_fleet_loses_nothing(place):
    place.init()
    with fleet.running(fleet.decide_in_turn, CLIENTS, place.location, place.name, CLOSES, False) as results:
        pass
    assert {status for outcomes in results for _, _, status in outcomes} == {"applied"}
    fleet.assert_nothing_lost(place, results, CLIENTS * CLOSES)


def test_a_fleet_loses_nothing_when_the_server_crashes_in_the_middle(place, postgres):
    place.init()
    store, total = place.store(), CLIENTS * CLOSES
    with fleet.running(fleet.decide_in_turn, CLIENTS, place.location, place.name, CLOSES, True) as results:
        deadline = time.monotonic() + 60 + total / 5
        while store.load().version < 5 + total // 4 and time.monotonic() < deadline:
            time.sleep(0.01)
        reached = store.load().version
        postgres.stop()
        postgres.start()
    fleet.assert_nothing_lost(place, results, total)
    assert 5 < reached < 5 + total


@pytest.mark.parametrize("delivered", [False, True], ids=["request lost", "answer lost"])
def test_a_close_applies_once_wherever_the_connection_is_lost(relayed, relay, delivered):
    project = relayed.init()
    for step in itertools.count(1):
        session = project.start()
        relay.cut_at(step, delivered=delivered)
        result = session.close(reply({"new_decisions": [decision(f"Choice {step}")]}))
        has_cut = relay.has_cut
        relay.cut_at(None)
        assert (result.status, result.version, project.state.version) == ("applied", 5 + step, 5 + step)
        if not has_cut:
            break
    assert step > 10


def test_a_close_applies_once_when_another_writer_gets_in_during_the_loss(place, relayed, relay):
    project, rival, failures = relayed.init(), place.project(), []
    for step in itertools.count(1):
        session, text = project.start(), reply({"new_decisions": [decision(f"Choice {step}")]})
        relay.cut_at(step, delivered=True, then=lambda step=step: rival.propose(risk(f"Risk {step}")))
        try:
            session.close(text)
        except StoreError as error:
            failures.append(error.code)
            assert session.close(text).status == "applied"
        has_cut = relay.has_cut
        relay.cut_at(None)
        if not has_cut:
            break
    assert set(failures) == {"store_moved"}
    assert [item.summary for item in rival.state.decisions[2:]] == [f"Choice {n + 1}" for n in range(step)]
    assert len(rival.state.risks) == step - 1


def test_holding_and_approving_happen_once_wherever_the_answer_is_lost(place, relayed, relay):
    project = relayed.init()
    for step in itertools.count(1):
        texts = {
            "current_text": project.state.invariants[2].text,
            "proposed_text": f"A loan lasts {step} weeks",
        }
        proposal = longer_loans(**texts, required_decision_id=f"D{step + 2}")
        proposal["new_decisions"] = [decision(f"Lend for {step} weeks")]
        relay.cut_at(step, delivered=True)
        assert project.approve(project.propose(proposal).pending_id).version == 5 + step
        has_cut = relay.has_cut
        relay.cut_at(None)
        if not has_cut:
            break
    assert step > 15 and place.sql("SELECT count(*) FROM scp_pending") == [(0,)]


def test_a_server_that_stays_down_is_reported_and_the_same_handle_carries_on(
    place, postgres, scp, monkeypatch
):
    monkeypatch.setattr(connections, "RECONNECT_SECONDS", 0.1)
    session, text = place.init().start(), reply(risk("Floods"))
    postgres.stop()
    try:
        with pytest.raises(StoreError) as raised:
            session.close(text)
        ran = scp("status", "--json", *place.options)
    finally:
        postgres.start()
    assert (raised.value.code, ran.code, codes(ran.json)) == ("store_unreachable", 4, ["store_unreachable"])
    assert postgres.password not in f"{raised.value}{ran.out}{ran.err}"
    assert session.close(text).version == 6


def test_commits_are_durable_even_where_the_server_would_not_wait(place):
    place = replace(place, location=f"{place.location}?options=-c%20synchronous_commit%3Doff")
    assert place.sql("SHOW synchronous_commit") == [("off",)]
    place.init()
    show = place.store().database.read(lambda c: c.exec_driver_sql("SHOW synchronous_commit").scalar())
    assert show == "on"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_uses_connections_of_its_own(place):
    place.init()
    database = place.store().database

    def backend():
        return database.read(
            lambda connection: connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        )

    own = backend()
    if (child := os.fork()) == 0:
        try:
            os._exit(int(backend() == own))
        finally:
            os._exit(2)
    assert (os.waitpid(child, 0)[1], backend()) == (0, own)


def test_a_role_can_be_kept_from_changing_the_policy_or_the_past(place, scp):
    place.init()
    page = (CHECKOUT / "docs/databases.md").read_text(encoding="utf-8")
    [grants] = [block.content for block in blocks(page) if block.info == "sql"]
    place.sql("CREATE ROLE agent LOGIN PASSWORD 'for-this-test'", *grants.splitlines())
    agent = replace(place, location=f"postgresql://agent:for-this-test@{place.location.partition('@')[2]}")
    assert agent.project().start().close(reply(risk("Floods"))).status == "applied"
    assert agent.project().propose(longer_loans()).status == "pending"
    ran = scp("store", "policy", "--set", "autonomous", *agent.options)
    assert ran.code == 4 and "permission denied" in ran.err


@pytest.mark.parametrize(("required", "outcome"), [("", pytest.skip), ("1", pytest.fail)])
def test_an_absent_server_skips_unless_it_is_required(monkeypatch, required, outcome):
    monkeypatch.setattr(servers, "programs", lambda: None)
    monkeypatch.setenv("SCP_REQUIRE_POSTGRES", required)
    with pytest.raises(BaseException, match="not installed") as raised:
        servers.skip_or_fail_if_absent()
    assert raised.type is outcome.Exception
