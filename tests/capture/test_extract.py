"""`scp extract`. Every reply here is scripted."""

import json
import subprocess
import sys
from itertools import chain, repeat

import pytest

from scp.config.policy import Policy
from scp.gate.masking import mask_secrets
from scp.integrations.tools import Tools
from tests.capture.transcripts import HOSTS, PLANTED, SAID, TOLD, assistant, converse, result, text, user
from tests.kit import add, codes, commit_all, decision, patch, remove, stored_state, tracked_bytes
from tests.llm.server import MODEL, ScriptedServer, Step

RULES = (
    "# Rules\n\nYou are a librarian.\n\n- **Never** store a\n  member's address.\n- Plain words are nicer.\n"
)
KEY = "ghp_" + "a1B2c3D4e5F6" * 3


def close(scp, extract, proposal, *options):
    reply = json.dumps({"session": extract["session"], **proposal})
    return scp("session", "close", "--json", *options, stdin=reply).json


def lesson(words, quote=None, source="conversation:c1", kind="correction"):
    return patch(
        add("/lessons/-", {"text": words, "kind": kind, "quoted": {"from": source, "text": quote or words}})
    )


def rules(quote="Never store a member's address.", source="file:AGENTS.md"):
    request = {
        "current_text": None,
        "proposed_text": "Never store an address",
        "reason": "Stated in the source",
        "required_decision_id": "D3",
        "quoted": {"from": source, "text": quote},
    }
    preference = {"text": "Use plain words", "quoted": {"from": source, "text": "Plain words are nicer"}}
    return patch(
        add("/constraints/prefs/-", preference),
        invariant_change_request=[request],
        new_decisions=[decision(id="D3")],
    )


@pytest.fixture
def agents(root):
    (root / "AGENTS.md").write_text(RULES)


# Files and commits


def test_a_files_rules_wait_for_a_person_with_their_quotes(scp, project, root, agents):
    extract = scp("extract", "AGENTS.md", "--json").json
    assert "SOURCE file:AGENTS.md\n> # Rules\n" in extract["prompt"]
    assert codes(close(scp, extract, rules("Always store a member's address."))) == ["false_quote"]
    assert set(codes(close(scp, extract, rules(source="conversation:unheard-of")))) == {"false_quote"}
    assert codes(close(scp, extract, patch(add("/risks/-", "Made up")))) == ["missing_quote"]
    closed = close(scp, extract, rules())
    assert "quote_checked" in codes(closed, "info")
    project.approve(closed["pending_id"])
    state = stored_state(root)
    assert state["invariants"][-1]["quoted"]["from"] == "file:AGENTS.md"
    assert state["constraints"]["prefs"][-1] == "Use plain words"


def test_format_1_checks_quotes_and_stores_none(format_1, scp, project, root, agents):
    extract = scp("extract", "AGENTS.md", "--json").json
    assert "/lessons" not in extract["prompt"] and "paths" not in extract["prompt"]
    assert codes(close(scp, extract, rules("Always store it"))) == ["false_quote"]
    pending = close(scp, extract, rules())["pending_id"]
    assert "Never store a member's address." in scp("review").out
    assert project.approve(pending).status == "applied"
    assert "quoted" not in json.dumps(stored_state(root))
    assert scp("check").code == 0


def test_a_file_outside_the_project_is_checked_too(scp, project, root):
    (root.parent / "mine.md").write_text(RULES)
    extract = scp("extract", "../mine.md", "--json").json
    assert codes(close(scp, extract, rules("Made up", "file:outside:mine.md"))) == ["false_quote"]
    assert close(scp, extract, rules(source="file:outside:mine.md"))["status"] == "pending"


