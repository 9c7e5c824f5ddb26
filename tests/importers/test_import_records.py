"""Importing a folder of records, importing it again, and checking its files afterwards."""

import runpy
from pathlib import Path

import pytest

from scp import Project
from scp.engine.commit import commit
from scp.engine.route import Route
from scp.engine.submission import Submission
from scp.engine.workspace import Workspace
from scp.importers.discovery import importable
from scp.importers.sources import source_findings
from scp.model.change import Change
from scp.model.draft import Draft
from scp.repo.tree import WorkingTree
from scp.store.history import records_of
from scp.store.locations import open_store
from tests.kit import codes, decision, journal, stored_state, tracked_bytes

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def record(number, title, status="Accepted", date="2024-03-15", decided="We will do so."):
    return (
        f"# {number}. {title}\n\nDate: {date}\n\n## Status\n\n{status}\n\n## Context\n\nMembers asked.\n\n"
        f"## Decision\n\n{decided}\n"
    )


def write(folder, name, text):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


def standing(root):
    return {d["id"]: (d["status"], d.get("superseded_by")) for d in stored_state(root)["decisions"]}


def noticed(root):
    store = open_store(root, None)

    return [(f.code, f.severity, f.file) for f in source_findings(WorkingTree(root), store, store.load())]


@pytest.fixture
def adr(root):
    Project.init(root)
    write(root, "doc/adr/0001-paper.md", record(1, "Keep paper cards"))
    write(root, "doc/adr/0005-fines.md", record(5, "Drop fines", "Proposed"))
    write(root, "doc/adr/README.md", "# Records\n")
    return root / "doc/adr"


@pytest.fixture
def imported(adr, scp):
    assert scp("import", "doc/adr").code == 0
    return adr


def test_records_keep_their_numbers_and_their_files(adr, scp, root):
    before = tracked_bytes(adr)
    result = scp("import", "doc/adr", "--json").json
    assert result["records"][0] == {
        "id": "D1",
        "source": "doc/adr/0001-paper.md",
        "title": "Keep paper cards",
        "status": "accepted",
        "date": "2024-03-15",
        "superseded_by": None,
    }
    assert result["skipped"] == [{"source": "doc/adr/README.md", "reason": "it is an index or a guide"}]
    assert standing(root) == {"D1": ("accepted", None), "D5": ("proposed", None)}
    assert journal(root)[-1]["records"][0]["body"] == record(1, "Keep paper cards")
    assert tracked_bytes(adr) == before
    assert not list(root.glob("docs/decisions/*"))


def test_a_dry_run_and_a_second_import_list_the_same_and_write_nothing(adr, scp, root):
    untouched = tracked_bytes(root)
    dry = scp("import", "doc/adr", "--dry-run", "--json").json
    assert tracked_bytes(root) == untouched
    first = scp("import", "doc/adr", "--json").json
    once = tracked_bytes(root)
    again = scp("import", "doc/adr", "--json").json
    assert (again["status"], tracked_bytes(root)) == ("unchanged", once)
    assert dry["records"] == first["records"] == again["records"]
    assert dry["skipped"] == first["skipped"] == again["skipped"]


