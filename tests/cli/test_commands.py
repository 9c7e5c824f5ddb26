import os
import subprocess
import sys

import pytest

from scp.cli.table import COMMANDS
from tests.kit import add, codes, journal, longer_loans, patch, remove, reply, tracked_bytes

WHOLE_RECORD = ["--reason", "r", "--context", "c", "--consequences", "q", "--reverse-if", "v"]


@pytest.mark.parametrize(
    ("proposal", "code", "status"),
    [(patch(add("/risks/-", "Damp")), 0, "applied"), ({}, 0, "unchanged"), (longer_loans(), 3, "pending"),
     (patch(remove("/invariants/0")), 1, "rejected")],
)  # fmt: skip
def test_close_gives_the_contracts_exit_codes_and_fields(project, scp, proposal, code, status):
    ran = scp("session", "close", "--json", stdin=reply(proposal, "Wrote it."))
    assert (ran.code, ran.json["status"], ran.json["work_output"], ran.err) == (code, status, "Wrote it.", "")
    assert {"version", "changes", "renamed", "pending_id", "repair_prompt", "findings"} <= ran.json.keys()


def test_a_rejection_says_what_happened_and_keeps_the_work(project, scp, root):
    text = reply(patch(remove("/invariants/I3")), "Hours of work.")
    out = scp("session", "close", stdin=text).out
    assert out.startswith("Rejected: nothing was changed (still v5).")
    assert "- A loan lasts 21 days" in out and "Fix: " in out and "\x1b" not in out
    assert (root / out.partition("is kept in ")[2].split()[0]).read_text() == text
    assert scp("session", "close", "--repair", stdin=text).out.startswith(
        "Your state update proposal was rejected"
    )


@pytest.mark.parametrize(
    ("data", "code", "finding"),
    [(b"", 1, "no_proposal"), (b"\x89PNG\r\n\x1a\n\0\0", 4, "unreadable_input"), (b"caf\xe9", 4, "unreadable_input"),
     (b"x" * (8 * 2**20 + 1), 1, "too_large")],
    ids=["empty", "binary", "Latin-1", "huge"],
)  # fmt: skip
def test_a_bad_reply_file_gets_a_finding_and_changes_nothing(project, scp, root, data, code, finding):
    before = tracked_bytes(root)
    ran = scp("session", "close", "--json", stdin=data)
    assert (ran.code, codes(ran.json), tracked_bytes(root)) == (code, [finding], before)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-8-sig"])
def test_a_reply_saved_by_windows_is_read(project, scp, encoding):
    assert scp("session", "close", stdin=reply(patch(add("/risks/-", "Damp"))).encode(encoding)).code == 0
    assert project.state.risks[0].text == "Damp"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_fails_as_one_json_object(scp, command, capsys):
    assert "usage: scp " + command in scp("help", *command.split()).out
    if command != "hook":
        ran = scp(*command.split(), "--no-such-flag", "--json")
        assert (ran.code, codes(ran.json)) == (2, ["usage"])


def test_a_mistyped_command_gets_a_suggestion(scp):
    assert "scp session start" in scp("sesion", "start").err
    assert "scp status" in scp("stauts").err


def test_the_project_is_found_from_below_and_with_c(project, scp, root, monkeypatch):
    monkeypatch.chdir(root / "docs/decisions")
    assert scp("status", "--json").json["version"] == 5
    monkeypatch.chdir(root.parent)
    assert (scp("status").code, scp("-C", root, "status").code, scp("status", "-C", root).code) == (4, 0, 0)


def test_shortcuts_write_proposals(project, scp, root):
    for arguments in (
        ["add", "action", "Back up", "--done-when", "A restore works", "--after", "a3", "--phase", "2"],
        ["add", "blocked", "A4", "--reason", "No shelf"],
        ["add", "doing", "A4"],
        ["add", "question", "Fines?", "--target-date", "March 5, 2026"],
        ["add", "interface", "GET /loans"],
        ["add", "constraint", "No ads", "--reason", "Trust"],
        ["done", "A2", "--evidence", "file:project_state.json:1"],
        ["decide", "Use a server", "--supersedes", "D1", *WHOLE_RECORD],
        ["invariant", "add", "No fines", "--reason", "Policy", "--yes"],
        ["invariant", "change", "I4", "No fines for children", "--reason", "Budget", "--yes"],
        ["invariant", "retire", "I1", "--reason", "Moved", "--yes"],
    ):
        assert scp(*arguments, "--json").json["status"] == "applied", arguments
    state = project.state
    assert (state.next_actions[-1].depends_on, state.status.doing[-1].reason) == (["A3"], None)
    assert (state.open_questions[0].target_date, state.status.done[-1].verified) == (
        "2026-03-05",
        ["file:project_state.json:1"],
    )
    assert [invariant.id for invariant in state.invariants] == ["I2", "I3", "I4"]
    assert scp("invariant", "retire", "I2", "--reason", "x").code == 3
    assert (scp("add", "action", "Vague").code, scp("decide", "Half").code, scp("done", "A99").code) == (
        1,
        2,
        2,
    )