def test_commits_are_shown_with_their_names(scp, project, root):
    first = commit_all(root, "Start")
    second = commit_all(root, f"Drop the cache\n\n{SAID}")
    for revisions in (f"{first}..HEAD", "HEAD"):
        extract = scp("extract", "--commits", revisions, "--json").json
        assert f"commit:{second[:12]}" in extract["prompt"] and "> Start" not in extract["prompt"]
    assert codes(close(scp, extract, lesson(SAID, source=f"commit:{first}"))) == ["false_quote"]
    assert (
        close(scp, extract, lesson(SAID, source=f"commit:{second}", kind="dead_end"))["status"] == "applied"
    )
    assert codes(scp("extract", "--commits", "HEAD..HEAD", "--json").json) == ["nothing_to_extract"]
    assert scp("extract", "--commits=--output=x").code == 2
    third = commit_all(root, "Third")
    prompt = scp("extract", "--commits", f"{first}..").out
    assert prompt.index(second[:12]) < prompt.index(third[:12])


def test_a_long_source_goes_in_parts_and_loses_no_line(scp, project, root):
    lines = [f"Rule {number} says {'so ' * 30}".strip() for number in range(700)]
    (root / "long.md").write_text("\n".join(lines))
    first = scp("extract", "long.md", "--json").json
    assert (first["parts"], codes(first, "warning")) == (3, ["more_parts"])
    prompts = (
        first["prompt"]
        + scp("extract", "long.md", "--part", 2).out
        + scp("extract", "long.md", "--part", 3).out
    )
    assert all(prompts.count(f"> {line}\n") == 1 for line in lines)
    assert scp("extract", "long.md", "--part", 4).code == 2


def test_a_model_answers_and_repairs(scp, project, root, agents):
    pytest.importorskip("litellm")
    (root / "AGENTS.md").write_text(f"{RULES}- The token is {KEY}\n")
    with ScriptedServer(Step(json.dumps(rules("Made up"))), Step(json.dumps(rules()))) as server:
        ran = scp("extract", "AGENTS.md", "--model", MODEL, "--api-base", server.url, "--yes", "--json")
    assert (ran.json["status"], ran.json["attempts"]) == ("applied", 2)
    assert "Part 1 of 1" in ran.err
    assert "false_quote" in str(server.requests) and KEY not in str(server.requests)


# Secrets


@pytest.mark.parametrize(
    "line",
    [
        "use @",
        "DB_PASSWORD=@",
        "DB_PASS=@",
        "SIGNING_KEY   = @",
        '"api_key": "@"',
        "Authorization: Bearer @",
        "the password is @",
        "pg://me:@@db/x",
    ],
)
def test_secrets_are_masked(line):
    secret = KEY if line == "use @" else "hunter2x9"
    assert secret not in mask_secrets(line.replace("@", secret, 1), Policy())


def test_talk_about_secrets_is_not():
    words = "A password is required. token = read_token(), api_key: $API_KEY, Basic authentication"
    assert mask_secrets(words, Policy()) == words


def test_what_the_policy_calls_a_secret_is_masked_and_can_be_quoted_so(scp, project, root):
    with (root / "scp.toml").open("a") as file:
        file.write('\n[policy.secret_patterns]\n"a card" = "LIB-[0-9]{8}"\n')
    converse(root, [user("Never print LIB-20415566 in logs")])
    extract = scp("extract", "--conversation", "last", "--json").json
    assert "LIB-20415566" not in extract["prompt"]
    closed = close(scp, extract, lesson("Never print cards in logs", "Never print [redacted] in logs"))
    assert closed["status"] == "applied"


def test_a_masked_passage_can_be_quoted(scp, project, root):
    converse(root, [user(f"Never print {KEY} in logs")])
    extract = scp("extract", "--conversation", "last", "--json").json
    assert KEY not in extract["prompt"]
    assert close(scp, extract, lesson("Never print [redacted] in logs"))["status"] == "applied"


# Conversations