def test_a_taken_or_repeated_number_gives_way(project, scp, root):
    write(root, "adr/0002-a.md", record(2, "Taken", "Superseded by ADR-4"))
    write(root, "adr/0004-b.md", record(4, "Free"))
    write(root, "adr/0006-c.md", record(6, "Twin"))
    write(root, "adr/0006-d.md", record(6, "Other twin"))
    result = scp("import", "adr", "--json").json
    assert [(r["id"], r["superseded_by"]) for r in result["records"]] == [
        ("D7", "D4"),
        ("D4", None),
        ("D6", None),
        ("D8", None),
    ]
    assert "number_taken" in codes(result, "info")
    assert scp("import", "adr", "--json").json["status"] == "unchanged"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Superseded by [2. Scan](0002-scan.md)", "Accepted"),
        ("Superseded by ADR-0002", "Accepted"),
        ("Superseded by 2", "Accepted"),
        ("Superseded by Scan the cards", "Accepted"),
        ("[Superseded](./0002-scan.html)", "Accepted"),
        ("Accepted\n\nSuperseded by:\n- [Scan](https://example.com/adr/0002-scan.md#top)", "Accepted"),
        ("Accepted\n\n> **Note**: This ADR has been superseded by `0002-scan.md`.", "Accepted"),
        ("Accepted\n\n## Links\n\n* Superseded by [ADR-2][next]", "Accepted"),
        ("Superseded (2024-05-01) by ADR 2", "Accepted"),
        ("Superseded", "Accepted\n\nSupersedes [1. Paper](0001-paper.md)"),
        ("Accepted", "Accepted; supersedes ADR-0001"),
        ("Accepted", "Accepted\n\n**Replaces:** ADR-1"),
        ("Accepted", "Accepted\n\n## Summary\n\nThis decision supersedes [ADR 1](0001-paper.md)."),
    ],
)
def test_supersession_may_be_stated_on_either_side(adr, scp, root, old, new):
    write(adr, "0001-paper.md", record(1, "Keep paper cards", old))
    write(adr, "0002-scan.md", record(2, "Scan the cards", new))
    assert scp("import", "doc/adr").code == 0
    assert (standing(root)["D1"], standing(root)["D2"]) == (("superseded", "D2"), ("accepted", None))
    assert scp("import", "doc/adr", "--json").json["status"] == "unchanged"


@pytest.mark.parametrize(
    "new",
    [
        "Accepted\n\nAmends [1. Paper](0001-paper.md)",
        "Accepted\n\nPartially supersedes ADR-1",
        "Accepted\n\nSupersedes the part on ink in ADR-1",
        "Accepted\n\nSupersedes: none (see ADR-1)",
        "Proposed\n\nSupersedes ADR-1",
        "Rejected\n\nSupersedes ADR-1",
    ],
)
def test_amending_or_merely_proposing_supersedes_nothing(adr, scp, root, new):
    write(adr, "0002-scan.md", record(2, "Scan the cards", new))
    scp("import", "doc/adr")
    assert standing(root)["D1"] == ("accepted", None)


def test_records_that_supersede_each_other_or_nothing_still_import(adr, scp, root):
    write(adr, "0002-a.md", record(2, "A", "Superseded by ADR-3"))
    write(adr, "0003-b.md", record(3, "B", "Superseded by ADR-2"))
    write(adr, "0004-c.md", record(4, "C", "Superseded by ADR-99"))
    result = scp("import", "doc/adr", "--json").json
    assert (result["status"], codes(result, "warning")) == ("applied", ["unknown_successor"] * 2)


def test_a_date_with_two_readings_follows_its_folder_or_is_flagged(adr, scp):
    def dates():
        result = scp("import", "doc/adr", "--dry-run", "--json").json
        return result["records"][1]["date"], codes(result, "warning")

    write(adr, "0002-a.md", record(2, "A", date="03/04/2024"))
    assert dates() == (None, ["ambiguous_date"])
    write(adr, "0003-b.md", record(3, "B", date="25/04/2024"))
    assert dates() == ("2024-04-03", [])
    write(adr, "0003-b.md", record(3, "B", date="04/25/2024"))
    assert dates() == ("2024-03-04", [])
    write(adr, "0004-c.md", record(4, "C", date="25/04/2024"))
    assert dates() == (None, ["ambiguous_date"])


@pytest.mark.parametrize(
    ("before", "after", "date"),
    [
        ("2024-10-20", "2024-12-01", "2024-11-02"),
        ("2024-01-20", "2024-02-01", "2024-02-11"),
        ("2024-01-20", "2024-12-01", None),
        ("2022-01-20", "2022-02-01", None),
    ],
)
def test_neighbouring_records_settle_a_date_only_if_one_reading_is_far_off(adr, scp, before, after, date):
    for number, day in enumerate([before, "02/11/2024", after], 2):
        write(adr, f"000{number}-a.md", record(number, f"Step {number}", date=day))
    result = scp("import", "doc/adr", "--dry-run", "--json").json
    assert result["records"][2]["date"] == date
    assert codes(result, "warning") == ([] if date else ["ambiguous_date"])


