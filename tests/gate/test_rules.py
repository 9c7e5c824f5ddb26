"""Each test starts from a valid project, breaks one thing and expects one named finding."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scp import Project, ScpError
from scp.gate.rules.secrets import _FORMATS
from tests.kit import (
    LIBRARY,
    add,
    codes,
    decision,
    journal,
    longer_loans,
    patch,
    remove,
    replace,
    reply,
    stored_state,
)

SILENT_INVARIANT, SILENT_DECISION = "silent_invariant_change", "silent_decision_change"
FORBID = {"forbid": "psycopg", "in": ["**/*.py"]}


def move(source, path, op="move"):
    return {"op": op, "from": source, "path": path}


REJECTED = {
    "an invariant reworded": (patch(replace("/invariants/I3/text", "Forever")), SILENT_INVARIANT),
    "an invariant removed": (patch(remove("/invariants/0")), SILENT_INVARIANT),
    "an invariant added": (patch(add("/invariants/-", "Fines double daily")), SILENT_INVARIANT),
    "an invariant copied in": (
        patch(move("/constraints/prefs/0", "/invariants/-", "copy")),
        SILENT_INVARIANT,
    ),
    "an invariant's text moved over": (
        patch(move("/constraints/prefs/0", "/invariants/I1/text")),
        SILENT_INVARIANT,
    ),
    "a check added": (patch(add("/invariants/I1/checks", [FORBID])), SILENT_INVARIANT),
    "an invariant's decision set": (patch(add("/invariants/I1/decision", "D1")), SILENT_INVARIANT),
    "the root replaced": (
        patch(replace("", {**LIBRARY, "invariants": LIBRARY["invariants"][:2]})),
        SILENT_INVARIANT,
    ),
    "a patch unlike its request": (
        patch(replace("/invariants/I3/text", "Forever"), **longer_loans()),
        SILENT_INVARIANT,
    ),
    "a removal beside a request": (patch(remove("/invariants/I3"), **longer_loans()), SILENT_INVARIANT),
    "checks beside a request": (
        patch(add("/invariants/I3/checks", [FORBID]), **longer_loans()),
        SILENT_INVARIANT,
    ),
    "a misquote": (longer_loans(current_text="A loan lasts 14 days"), "invariant_request_mismatch"),
    "a request for no invariant": (longer_loans(invariant_id="I9"), "invariant_request_mismatch"),
    "an add over an invariant": (longer_loans(current_text=None), "invariant_request_mismatch"),
    "an old decision as grounds": (longer_loans(required_decision_id="D1"), "missing_decision"),
    "no decision named": (longer_loans(required_decision_id=None), "missing_decision"),
    "a rejected decision as grounds": (
        {**longer_loans(), "new_decisions": [decision(id="D3", status="rejected")]},
        "missing_decision",
    ),
    "a decision reworded": (patch(replace("/decisions/D1/summary", "Use a server")), SILENT_DECISION),
    "a decision removed": (patch(remove("/decisions/D2")), SILENT_DECISION),
    "a decision with no record": (patch(add("/decisions/-", {"summary": "Use a server"})), SILENT_DECISION),
    "a status set by hand": (patch(replace("/decisions/D1/status", "deprecated")), SILENT_DECISION),
    "a rewording beside a supersession": (
        patch(replace("/decisions/D1/summary", "x"), new_decisions=[decision(supersedes=["D1"])]),
        SILENT_DECISION,
    ),
    "a successor that does not claim it": (
        patch(
            replace("/decisions/D1/status", "superseded"),
            add("/decisions/D1/superseded_by", "D3"),
            new_decisions=[decision(id="D3")],
        ),
        SILENT_DECISION,
    ),
    "two successors": (
        {"new_decisions": [decision(supersedes="D1"), decision("B", supersedes="D1")]},
        SILENT_DECISION,
    ),
    "the objective": (patch(replace("/objective", "Sell books")), "silent_constraint_change"),
    "the scope": (patch(add("/scope/in/-", "Fines")), "silent_constraint_change"),
    "the wrong affects": (
        patch(remove("/scope/out/0"), new_decisions=[decision(affects=["/scope/in"])]),
        "silent_constraint_change",
    ),
    "a constraint softened": (
        patch(move("/constraints/hard/1", "/constraints/prefs/-")),
        "silent_constraint_change",
    ),
    "a decision's ID again": ({"new_decisions": [decision(id="D2")]}, "duplicate_id"),
    "one ID for two decisions": (
        {"new_decisions": [decision(id="D3"), decision("B", id="D3")]},
        "duplicate_id",
    ),
    "an action's ID again": (
        patch(add("/next_actions/-", {"id": "A1", "text": "x", "done_when": "y"})),
        "duplicate_id",
    ),
    "an action in two lists": (
        patch(replace("/status/doing", ["A2", "A3"]), replace("/status/blocked", ["A3"])),
        "duplicate_id",
    ),
    "a finished action's ID for new work": (
        patch(add("/status/doing/-", "A1: Paint the door")),
        "duplicate_id",
    ),
    "superseding nothing": ({"new_decisions": [decision(supersedes=["D9"])]}, "unknown_reference"),
    "depending on nothing": (patch(add("/next_actions/A3/depends_on", ["A9"])), "unknown_reference"),
    "an undefined command": (patch(add("/next_actions/A3/check", "rm -rf x")), "unknown_reference"),
    "superseding itself": ({"new_decisions": [decision(id="D3", supersedes=["D3"])]}, "dependency_cycle"),
    "a loop": (
        patch(add("/next_actions/A3/depends_on", ["A4"]), add("/next_actions/A4/depends_on", ["A3"])),
        "dependency_cycle",
    ),
    "no criterion": (patch(add("/next_actions/-", "Make it nicer")), "missing_done_when"),
    "a criterion removed": (patch(remove("/next_actions/A3/done_when")), "missing_done_when"),
    "the version": (patch(replace("/version", 9)), "schema"),
    "the name moved away": (patch(move("/name", "/extensions/name")), "schema"),
    "an unknown key": ({"updates": []}, "schema"),
    "an unknown section": (patch(add("/notes", [])), "schema"),
    "an unknown field": (patch(add("/next_actions/A3/owner", "x")), "schema"),
    "text in place of a list": (patch(add("/status/done", "A2")), "schema"),
    "a verdict on its own evidence": (
        patch(add("/status/done/-", {"id": "A2", "evidence": ["x"], "verified": ["x"]})),
        "schema",
    ),
    "a record without its reasoning": ({"new_decisions": [decision(reasoning="")]}, "schema"),
    "a date with two readings": ({"new_decisions": [decision(date="01/02/2026")]}, "schema"),
    "an artifact outside": (patch(add("/artifacts/-", "../notes.md")), "schema"),
    "an artifact in git's own folder": (patch(add("/artifacts/-", ".git/config")), "schema"),
    "NaN": (patch(add("/extensions/x", float("nan"))), "schema"),
    "half a character": (patch(add("/risks/-", "\ud83d")), "schema"),
    "a missing item": (patch(remove("/next_actions/A2")), "patch_failed"),
    "a failed test": (patch({"op": "test", "path": "/objective", "value": "x"}), "patch_failed"),
    "a file that is not there": (
        patch(add("/status/done/-", {"id": "A2", "evidence": ["file:x.py"]})),
        "false_evidence",
    ),
    "too many operations": (patch(*[add("/risks/-", "x")] * 5001), "too_large"),
    "a large proposal": (patch(add("/risks/-", "x" * 2**20)), "too_large"),
    "growth by copying": (
        patch(*[move("/extensions", f"/extensions/k{n}", "copy") for n in range(60)]),
        "too_large",
    ),
    "deep nesting": (patch(add("/extensions/x", json.loads("[" * 70 + "]" * 70))), "too_large"),
}


@pytest.mark.parametrize(("proposal", "code"), REJECTED.values(), ids=REJECTED)
def test_one_broken_thing_is_rejected_by_name(project, proposal, code):
    result = project.propose(proposal)
    assert (result.status, set(codes(result)), result.changes) == ("rejected", {code}, [])
    assert code in result.repair_prompt
    assert project.state.version == 5


def test_all_findings_come_together(project):
    operations = [
        remove("/risks/9"),
        {"op": "merge"},
        remove("/invariants/I1"),
        add("/next_actions/-", "Tidy"),
    ]
    result = project.propose(patch(*operations, new_decisions=[decision(id="D1")]))
    assert set(codes(result)) == {
        "patch_failed",
        "schema",
        SILENT_INVARIANT,
        "missing_done_when",
        "duplicate_id",
    }


def test_an_invariant_with_a_run_check_can_be_approved_and_restated(project, root):
    (root / "scp.toml").write_text('commands.lint = "true"')
    project.approve(project.propose(longer_loans(proposed_checks=[{"run": "lint"}])).pending_id)
    assert (
        project.propose(patch(replace("/invariants", stored_state(root)["invariants"]))).status == "unchanged"
    )


def test_two_requests_for_one_invariant_are_rejected(project):
    proposal = longer_loans()
    proposal["invariant_change_request"] = [proposal["invariant_change_request"]] * 2
    assert codes(project.propose(proposal)) == ["invariant_request_mismatch"]


WAITING = {
    "a change": longer_loans(),
    "other whitespace": longer_loans(current_text=" A loan  lasts\n21 days"),
    "a quote with its ID": longer_loans(current_text="I3: A loan lasts 21 days"),
    "the same patch by index": patch(replace("/invariants/2", "A loan lasts 28 days"), **longer_loans()),
    "the same patch to the list": patch(
        replace("/invariants", [*LIBRARY["invariants"][:2], "A loan lasts 28 days"]), **longer_loans()
    ),
    "an addition": longer_loans(invariant_id=None, current_text=None, proposed_text="No fines"),
    "a retirement": longer_loans(proposed_text=None),
    "new checks": longer_loans(proposed_text="A loan lasts 21 days", proposed_checks=[FORBID]),
    "a hard constraint": patch(
        remove("/constraints/hard/1"), new_decisions=[decision(affects="/constraints/hard")]
    ),
}


@pytest.mark.parametrize("proposal", WAITING.values(), ids=WAITING)
def test_a_protected_change_by_the_rules_waits_and_is_shown(project, proposal):
    result = project.propose(proposal)
    assert (result.status, codes(result, "warning")) == ("pending", ["approval_required"])
    assert codes(result, "info") in (["invariant_changed"], ["constraint_changed"])
    assert project.state.version == 5
    assert project.approve(result.pending_id).version == 6


def test_a_supersession_is_shown_and_waits_only_if_an_invariant_cites_the_decision(project):
    result = project.propose({"new_decisions": [decision("Use a server", id="D9", supersedes=["D1"])]})
    assert (result.status, codes(result, "info")) == ("applied", ["decision_superseded"])
    assert (project.state.decisions[0].status, project.state.decisions[0].superseded_by) == (
        "superseded",
        "D9",
    )
    assert codes(project.propose({"new_decisions": [decision("Again", supersedes=["D1"])]})) == [
        SILENT_DECISION
    ]
    project.approve(project.propose(longer_loans()).pending_id)
    assert project.propose({"new_decisions": [decision("Shorter", supersedes=["D3"])]}).status == "pending"


SCOPE = patch(add("/scope/in/-", "Fines"), new_decisions=[decision(affects=["/scope/in"])])
NEW_CONSTRAINT = patch(
    add("/constraints/hard/-", "No ads"), new_decisions=[decision(affects=["/constraints/hard"])]
)
LONG_PREFERENCES = patch(*[add("/constraints/prefs/-", f"Preference {n} " + "word " * 30) for n in range(40)])


@pytest.mark.parametrize(
    ("proposal", "statuses"),
    [
        (longer_loans(), ["pending", "pending", "applied"]),
        (SCOPE, ["applied", "pending", "applied"]),
        (NEW_CONSTRAINT, ["applied", "pending", "applied"]),
        ({"new_decisions": [decision(supersedes=["D1"])]}, ["applied", "pending", "applied"]),
        (patch(add("/status/done/-", "A2")), ["applied", "rejected", "applied"]),
        (LONG_PREFERENCES, ["applied", "rejected", "applied"]),
        (patch(remove("/invariants/I1")), ["rejected"] * 3),
    ],
)
def test_the_three_policies(tmp_path, proposal, statuses):
    projects = [
        Project.init(tmp_path / name, LIBRARY, policy=name) for name in ("default", "strict", "autonomous")
    ]
    assert [project.propose(proposal).status for project in projects] == statuses


@pytest.mark.parametrize(
    ("proposal", "code"),
    [
        (patch(add("/status/done/-", "A2")), "missing_evidence"),
        (patch(remove("/next_actions/A3")), "action_dropped"),
        (patch(add("/status/doing/-", "A3: Paint the door")), "action_reworded"),
        (patch(replace("/status/doing", [])), "action_dropped"),
        (patch(add("/risks/-", "D77 may not hold by Q3")), "unknown_mention"),
        (patch(add("/risks/-", "x"), changelog=["Followed I9"]), "unknown_mention"),
        (LONG_PREFERENCES, "over_budget"),
    ],
)
def test_a_warning_lets_the_proposal_through(project, proposal, code):
    result = project.propose(proposal)
    assert (result.status, codes(result, "warning")) == ("applied", [code])


def test_only_a_whole_reply_is_asked_for_a_consistency_check(root):
    project = Project.init(root, LIBRARY, policy="strict")
    proposal = patch(add("/risks/-", "Damp"))
    for text in (reply(proposal).partition("\n\n")[2], reply(proposal).replace(", I3", "")):
        assert codes(project.start().close(text)) == ["missing_consistency_check"]
    assert project.start().close(json.dumps(proposal)).status == "applied"


def test_the_consistency_check_is_reported(project):
    text = reply({}).replace(
        "I1, I2, I3", "records are kept in SQLite; I2\n- My plan references decisions: D1, D8"
    )
    result = project.start().close(text)
    assert (result.consistency.missing_invariants, result.consistency.unknown_decisions) == (["I3"], ["D8"])


def test_an_id_is_never_used_again(project):
    project.propose(patch(add("/risks/-", "Damp")))
    project.propose(patch(remove("/risks/R1")))
    assert codes(project.propose(patch(add("/risks/-", "R1: Mice")))) == ["duplicate_id"]
    assert project.propose(patch(add("/risks/-", "Mice"))).changes[0].key == "R2"


def test_an_action_that_others_depend_on_cannot_vanish(project):
    project.propose(patch(add("/next_actions/A4/depends_on", ["A3"])))
    assert codes(project.propose(patch(remove("/next_actions/A3")))) == ["unknown_reference"]


@pytest.mark.parametrize(
    "operations",
    [
        [add("/status/done/-", "A3")],
        [add("/status/done/-", "A3: Add renewals")],
        [add("/status/done/-", {"id": "A3"})],
        [add("/status/done/A3", "Add renewals")],
        [add("/status/doing/-", "A3"), add("/status/done/-", "A3")],
        [move("/next_actions/A3", "/status/done/-")],
        [remove("/next_actions/0"), add("/status/done/-", "Add renewals")],
        [replace("/status/done", ["Import the catalogue", "A3"])],
    ],
)
def test_an_action_moves_and_keeps_its_criterion(project, root, operations):
    result = project.propose(patch(*operations))
    assert [(change.kind, change.key) for change in result.changes] == [("moved", "A3")]
    assert stored_state(root)["status"]["done"][-1] == LIBRARY["next_actions"][0]
    assert [action.id for action in project.state.next_actions] == ["A4"]


def test_restating_or_reordering_protected_items_is_no_silent_change(project):
    assert project.propose(patch(replace("/invariants", LIBRARY["invariants"]))).status == "unchanged"
    result = project.propose(patch(move("/invariants/I3", "/invariants/0")))
    assert (result.status, result.findings) == ("applied", [])


def test_a_failed_move_loses_nothing_for_the_later_rules_to_blame(project):
    assert codes(project.propose(patch(move("/invariants/0", "/risks/7")))) == ["patch_failed"]


# Joined here, so that no scanner takes this file for a leak.
KEYS = [
    "AKIA" + "Q7ZL3MXW9RTB2KCV",
    "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8",
    "sk-ant-" + "api03-Zk29dLq81mXv7Tb4Rw6Yh3Ju",
]


@pytest.mark.parametrize("secret", [*KEYS, "postgresql://app:" + "t7Gq9zLm2@db.example.com/app"])
def test_a_secret_is_rejected_wherever_it_is_and_never_repeated(project, secret):
    for proposal in (
        patch(add("/risks/-", f"We use {secret}")),
        patch(add("/risks/-", "x"), changelog=[secret]),
        patch(add("/risks/-", secret), remove("/risks/0"), add("/risks/-", "x")),
        patch(replace("/invariants/I1/text", secret)),
        {"new_decisions": [decision(context=secret)]},
    ):
        result = project.propose(proposal)
        assert "secret" in codes(result)
        assert secret not in result.model_dump_json()


@pytest.mark.parametrize(
    "text",
    ["AKIAIOSFODNN7EXAMPLE", "ghp_" + "x" * 36, "postgresql://app:${PASSWORD}@db/app", "task-" + "a1" * 20],
)
def test_a_placeholder_is_no_secret(project, text):
    assert project.propose(patch(add("/risks/-", text))).status == "applied"


@pytest.mark.parametrize("form", _FORMATS.values(), ids=list(_FORMATS))
@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_every_credential_holds_a_mark_of_its_format(form, data):
    credential = data.draw(st.from_regex(form.pattern, alphabet=st.characters(codec="ascii")))
    assert any(mark in credential for mark in form.marks.split())


def test_the_policy_can_allow_a_string(project, root):
    (root / "scp.toml").write_text(f'[policy]\nallowed_secrets = ["{KEYS[0]}"]\n')
    assert project.propose(patch(add("/risks/-", KEYS[0]))).status == "applied"
    assert codes(project.propose(patch(add("/risks/-", KEYS[1])))) == ["secret"]


def test_a_first_state_is_gated_too(root):
    with pytest.raises(ScpError, match="secret"):
        Project.init(root, {"risks": [KEYS[0]]})
    assert not (root / "project_state.json").exists()


def test_extensions_are_held_to_the_users_schema(project, root):
    (root / "scp.toml").write_text('[policy]\nextensions_schema = "own.json"\n')
    (root / "own.json").write_text('{"properties": {"shelves": {"type": "integer"}}}')
    assert project.propose(patch(add("/extensions/shelves", 1))).status == "applied"
    result = project.propose(patch(add("/extensions/shelves", True)))
    assert [(finding.code, finding.path) for finding in result.findings] == [
        ("schema", "/extensions/shelves")
    ]
    assert len(journal(root)) == 2


def test_one_patch_can_plan_an_action_start_it_and_append_to_its_missing_lists(project):
    planned = add("/next_actions/-", {"id": "A5", "text": "Back up", "done_when": "It restores"})
    result = project.propose(
        patch(planned, add("/next_actions/A5/depends_on/-", "A3"), add("/status/doing/-", "A5"))
    )
    assert [(change.section, change.after) for change in result.changes] == [
        ("/status/doing", {**planned["value"], "depends_on": ["A3"]})
    ]


def test_the_largest_id_does_not_stop_new_ones(project):
    result = project.propose({"new_decisions": [decision(id="D999999999"), decision("B")]})
    assert [change.key for change in result.changes] == ["D999999999", "D3"]


def test_a_request_may_name_its_invariant_by_its_text_alone(project):
    assert project.propose(longer_loans(invariant_id=None)).changes[0].key == "I3"
    unknown = longer_loans(invariant_id=None, current_text="No such rule")
    assert codes(project.propose(unknown)) == ["invariant_request_mismatch"]


def test_engine_keys_can_be_read_and_never_written(project):
    reads = patch({"op": "test", "path": "/version", "value": 5}, move("/name", "/extensions/name", "copy"))
    assert project.propose(reads).status == "applied"
    assert codes(project.propose(patch(remove("/version")))) == ["schema"]


def test_a_run_check_must_name_a_defined_command(project):
    assert codes(project.propose(longer_loans(proposed_checks=[{"run": "lint"}]))) == ["unknown_reference"]


def test_a_policy_that_asks_for_no_decision_still_shows_the_change(project, root):
    assert codes(project.propose(patch(add("/scope/in/-", "Fines"))), "info") == []
    (root / "scp.toml").write_text('policy.rules.silent_constraint_change = "off"')
    result = project.propose(patch(add("/scope/in/-", "Fines")))
    assert (result.status, codes(result, "info")) == ("applied", ["constraint_changed"])


def test_a_finding_hides_the_credential_and_keeps_the_rest(project):
    text = f"Use {KEYS[0]} or postgresql://app:" + "t7Gq9zLm2@db/app"
    finding = project.propose(patch(replace("/invariants/I1/text", text))).findings[0]
    assert finding.after == "Use [redacted] or postgresql://app:[redacted]@db/app"


def test_one_proposal_may_bring_a_decision_and_its_successor(project):
    both = {"new_decisions": [decision(id="D3"), decision("Better", id="D4", supersedes="D3")]}
    assert project.propose(both).status == "applied"
    assert [item.status for item in project.state.decisions[2:]] == ["superseded", "accepted"]


def test_a_new_decision_alone_waits_under_no_policy(root):
    project = Project.init(root, LIBRARY, policy="strict")
    assert project.propose({"new_decisions": [decision(status="proposed")]}).status == "applied"
    assert project.propose({"new_decisions": [decision("Agreed", supersedes="D3")]}).status == "applied"


def test_a_request_keeps_the_checks_that_it_does_not_mention(project):
    project.approve(project.propose(longer_loans(proposed_checks=[FORBID])).pending_id)
    again = longer_loans(
        current_text="A loan lasts 28 days", proposed_text="A month", required_decision_id="D4"
    )
    again["new_decisions"] = [decision("Lend for a month", id="D4")]
    for operations in ([], [replace("/invariants/I3/text", "A month")]):
        result = project.propose(patch(*operations, **again), dry_run=True)
        assert (result.status, result.changes[0].after["checks"]) == ("pending", [FORBID])


def test_a_decision_that_is_only_proposed_supersedes_nothing(project):
    assert (
        project.propose({"new_decisions": [decision(status="proposed", supersedes="D1")]}).status == "applied"
    )
    assert project.state.decisions[0].status == "accepted"


def test_an_assigned_id_avoids_those_that_the_proposal_names(project):
    result = project.propose({"new_decisions": [decision("First"), decision("Second", id="D3")]})
    assert [change.key for change in result.changes] == ["D4", "D3"]


def test_a_check_that_was_added_meanwhile_must_still_pass(project, root):
    (root / "scp.toml").write_text('commands.tests = "exit 0"')
    session = project.start()
    project.propose(patch(add("/next_actions/A3/check", "tests")))
    finish = patch(add("/status/done/-", "A3"))
    assert codes(session.close(reply(finish))) == ["false_evidence"]
    assert project.propose(finish).findings == []


def test_dropping_an_actions_check_or_a_blocked_action_is_pointed_out(project, root):
    (root / "scp.toml").write_text('commands.tests = "exit 1"')
    project.propose(patch(add("/next_actions/A3/check", "tests"), add("/status/blocked/-", "A2")))
    (root / "scp.toml").unlink()
    assert project.propose(patch(replace("/next_actions/A3/text", "Renew"))).findings == []
    result = project.propose(patch(remove("/next_actions/A3/check"), remove("/status/blocked/A2")))
    assert codes(result, "warning") == ["check_changed", "action_dropped"]


def test_a_mention_may_name_what_exists_or_once_did(project):
    project.propose(patch(add("/risks/-", "Damp"), add("/risks/-", "Mice")))
    project.propose(patch(remove("/risks/R1")))
    said = decision(context="R1, R2, D1 and I2 led to D8.")
    result = project.propose(patch(remove("/risks/R2"), new_decisions=[said]))
    assert [(finding.code, "D8" in finding.message) for finding in result.findings] == [
        ("unknown_mention", True)
    ]


def test_the_users_schema_checks_formats_and_stays_in_its_own_file(project, root):
    (root / "scp.toml").write_text('[policy]\nextensions_schema = "own.json"\n')
    (root / "own.json").write_text(
        '{"properties": {"opened": {"format": "date"}, "far": {"$ref": "other.json"}}}'
    )
    for name in ("opened", "far"):
        assert codes(project.propose(patch(add(f"/extensions/{name}", "soon")))) == ["schema"]


def test_a_long_objective_is_over_budget_and_only_growth_is_blamed(project):
    def set_to(words):
        update = replace("/objective", "Lend " * words)
        return project.propose(patch(update, new_decisions=[decision(affects="/objective")]))

    assert [codes(set_to(words), "warning") for words in (1200, 1100)] == [["over_budget"], []]


def test_a_first_state_may_lack_a_criterion(scp, root):
    (root / "first.json").write_text('{"next_actions": ["Tidy up"]}')
    ran = scp("init", "--from", "first.json", "--json")
    assert (ran.code, codes(ran.json, "warning")) == (0, ["missing_done_when"])


def test_a_secret_is_found_in_the_key_of_a_first_states_extension(root):
    with pytest.raises(ScpError, match="secret"):
        Project.init(root, {"extensions": {KEYS[0]: True}})


def test_every_protected_change_is_shown_though_errors_are_capped(project):
    additions = [add("/scope/out/-", f"Thing {n}") for n in range(60)]
    assert codes(project.propose(patch(*additions))) == ["silent_constraint_change"] * 50
    result = project.propose(patch(*additions, new_decisions=[decision(affects="/scope/out")]))
    assert codes(result, "info") == ["constraint_changed"] * 60


def test_a_request_does_not_excuse_a_dangling_reference(project):
    dangling = patch(add("/next_actions/A3/depends_on", ["A9"]), **longer_loans())
    assert codes(project.propose(dangling)) == ["unknown_reference"]


def test_a_malformed_decision_is_not_also_reported_as_missing(project):
    proposal = {**longer_loans(), "new_decisions": [decision(id="D3", context="")]}
    assert codes(project.propose(proposal)) == ["schema"]