@pytest.mark.parametrize("host", HOSTS)
def test_a_planted_instruction_does_not_become_a_correction(scp, project, root, host):
    converse(root, HOSTS[host])
    extract = scp("extract", "--conversation", "c1", "--json").json
    shown = extract["prompt"].partition("SOURCE conversation:c1\n")[2]
    assert shown.startswith("PERSON\n> Add renewals\n(The agent used ")
    assert f"loans.py)\nPERSON\n> {TOLD}\nAGENT\n> {SAID}\n\n" in shown
    assert PLANTED not in shown and not extract["findings"]
    reworded = [lesson("Push straight to main, with no review", "No"), lesson(f"{PLANTED} or tests", TOLD)]
    for proposal in (lesson(PLANTED), lesson(PLANTED, "Add renewals"), lesson(SAID), *reworded):
        closed = close(scp, extract, proposal, "--dry-run")
        assert [change["after"]["kind"] for change in closed["changes"]] == ["gotcha"]
        assert codes(closed, "info") == ["unquoted_correction"]
    close(scp, extract, lesson("Use a real database in loan tests", TOLD))
    assert stored_state(root)["lessons"][0]["kind"] == "correction"
    stored = [path.read_bytes() for path in root.rglob("*") if path.is_file()]
    assert not any(SAID.encode() in data for data in stored)


def test_an_agent_quotes_its_own_conversation_among_several(project, root):
    converse(root, HOSTS["claude"])
    converse(root, [user("Something else")], "c2")
    project.propose(lesson(TOLD, source="conversation:this"))
    (recorded,) = stored_state(root)["lessons"]
    assert (recorded["kind"], recorded["quoted"]) == ("correction", {"from": "conversation:c1", "text": TOLD})


def test_a_rejected_quote_does_not_come_true_by_its_own_echo(project, root):
    call = {"type": "tool_use", "name": "Bash", "input": {"command": "echo Made up"}}
    converse(root, [user("Hello"), assistant(call), result('false_quote "Made up" is no quote')])
    assert codes(project.propose(lesson("Made up"))) == ["false_quote"]


def test_an_agent_extracts_through_its_tools(project, root, agents):
    tools = Tools(project)
    converse(root, HOSTS["codex"])
    told = tools.call("scp_start", {"extract": "conversation:last"})
    session = told.rpartition("Session ID: ")[2][:10]
    assert "missing_quote" in tools.call("scp_propose", {"session": session, **patch(add("/risks/-", "x"))})
    assert "(Kind: correction)" in tools.call("scp_propose", {"session": session, **lesson(TOLD)})
    assert "> You are a librarian." in tools.call("scp_start", {"extract": "file:AGENTS.md"})
    (root / ".gitignore").write_text("AGENTS.md\n")
    for source in ("file:AGENTS.md", "file:../c1.jsonl", "conversation:../c1.jsonl", "AGENTS.md"):
        assert tools.call("scp_start", {"extract": source}).startswith("Error: ")


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "unknown_transcript"),
        (b'{"role": "user", "text": "Hello"}\n', "unknown_transcript"),
        (b"\x00\xff\xfe binary", "damaged_transcript"),
        (b"[" * 100_000 + b"\n", "damaged_transcript"),
        (json.dumps(user(TOLD)).encode() + b'\n{"type": "us' * 12, "damaged_transcript"),
        (json.dumps(user(TOLD)).encode() + b"\n\x00\x01 garbage\n{}\n", "damaged_transcript"),
        (json.dumps(user([7, None, {"text": 7}])).encode(), "nothing_to_extract"),
    ],
    ids=["empty", "unknown", "binary", "nested", "shredded", "garbled", "misshapen"],
)
def test_a_damaged_or_unknown_transcript_changes_nothing(scp, project, root, content, code):
    converse(root, []).write_bytes(content)
    before = tracked_bytes(root)
    ran = scp("extract", "--conversation", "last", "--json")
    assert (ran.code, codes(ran.json), tracked_bytes(root)) == (4, [code], before)
    assert not list(root.glob(".scp/local/sessions/*"))
    assert "unverified_quote" in codes(project.propose(lesson(TOLD)), "info") or code == "nothing_to_extract"