def test_a_table_of_steps_names_a_successor_whose_file_name_has_a_version(adr, scp, root):
    steps = "|Field|Value|\n|-|-|\n|Created|Proposed (2024-03-15)|\n|Changed|Accepted (2024-03-16)|\n"
    prose = "\n## Decision\n\nWe will do so.\n"
    write(adr, "ADR0012V01-ink.md", f"# Ink\n\n{steps}|Superseded||\n{prose}")
    write(adr, "ADR0020V02R01-toner.md", f"# Toner\n\n{steps}|Superseded||\n{prose}")
    scp("import", "doc/adr")
    assert standing(root)["D12"] == ("accepted", None)
    write(adr, "ADR0012V01-ink.md", f"# Ink\n\n{steps}|Superseded|Superseded (2024-05-01): 0020|\n{prose}")
    scp("import", "doc/adr")
    assert (standing(root)["D12"], noticed(root)) == (("superseded", "D20"), [])


@pytest.mark.parametrize(
    ("fields", "code"),
    [({"date": "2024-02-31"}, "unreadable_date"), ({"status": "Simmering"}, "unclear_status")],
)
def test_what_cannot_be_read_is_flagged_with_its_line(adr, scp, fields, code):
    write(adr, "0002-a.md", record(2, "A", **fields))
    (finding,) = scp("import", "doc/adr", "--json").json["findings"]
    assert (finding["code"], finding["file"]) == (code, "doc/adr/0002-a.md")
    assert (adr / "0002-a.md").read_text().split("\n")[finding["line"] - 1].endswith(*fields.values())


def test_a_new_status_is_recorded_and_is_no_rewrite(imported, scp, root):
    write(
        imported,
        "0001-paper.md",
        record(1, "Keep paper cards", "Superseded by [ADR 6](0006-scan.md)", "2024-06-01"),
    )
    write(imported, "0006-scan.md", record(6, "Scan the cards"))
    assert noticed(root) == [("source_changed", "warning", "doc/adr/0001-paper.md")]
    result = scp("import", "doc/adr", "--json").json
    assert "decision_superseded" in codes(result, "info")
    assert standing(root) == {"D1": ("superseded", "D6"), "D5": ("proposed", None), "D6": ("accepted", None)}
    assert noticed(root) == []


def test_a_proposed_record_may_be_reworded_in_place(imported, scp, root):
    write(imported, "0005-fines.md", record(5, "Drop fines", "Proposed", decided="For children."))
    assert scp("import", "doc/adr").code == 0
    assert scp("show", "D5", "--json").json["record"]["decision"] == "For children."
    write(imported, "0005-fines.md", record(5, "Halve fines", decided="For all."))
    scp("import", "doc/adr")
    assert [(d["id"], d["summary"], d["status"]) for d in stored_state(root)["decisions"]][1:] == [
        ("D5", "Halve fines", "accepted")
    ]


def test_a_rewritten_accepted_record_is_noticed_and_superseded_never_replaced(imported, scp, root):
    write(imported, "0001-paper.md", record(1, "Keep paper cards", decided="We will not."))
    assert noticed(root) == [("source_rewritten", "error", "doc/adr/0001-paper.md")]
    assert "source_rewritten" in codes(scp("check", "--json").json)
    scp("import", "doc/adr")
    assert (standing(root)["D1"], standing(root)["D6"]) == (("superseded", "D6"), ("accepted", None))
    assert scp("show", "D1", "--json").json["record"]["decision"] == "We will do so."
    assert scp("check").code == 0
    write(imported, "0001-paper.md", record(1, "Keep paper cards"))
    scp("import", "doc/adr")
    assert (standing(root)["D6"], standing(root)["D7"]) == (("superseded", "D7"), ("accepted", None))
    assert scp("import", "doc/adr", "--json").json["status"] == "unchanged"


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace("Accepted\n", "Accepted\n\nIn truth we burn the cards.\n"),
        lambda text: text.replace("Keep paper", "Burn paper"),
        lambda text: text + "\nStatus: but we burn the cards.\n",
        lambda text: text + "\n```\nburn cards\n```\n",
    ],
)
def test_a_rewrite_is_noticed_wherever_it_stands(imported, root, rewrite):
    write(imported, "0001-paper.md", rewrite(record(1, "Keep paper cards")))
    assert [code for code, *_ in noticed(root)] == ["source_rewritten"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("We will do", "We will\ndo").replace("\n\n", "\n\n\n"),
        lambda text: text.replace("Accepted\n", "Accepted\n\nAmended by [5. Drop fines](0005-fines.md)\n"),
    ],
)
def test_saving_a_record_again_is_no_change(imported, scp, root, resave):
    write(imported, "0001-paper.md", resave(record(1, "Keep paper cards")))
    assert noticed(root) == []
    assert scp("import", "doc/adr", "--json").json["status"] == "unchanged"