def test_show_log_diff_and_why_tell_the_history(project, scp):
    project.approve(project.propose(longer_loans()).pending_id)
    assert scp("show", "--at", "5", "--json").json["state"]["invariants"][2]["text"] == "A loan lasts 21 days"
    assert "Reversal conditions: Queues grow." in scp("show", "d3").out
    assert [entry["version"] for entry in scp("log", "--json").json["entries"]] == [6, 5]
    assert "- I3: A loan lasts 21 days\n    + I3: A loan lasts 28 days" in scp("diff", "v5").out
    why = scp("why", "I3").out
    assert all(
        text in why for text in ("21 days", "Members asked", "D3: Lend for four weeks", "Approved by tester")
    )
    assert (scp("show", "D9").code, scp("diff", "1").code) == (2, 2)


def test_text_cannot_drive_the_terminal(project, scp):
    scp("add", "risk", "\x1b[2J\u202eevil")
    assert all(
        "\x1b" not in scp(*command).out
        for command in (["show"], ["log"], ["show", "R1"], ["session", "start"])
    )


def test_the_blank_pack_starts_a_project(scp, root):
    (root / "pack.md").write_text(scp("template", "pack").out.replace("- (none)", "- Lend books", 1))
    assert scp("init", "--from", "pack.md").code == 0
    assert scp("status", "--json").json["objective"] == "Lend books"


def test_init_never_overwrites(project, scp, root):
    before = tracked_bytes(root)
    assert scp("init", "--objective", "Other").code == 4
    assert tracked_bytes(root) == before


def test_the_demo_runs_the_real_engine(scp):
    demo = scp("demo", "--json").json
    statuses = [step["status"] for step in demo["steps"]]
    assert statuses == ["applied", "rejected", "pending", "applied", "applied"]
    assert "30 minutes" in demo["prompt"]
    _, rule, denial, *_, recall = scp("demo").out.split("\n== ")
    assert "Prices are whole cents" in rule and "This edit was not made" in denial
    assert "Round fares down" not in rule and "(correction; governs billing/fares.py): Round fares" in recall


def test_the_demo_leaves_the_users_database_alone(scp, root, monkeypatch):
    monkeypatch.setenv("SCP_STORE", f"sqlite:///{root}/memory.db")
    monkeypatch.setenv("SCP_PROJECT", "shop")
    assert "This edit was not made" in scp("demo").out
    assert not (root / "memory.db").exists()


def test_completion_works_in_bash(scp):
    script = (
        scp("completion", "bash").out
        + 'COMP_WORDS=(scp session close --dr); COMP_CWORD=3; _scp_continuity; echo "${COMPREPLY[@]}"'
    )
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout == "--dry-run\n"


def at_a_terminal(root, arguments, typed, **environment):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    command = [sys.executable, "-m", "scp", *arguments]
    with subprocess.Popen(
        command, cwd=root, env=environment, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.write(ours, typed.encode())
        process.wait(60)
    seen = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    return seen


def test_a_person_at_a_terminal_is_asked_and_sees_colour(project, root):
    change = ["invariant", "change", "I3", "A loan lasts 28 days", "--reason", "Asked"]
    assert "\x1b[" not in at_a_terminal(root, change, "n\n", NO_COLOR="1")
    assert project.state.version == 5
    assert "\x1b[32m    + A loan lasts 28 days" in at_a_terminal(root, change, "y\n")
    assert journal(root)[-1]["approval"]["how"] == "terminal"


def test_an_agents_name_that_is_not_utf_8_still_gets_its_session(project, scp):
    session = scp("session", "start", "--agent", "ren\udce9", "--json").json["session"]
    assert project.session(session).version == project.state.version