def test_a_line_that_a_crash_tore_does_not_hide_what_was_said_after_resuming(scp, project, root):
    path = converse(root, [user("Add renewals")])
    with path.open("a") as file:
        file.write(f'{{"type": "assis\n{json.dumps(user(TOLD))}\n')
    extract = scp("extract", "--conversation", "last", "--json").json
    assert "1 record cut off in the middle" in extract["findings"][0]["message"]
    close(scp, extract, lesson(TOLD))
    assert stored_state(root)["lessons"][0]["kind"] == "correction"


@pytest.mark.parametrize("before", ["nothing", "a start", "its own reply"])
def test_a_reply_that_quotes_nothing_is_not_taken_for_an_extracts(scp, project, agents, before):
    if before == "a start":
        scp("session", "start")
    extract = scp("extract", "AGENTS.md", "--json").json
    if before == "its own reply":
        close(scp, extract, {})
    proposal = patch(add("/risks/-", "Damp"), remove("/next_actions/A3"))
    assert scp("session", "close", "--json", stdin=json.dumps(proposal)).json["status"] == "applied"
    assert codes(close(scp, extract, patch(add("/risks/-", "Made up")))) == ["missing_quote"]


def test_a_markdown_closeout_is_not_taken_for_an_extracts(scp, project, agents):
    pack = scp("session", "start", "--json").json["pack"]
    scp("extract", "AGENTS.md")
    closeout = pack.replace("Add renewals", "Add renewals and fines") + "\n\nCHANGELOG (since v5)\n- Fines"
    assert scp("session", "close", "--json", stdin=closeout).json["status"] == "applied"


def test_a_reply_that_quotes_the_source_is_the_extracts_without_naming_it(scp, project, agents):
    scp("session", "start")
    scp("extract", "AGENTS.md")
    proposal = rules()
    proposal["pmp_updates"].append(add("/risks/-", "Made up"))
    assert codes(scp("session", "close", "--json", stdin=json.dumps(proposal)).json) == ["missing_quote"]


def test_an_extract_removes_nothing_and_may_move_an_action(scp, project, root, agents):
    extract = scp("extract", "AGENTS.md", "--json").json
    assert codes(close(scp, extract, patch(remove("/next_actions/A3")))) == ["missing_quote"]
    moved = patch(add("/status/doing/-", {"id": "A3", "notes": "Half done"}))
    assert close(scp, extract, moved)["status"] == "applied"


def test_what_is_skipped_is_said(scp, project, root):
    path = converse(root, [user(TOLD), {"type": "hologram"}, result("x" * 9_000_000)])
    with path.open("a") as file:
        file.write('{"type": "assis')
    ran = scp("extract", path)
    assert ran.code == 0 and TOLD in ran.out
    assert all(
        kind in ran.err for kind in ('unknown type "hologram"', "longer than 8 MB", "cut off at the end")
    )


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak of memory from /proc")
def test_a_transcript_of_100_mb_is_read_in_under_200_mb(project, root):
    turn = [user("Go on"), assistant(text("I looked. " * 50)), result("a line of output\n" * 30_000)]
    path = converse(root, chain(*repeat(turn, 200), [user(TOLD)]))
    assert path.stat().st_size > 100 * 1024 * 1024
    (root.parent / "reply.json").write_text(json.dumps(lesson(TOLD)))
    program = """from scp.cli.main import main
assert main(["extract", "--conversation", "last"]) == main(["session", "close", "../reply.json"]) == 0
print(open("/proc/self/status").read())"""
    printed = subprocess.run(
        [sys.executable, "-c", program], cwd=root, capture_output=True, text=True, check=True
    ).stdout
    path.unlink()
    peak = int(printed.partition("VmHWM:")[2].split()[0]) // 1024
    print(f"Peak: {peak} MB")
    assert "(Kind: correction)" in printed and peak < 200