def test_moved_records_keep_their_ids(imported, scp, root):
    imported.rename(root / "decisions")
    assert noticed(root) == [("source_missing", "warning", "doc/adr/0001-paper.md")]
    result = scp("import", "decisions", "--json").json
    assert [(r["id"], r["source"]) for r in result["records"]] == [
        ("D1", "decisions/0001-paper.md"),
        ("D5", "decisions/0005-fines.md"),
    ]
    assert noticed(root) == []


def test_importing_again_does_not_revive_what_the_project_superseded(imported, scp, root):
    assert Project.open(root).propose({"new_decisions": [decision(supersedes=["D1"])]}).status == "applied"
    assert scp("import", "doc/adr", "--json").json["status"] == "unchanged"
    assert standing(root)["D1"] == ("superseded", "D6")


def test_the_gate_lets_no_import_take_a_supersession_back(imported, root):
    Project.open(root).propose({"new_decisions": [decision(supersedes=["D1"])]})
    workspace = Workspace(open_store(root, None))
    head = workspace.store.load()
    old = head.state["decisions"][0]
    original = records_of(workspace.store, head, [old])["D1"]
    revival = Change(kind="edited", section="/decisions", key="D1", before=old, after=original.brief())
    result = commit(workspace, Submission(Draft(changes=[revival], records=[original]), Route("import")))
    assert codes(result) == ["silent_decision_change"]


def test_retiring_a_record_that_an_invariant_cites_waits_for_a_person(imported, scp, root):
    assert scp("invariant", "add", "Cards are paper, by D1", "--reason", "Habit", "--yes").code == 0
    write(imported, "0001-paper.md", record(1, "Keep paper cards", "Deprecated"))
    first, second = (scp("import", "doc/adr", "--json").json for _ in range(2))
    assert (first["status"], first["pending_id"]) == ("pending", second["pending_id"])
    assert standing(root)["D1"] == ("accepted", None)
    assert scp("approve", first["pending_id"], "--yes").code == 0
    assert standing(root)["D1"] == ("deprecated", None)


def test_a_status_may_change_back_and_forth(imported, scp, root):
    for status in ("Deprecated", "Accepted", "Deprecated"):
        write(imported, "0001-paper.md", record(1, "Keep paper cards", status))
        scp("import", "doc/adr")
        assert standing(root)["D1"][0] == status.lower()


def test_a_growing_adr_lite_log_brings_only_its_new_entries(project, scp, root):
    entry = (
        "DECISION D{} (2024-03-15)\nContext: Members asked.\nDecision: {}\nAlternatives considered: Post; Phone\n"
        "Reasoning: It is cheap.\nConsequences / tradeoffs: More mail.\nReversal conditions: Spam.\n"
    )
    write(root, "DECISIONS.md", log := entry.format(8, "Remind by email"))
    scp("import", "DECISIONS.md")
    write(root, "DECISIONS.md", f"{log}\n{entry.format(9, 'Type ISBNs')}Supersedes: D2\n")
    assert noticed(root) == []
    result = scp("import", "DECISIONS.md", "--json").json
    assert [change["key"] for change in result["changes"]] == ["D2", "D9"]
    assert standing(root)["D2"] == ("superseded", "D9")
    shown = scp("show", "D8", "--json").json["record"]
    assert (shown["alternatives"], shown["reversal_conditions"]) == (["Post", "Phone"], "Spam.")


