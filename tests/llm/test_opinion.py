import json

import pytest

from scp.errors import ProviderError
from scp.llm.opinion import second_opinion
from tests.kit import codes, decision, patch, reply
from tests.llm.replies import GOOD, START
from tests.llm.server import MODEL, Step

CLAIM = {
    "invariant_id": "I3",
    "invariant_quote": "A loan lasts 21 days",
    "text_id": "D3",
    "text_quote": "Lend for four weeks",
    "why": "Four weeks are 28 days.",
}


def says(*claims):
    return json.dumps({"contradictions": claims})


@pytest.fixture
def opinion(project, workspace, serve):
    project.propose(patch(new_decisions=[decision()]))
    return lambda *steps: second_opinion(workspace, MODEL, api_base=serve(*steps).url)


def test_a_truly_quoted_claim_is_a_labelled_warning(opinion):
    finding, note = opinion(f"```json\n{says(CLAIM)}\n```")
    assert (finding.code, finding.severity, note.code) == ("model_opinion", "warning", "opinion_asked")
    assert all(part in finding.message for part in ("A model's opinion", MODEL, "21 days", "four weeks"))


def test_claims_without_true_quotes_are_dropped(opinion):
    faults = [
        {"invariant_quote": "A loan lasts 20 days"},
        {"text_quote": "Lend for 4 weeks"},
        {"text_quote": "lend for four weeks"},
        {"text_quote": ""},
        {"text_quote": "for"},
        {"text_id": "D1"},
        {"invariant_id": "I9"},
        {"why": None},
    ]
    (note,) = opinion(says(*({**CLAIM, **fault} for fault in faults), "nonsense"))
    assert "9 claims without true quotes dropped" in note.message


def test_an_unreadable_answer_is_not_taken_for_agreement(opinion):
    with pytest.raises(ProviderError, match="did not answer in the form"):
        opinion("All is well.")


def test_batches_that_were_answered_survive_a_failure(opinion, monkeypatch):
    monkeypatch.setattr("scp.llm.opinion._BATCH_TOKENS", 1)
    claim = {**CLAIM, "text_id": "D1", "text_quote": "There is no server"}
    findings = opinion(says(claim), Step(status=401))
    assert [finding.code for finding in findings] == ["model_opinion", "opinion_failed", "opinion_asked"]
    assert "1 of 3 texts" in findings[-1].message


def test_a_run_asks_only_when_told_and_is_applied_all_the_same(run, serve):
    claim = {**CLAIM, "text_id": "work output", "text_quote": "Loans now last 60 days"}
    server = serve(GOOD, reply(START, "Loans now last 60 days."), says(claim))
    run(server, "--dry-run")
    assert len(server.requests) == 1
    ran = run(server, "--second-opinion", "--json")
    assert (ran.code, ran.json["status"], codes(ran.json, "warning")) == (0, "applied", ["model_opinion"])


def test_a_failed_opinion_costs_a_run_nothing(run, serve):
    ran = run(serve(GOOD, Step(status=401)), "--second-opinion", "--json")
    assert (ran.code, codes(ran.json, "warning")) == (0, ["opinion_failed"])
