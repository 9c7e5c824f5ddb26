"""The Markdown closeout: a whole pack, decision records and a changelog."""

import pytest

from scp import Project
from tests.kit import LIBRARY, add, codes, journal, patch

RECORD = """
DECISION D3 (5 March 2026)
Context: Members keep books for longer than a loan lasts.
Decision: {}
Alternatives considered: Leave it; Charge fines
Reasoning: Fewer late returns
Consequences / tradeoffs: Books are out for longer
Reversal conditions: Queues grow
"""
BY_HAND = """Here is the updated pack.

**PROJECT MEMORY PACK v6 (Last updated: 2026-03-05)**

**1) Objective**
Lend books for a village library

**2) Scope**
* In scope: Loans, Reservations
* Out of scope: E-books

**3) Constraints**
* **Hard constraints:** Reading history is never shared; Works offline
* **Preferences:** Plain HTML

**4) Invariants (must not change without explicit decision)**
* Records are kept in SQLite
* Members are known by
  card number
* A loan lasts 21 days

**5) Key Decisions (with rationale)**
* D1: Run on the front-desk computer — because There is no server
* D2: Scan ISBNs with a webcam — because Scanners cost money

**6) Current State**
* Completed: A1: Import the catalogue, A2: Print overdue letters
* In progress: A3
* Blocked: none

**7) Interfaces / Artifacts (source of truth)**
* API endpoints / function signatures:
  * GET /loans

**8) Known Issues / Risks**
* The printer jams

**9) Open Questions (owner + target date if applicable)**
* Q1: Do we charge fines? (owner: the board, target: 2026-04-01)

**10) Next Actions (ordered, each with acceptance criteria)**
* A4: Add reservations (Done when: A returned book is held for its reserver)
* A5: Back up nightly (Done when: a restore (from USB) works)

CHANGELOG (since v5)
- Finished the letters
"""


def test_a_closeout_as_a_model_writes_it(project):
    result = project.start().close(BY_HAND + RECORD.format("Print letters weekly"))
    state = project.state
    assert (result.status, codes(result, "warning")) == ("applied", ["missing_evidence"])
    assert [action.id for action in state.status.done] == ["A1", "A2"]
    assert state.status.doing[0].done_when == "A loan can be renewed twice"
    assert state.next_actions[-1].done_when == "a restore (from USB) works"
    assert (state.open_questions[0].owner, state.open_questions[0].target_date) == ("the board", "2026-04-01")
    assert (state.interfaces, state.decisions[-1].summary) == (
        {"api_endpoints": ["GET /loans"]},
        "Print letters weekly",
    )


def test_a_pack_starts_a_project(scp, root):
    (root / "pack.md").write_bytes(
        BY_HAND.replace("A3", "Renewals")
        .replace("* D", "*\xa0\x1b[1mD")
        .replace("\n", "\r\n")
        .encode("utf-16")
    )
    assert scp("init", "--from", "pack.md", "--json").json["version"] == 6
    state = Project.open(root).state
    assert [(item.id, item.text) for item in state.invariants][1] == (
        "I2",
        "Members are known by card number",
    )
    assert state.constraints.hard == LIBRARY["constraints"]["hard"]
    assert state.decisions[0].rationale == "There is no server"


@pytest.mark.parametrize(
    ("change", "status", "code"),
    [
        (lambda pack: pack.partition("9) Open")[0], "rejected", "truncated_reply"),
        (lambda pack: pack.partition("- A4")[0], "rejected", "action_dropped"),
        (lambda pack: pack + pack, "rejected", "ambiguous_proposal"),
        (lambda pack: pack.replace("21 days", "28 days"), "rejected", "silent_invariant_change"),
        (lambda pack: pack.replace("  - Works offline\n", ""), "rejected", "silent_constraint_change"),
        (
            lambda pack: pack.replace("6) Cur", "- D3: New — because x\n6) Cur"),
            "rejected",
            "silent_decision_change",
        ),
        (lambda pack: pack.replace("with a webcam", "by hand"), "unchanged", "decision_reworded"),
        (
            lambda pack: pack.replace("21 days", "28 days") + RECORD.format("A loan lasts 28 days"),
            "pending",
            "approval_required",
        ),
        (
            lambda pack: pack.replace("in SQLite", "in Excel") + RECORD.format("Lend for longer"),
            "rejected",
            "silent_invariant_change",
        ),
    ],
)
def test_a_closeout_meets_the_same_gate(project, change, status, code):
    session = project.start()
    result = session.close(change(session.pack))
    assert result.status == status
    assert code in [finding.code for finding in result.findings]


def test_what_the_pack_left_out_is_kept(root):
    project = Project.init(root, {**LIBRARY, "risks": [f"Shelf {n} may sag" for n in range(1, 201)]})
    session = project.start()
    assert "R1:" not in session.pack
    result = session.close(session.pack.replace("- R200: Shelf 200 may sag\n", "- Mice\n"))
    assert [(change.kind, change.key) for change in result.changes] == [
        ("removed", "R200"),
        ("added", "R201"),
    ]


def closed(project, change):
    session = project.start()
    return session.close(change(session.pack))


def test_an_unrelated_record_justifies_no_change_of_scope(project):
    def drop(decided):
        return closed(project, lambda pack: pack.replace("  - Reservations\n", "") + RECORD.format(decided))

    assert codes(drop("Print reservations weekly")) == ["silent_constraint_change"]
    assert codes(drop("Take reservations out of scope"), "info") == ["constraint_changed"]


def test_records_under_other_headings_are_read_and_end_where_they_end(project, root):
    first = RECORD.format("One").replace("DECISION D3 (5 March 2026)", "### D3: One (2026-03-05)")
    second = (
        RECORD.format("Two").replace("DECISION D3 (5 March 2026)", "**Another**")
        + "Supersedes: none (D1 holds)"
    )
    ending = "\n\nTell me if you need more.\n\n## Changelog v5 → v6\n- Two decisions\n"
    result = closed(
        project, lambda pack: f"```sh\nmake\n```\n\n{pack}\n## New decisions\n{first}{second}{ending}"
    )
    entry = journal(root)[-1]
    assert [(r["decision"], r["reversal_conditions"]) for r in entry["records"]] == [
        ("One", "Queues grow"),
        ("Two", "Queues grow"),
    ]
    assert (entry["records"][0]["date"], entry["notes"]) == ("2026-03-05", ["Two decisions"])
    assert (project.state.decisions[0].status, result.work_output) == ("accepted", "```sh\nmake\n```")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- R1: Damp", "- (unchanged from v6)"),
        ("Completed:\n  - A1: Import the catalogue", "Completed: no change"),
        ("Completed:\n  - A1: Import", "Completed: A1 Import"),
        ("Blocked: (none)", "Blocked: None currently."),
        (" (Done when: A loan can be renewed twice)", "\n  - **Done when:** A loan can be renewed twice"),
    ],
)
def test_other_ways_to_say_the_same_change_nothing(project, old, new):
    project.propose(patch(add("/risks/-", "Damp")))
    assert old in project.start().pack
    assert closed(project, lambda pack: pack.replace(old, new)).status == "unchanged"


def test_a_semicolon_in_brackets_does_not_part_items(project):
    closed(project, lambda pack: pack.replace("Blocked: (none)", "Blocked: Labels (no ink; on order)"))
    assert [action.text for action in project.state.status.blocked] == ["Labels (no ink; on order)"]


def test_a_closeout_that_ends_inside_its_last_action_is_cut_off(project):
    assert codes(closed(project, lambda pack: pack.partition("is held")[0])) == ["truncated_reply"]