def test_our_own_pages_import_elsewhere_but_not_where_they_were_generated(project, scp, root, tmp_path):
    project.propose({"new_decisions": [decision("Lend for *four* weeks", supersedes=["D1"])]})
    assert scp("import", "docs/decisions", "--json").json["records"] == []
    (other := tmp_path / "other").mkdir()
    Project.init(other)
    assert scp("import", root / "docs/decisions", "-C", other).code == 0
    assert standing(other) == standing(root)
    assert [d["summary"] for d in stored_state(other)["decisions"]] == [
        d["summary"] for d in stored_state(root)["decisions"]
    ]


def test_folders_outside_the_project_stay_apart_and_leave_no_path_of_the_machine(adr, scp, root, tmp_path):
    for team in ("north", "south"):
        write(tmp_path, f"{team}/adr/0001-paper.md", record(1, "Keep paper cards", decided=team))
        (listed,) = scp("import", tmp_path / team / "adr", "--json").json["records"]
        assert listed["source"].endswith("/adr/0001-paper.md")
    assert standing(root) == {"D1": ("accepted", None), "D2": ("accepted", None)}
    assert not any(tmp_path.name.encode() in data for data in tracked_bytes(root).values())
    assert noticed(root) == []


def test_a_secret_rejects_the_import_by_file_and_line_and_redact_gets_past_it(adr, scp, root):
    write(adr, "0002-ci.md", record(2, "Use a bot", decided=f"It signs in with {TOKEN}."))
    ran = scp("import", "doc/adr", "--json")
    (finding,) = ran.json["findings"]
    assert (ran.code, finding["code"], finding["file"], finding["line"]) == (
        1,
        "secret",
        "doc/adr/0002-ci.md",
        15,
    )
    assert "--redact" in finding["fix"]
    assert TOKEN not in ran.out
    assert scp("import", "doc/adr", "--redact").code == 0
    assert [name for name, data in tracked_bytes(root).items() if TOKEN.encode() in data] == [
        "doc/adr/0002-ci.md"
    ]
    assert noticed(root) == []
    assert scp("import", "doc/adr", "--json").json["status"] == "unchanged"


def test_an_unreadable_file_is_named_and_holds_up_no_other(adr, scp, tmp_path):
    write(adr, "0002-cafe.md", record(2, "Open a café").encode("cp1252"))
    write(tmp_path, "private.md", record(3, "Private"))
    (adr / "0003-link.md").symlink_to(tmp_path / "private.md")
    result = scp("import", "doc/adr", "--json").json
    assert [r["id"] for r in result["records"]] == ["D1", "D5"]
    assert codes(result, "warning") == ["unreadable_input"]
    assert scp("import", "doc/adr/0002-cafe.md").code == scp("import", "nowhere").code == 4


def test_too_much_text_is_refused_before_it_is_read(adr, scp):
    with (adr / "0002-huge.md").open("wb") as file:
        file.truncate(65 * 1024 * 1024)
    assert codes(scp("import", "doc/adr", "--json").json) == ["too_large"]


def test_a_repository_offers_its_usual_places_only(adr, scp, root):
    write(root, "AGENTS.md", "- Never lend reference books.\n")
    write(root, ".planning/STATE.md", "# State\n")
    write(root, "web/AGENTS.md", "- Never use frames.\n")
    write(root, "node_modules/x/adr/0001-x.md", record(1, "Theirs"))
    write(root, "docs/guide/0001-start.md", "# Start\n")
    assert sorted(importable(root)) == [".planning", "AGENTS.md", "doc/adr", "web/AGENTS.md"]
    result = scp("import", ".", "--yes", "--json").json
    assert [r["id"] for r in result["records"]] == ["D1", "D5"]
    assert [(i["text"], i.get("paths")) for i in stored_state(root)["invariants"]] == [
        ("Never lend reference books.", None),
        ("Never use frames.", ["web/**"]),
    ]
    assert "docs/decisions" not in importable(root)


def test_real_folders_are_read_as_they_are_labelled(shared):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/adr_import.py"))
    counts, lines = benchmark["score"](shared / "corpus/adr")
    assert counts["records"] > 100
    assert counts["missed"] == counts["not a record"] == 0, lines
    assert all(counts[field] >= 0.97 * counts["records"] for field in benchmark["FIELDS"]), lines
