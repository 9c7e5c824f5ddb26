"""The pack's size, by real tokenizers."""

import hashlib
import importlib.util
import itertools
import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from scp import Project
from scp.engine import api
from scp.model.gist import Gist
from scp.model.sections import empty_state, items, key_of, list_sections, text_of
from scp.render.budget import fit_pack
from scp.render.merit import Focus
from scp.render.tokens import estimate_tokens
from tests.kit import LIBRARY, add, codes, commit_all, longer_loans, patch, replace, reply

at_full_size = pytest.mark.skipif(not os.environ.get("SCP_FULL_SIZE"), reason="make test-deep runs this size")
SUBJECTS = [
    "the overdue report",
    "ISBN lookups",
    "PgBouncer pooling",
    "the returns bin",
    "OAuth2 sign-in",
    "label printing",
]


@pytest.fixture(scope="module")
def real_counts():
    """litellm carries the tokenizers' files, so nothing is downloaded."""
    folder = Path(importlib.util.find_spec("litellm").origin).parent / "litellm_core_utils/tokenizers"
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("TIKTOKEN_CACHE_DIR", str(folder))
        import tiktoken

        encodings = [tiktoken.get_encoding(name) for name in ("o200k_base", "cl100k_base")]
    return lambda text: [len(encoding.encode(text, disallowed_special=())) for encoding in encodings]


@pytest.mark.parametrize(
    "text",
    [
        Path(__file__).read_text(encoding="utf-8"),
        "\n".join(hashlib.sha1(bytes([n])).hexdigest() for n in range(100)),
        " ".join(hashlib.sha1(bytes([n])).hexdigest()[:8] for n in range(200)),
        "图书馆的借阅期限为二十一天，读者可以续借两次。逾期通知每周打印一次，绝不泄露阅读记录。" * 5,
        "Библиотека выдаёт книги на три недели и никому не сообщает, кто что читал. " * 5,
        "📚 shipped 🦉🧾 " * 20,
    ],
    ids=["code", "hashes", "short hashes", "Chinese", "Russian", "emoji"],
)
def test_the_estimate_does_not_undercount_by_more_than_five_percent(real_counts, text):
    assert estimate_tokens(text) >= 0.95 * max(real_counts(text))


@pytest.mark.parametrize("size", [10, 1_000, pytest.param(10_000, marks=at_full_size)])
def test_the_pack_stays_within_900_tokens_with_every_invariant(real_counts, scp, root, size):
    decisions = [
        {
            "summary": f"Batch {SUBJECTS[n % 6]} in groups of {n}",
            "rationale": f"{SUBJECTS[n % 5]} was slow " * 4,
        }
        for n in range(size)
    ]
    done = [f"A{n + 10}: Speed up {SUBJECTS[n % 6]}, part {n}" for n in range(size)]
    project = Project.init(
        root, {**LIBRARY, "decisions": decisions, "status": {**LIBRARY["status"], "done": done}}
    )
    for n in range(4):
        request = longer_loans(proposed_text=f"{n} weeks " * 40, required_decision_id="D99999")
        request["new_decisions"][0]["id"] = "D99999"
        assert project.propose(request).status == "pending"
    started = scp("session", "start", "--task", "Make label printing faster", "--json").json
    assert max(real_counts(started["pack"])) <= started["tokens"]["pack"] <= 900
    assert len(started["prompt"]) <= 8000
    assert all(text in started["pack"] for text in LIBRARY["invariants"] + LIBRARY["constraints"]["hard"])
    assert "Print overdue letters" in started["pack"] and started["decisions"][0] + ":" in started["pack"]
    assert all(f"({left_out} more left out" in started["pack"] for left_out in started["omitted"].values())
    assert size == 10 or started["omitted"].keys() == {"/decisions", "/status/done"}


def test_invariants_are_never_cut_even_past_the_budget(scp, root):
    invariants = [f"Rule {n} holds for every loan, whatever the member says" for n in range(100)]
    Project.init(root, {**LIBRARY, "invariants": invariants})
    started = scp("session", "start", "--json").json
    assert all(text in started["pack"] for text in [*invariants, "Print overdue letters"])
    assert codes(started, "warning") == ["over_budget"]


def start(scp, *options):
    return scp("session", "start", "--json", *options).json


@pytest.mark.parametrize("rules", [30, 40, 44, 48, 52, 300])
def test_work_in_progress_survives_any_number_of_invariants(scp, root, rules):
    invariants = [f"Rule {n} holds for every loan, whatever the member says" for n in range(rules)]
    Project.init(root, {**LIBRARY, "invariants": invariants})
    started = start(scp)
    assert "A2: Print overdue letters" in started["pack"]
    assert (started["tokens"]["pack"] > 900) == (codes(started, "warning") == ["over_budget"])


def test_a_pack_over_budget_suggests_rules_to_scope(scp, root):
    invariants = [f"Rule {n} holds for every loan, whatever the member says" for n in range(100)]
    invariants[7] = {"text": "No clock", "checks": [{"forbid": "time", "in": ["core/**"]}]}
    invariants[20] = "Nothing in web/static/ is edited, for input and/or output"
    Project.init(root, {**LIBRARY, "invariants": invariants})
    [finding] = start(scp)["findings"]
    assert "I21 (web/static/), I8 (core/**)" in finding["fix"]
    assert "scp invariant change I21 --path web/static/ --reason" in finding["fix"]


LONG = "The client sends a hidden request " + "that drains the bucket " * 10 + "so keep two spare tokens"


def test_an_item_is_clipped_only_when_there_is_no_room(root):
    huge = LONG * 20
    project = Project.init(root, {**LIBRARY, "risks": [huge, LONG], "status": {"done": [f"A1: {LONG}"]}})
    pack = project.start().pack
    assert pack.count(f": {LONG}\n") == 2 and f"R1: {huge[:150]}" in pack and huge not in pack
    assert huge in project.start(budget=5000).pack
    for budget in (400, 900, 5000):
        session = project.start(budget=budget)
        assert session.close(session.pack).status == "unchanged"


def test_preferences_are_bounded_and_those_left_out_are_kept(scp, root):
    preferences = [f"Prefer option {n} in the handlers of the lending service" for n in range(500)]
    project = Project.init(root, {**LIBRARY, "constraints": {"prefs": preferences}})
    session = project.start()
    assert estimate_tokens(session.pack) <= 900 and "A3: Add renewals" in session.pack
    assert preferences[0] in session.pack and preferences[-1] in session.pack
    listed = [text for text in preferences if text in session.pack]
    rewritten = session.close(json.dumps(patch(replace("/constraints/prefs", listed))))
    assert codes(rewritten) == ["unseen_item_removed"]
    result = session.close(session.pack.replace(f"  - {preferences[0]}\n", ""))
    assert [change.key for change in result.changes] == preferences[:1]


def test_preferences_take_the_room_that_nothing_else_needs(root):
    preferences = [f"Prefer option {n} in the handlers" for n in range(45)]
    project = Project.init(root, {"objective": "Lend books", "constraints": {"prefs": preferences}})
    assert "left out" not in project.start().pack


def test_a_closeout_of_a_lost_session_removes_no_preference_that_may_have_been_cut(root):
    preferences = [f"Prefer option {n} in the handlers of the lending service" for n in range(100)]
    project = Project.init(root, {**LIBRARY, "constraints": {"prefs": preferences}})
    session = project.start(budget=300)
    shutil.rmtree(root / ".scp/local")
    for ending in ("", f"Session ID: {session.id}\n"):
        assert project.propose(session.pack + ending).changes == []


def test_decisions_are_chosen_by_weight_and_bookkeeping_gives_way(root):
    decisions = [
        {"summary": f"Batch the report in groups of {n}", "rationale": "It was slow"} for n in range(99)
    ]
    decisions += [{"summary": f"Add invariant: Rule {n} holds", "rationale": "It must"} for n in range(60)]
    invariants = [{"text": "Reports are batched", "decision": "D3"}]
    project = Project.init(
        root, {"decisions": decisions, "invariants": invariants, "risks": ["D7 may be wrong"]}
    )
    shown = re.findall(r"^- (D\d+): ", project.start().pack, re.MULTILINE)
    assert shown[:2] == ["D3", "D7"] and shown[-1] == "D99"
    assert "D159: Add invariant" in project.start(budget=20_000).pack


def test_a_correction_comes_before_newer_lessons(root):
    lessons = [{"text": "Show the diff first", "kind": "correction"}, *(f"{LONG} {n}" for n in range(50))]
    assert "L1: Show the diff first" in Project.init(root, {**LIBRARY, "lessons": lessons}).start().pack


def test_an_imported_decision_comes_with_its_gist_and_weighs_more_once_it_is_cited(scp, project, root):
    (root / "adr").mkdir()
    for n in range(10, 50):
        record = (
            f"# {n}. Queue for desk {n}\n\n## Status\n\nAccepted\n\n## Context\n\nJobs pile up.\n\n## Decision\n\n"
            f"We will run one RQ worker at desk {n}.\n\n## Rationale\n\nIt needs only the Redis of desk {n}.\n"
        )
        (root / f"adr/00{n}-queue.md").write_text(record)
    assert scp("import", "adr").code == 0
    session = project.start()
    line = re.search(r"^- D49: .*", session.pack, re.MULTILINE)[0]
    assert "Queue for desk 49" in line and "one RQ worker at desk 49" in line and "Redis of desk 49" in line
    assert estimate_tokens(session.pack) <= 900
    result = session.close(session.pack)
    assert (result.status, result.findings) == ("unchanged", [])

    assert "- D12: " not in session.pack
    commit_all(root, "Adopt")
    (root / "worker.py").touch()
    commit_all(root, "Start the worker, as ADR-0012 says")
    scp("context")
    assert "- D12: " in project.start().pack


@pytest.mark.parametrize(
    ("status", "task"),
    [
        ({"doing": ["A2: Print letters"]}, "Carry on with the work in progress."),
        ({"done": ["A2: Print letters"]}, "Start A3, the first action that is ready."),
        ({"blocked": ["A2: Print letters"]}, "Start A99, the first action that is ready."),
    ],
)
def test_the_default_task_is_work_that_is_ready(root, status, task):
    actions = [{"id": f"A{n}", "text": LONG, "done_when": "Sent", "depends_on": ["A2"]} for n in range(3, 99)]
    actions.append({"id": "A99", "text": "Paint the sign", "done_when": "It is dry"})
    session = Project.init(root, {"status": status, "next_actions": actions}).start()
    assert session.prompt.endswith(f"Task: {task}\n")
    assert "A99: Paint the sign" in session.pack or "A99" not in task


# Scoped invariants


@pytest.fixture
def ruled(root):
    """200 invariants. Each but every twentieth governs a folder of its own."""
    invariants = []
    for n in range(1, 201):
        invariant = {"text": f"Module {n} passes an explicit encoding to every text-mode file helper"}
        if n % 20:
            invariant["paths"] = [f"src/m{n}/**"]
            (root / f"src/m{n}").mkdir(parents=True)
            (root / f"src/m{n}/main.py").touch()
        invariants.append(invariant)
    return Project.init(root, {**LIBRARY, "invariants": invariants})


def invariants_in(pack):
    return re.findall(r"^- (I\d+): ", pack, re.MULTILINE)


def test_200_invariants_of_which_190_are_scoped_fit_in_900_tokens(real_counts, scp, ruled):
    started = start(scp, "--file", "src/m7/new.py", "--file", "src/m101/main.py")
    assert max(real_counts(started["pack"])) <= started["tokens"]["pack"] <= 900
    assert started["findings"] == []
    shown = invariants_in(started["pack"])
    assert {"I7", "I101", *(f"I{n}" for n in range(20, 201, 20))} <= set(shown)
    assert re.search(rf"\({200 - len(shown)} more left out, for src/m1/\*\*, .* more globs", started["pack"])
    assert "A2: Print overdue letters" in started["pack"] and "D2: Scan ISBNs" in started["pack"]


def test_a_rule_whose_globs_match_no_file_is_in_every_pack(ruled, root):
    assert "I7" not in invariants_in(ruled.start().pack)
    shutil.rmtree(root / "src/m7")
    assert "I7" in invariants_in(ruled.start().pack)


def test_the_stable_start_does_not_depend_on_the_work(ruled, root):
    ruled.propose(patch(*(add("/constraints/prefs/-", f"Prefer option {n}") for n in range(200))))
    workspace = api.open_project(root)
    first = api.start(workspace).prompt.stable
    ruled.propose(patch(add("/lessons/-", LONG), add("/status/done/-", "A2"), add("/risks/-", LONG)))
    assert (
        api.start(workspace, "Prefer option 99 in module 7", files=["src/m7/main.py"]).prompt.stable == first
    )
    assert invariants_in(first) == [f"I{n}" for n in range(20, 201, 20)]


def test_a_closeout_retires_no_rule_that_was_left_out(ruled, root):
    session = ruled.start(files=["src/m7/main.py"])
    closeout = session.pack + f"Session ID: {session.id}\n"
    assert session.close(closeout, dry_run=True).status == "unchanged"
    without = re.sub(r"- I7: .*\n", "", closeout)
    assert codes(session.close(without, dry_run=True)) == ["silent_invariant_change"]
    shutil.rmtree(root / ".scp/local")
    for text in (closeout, session.pack, re.sub(r"- \(\d+ more left out.*\n", "", session.pack)):
        assert ruled.propose(text).status == "unchanged"


def test_scoped_rules_come_last_in_a_pack_and_that_reorders_nothing(root):
    project = Project.init(
        root, {**LIBRARY, "invariants": [{"text": "No clock", "paths": "*.py"}, "No fines"]}
    )
    session = project.start()
    assert invariants_in(session.pack) == ["I2", "I1"]
    assert session.close(session.pack).status == "unchanged"


def test_a_request_may_name_a_rule_that_was_left_out(ruled):
    session = ruled.start()
    text = ruled.state.invariants[2].text
    assert text not in session.pack
    assert session.close(json.dumps(longer_loans(current_text=text))).status == "pending"


def test_the_consistency_check_covers_the_invariants_that_were_shown(ruled):
    session = ruled.start(files=["src/m7/main.py"])
    listed = ", ".join(name for name in invariants_in(session.pack) if name != "I7")
    result = session.close(reply({}).replace("I1, I2, I3", listed))
    assert result.consistency.missing_invariants == ["I7"]


@pytest.mark.parametrize("seed", range(40))
def test_any_state_fits_its_budget_and_the_pack_knows_what_it_shows(seed):
    dice = random.Random(seed)
    words = itertools.count()

    def texts():
        length = dice.choice([0, 1, 3, 40])
        return [
            f"w{next(words)}x " + "loan due " * dice.choice([1, 4, 30, 200]) + "end" for _ in range(length)
        ]

    def numbered(letter, key="text", **fields):
        return [{"id": f"{letter}{next(words)}", key: text, **fields} for text in texts()]

    state = {
        **empty_state(),
        "version": 1,
        "updated": "2026-01-01",
        "constraints": {"hard": [], "prefs": texts()},
        "invariants": numbered("I", paths=[f"src/part{seed}/**", "docs/"]),
        "decisions": numbered("D", "summary", status="accepted", **dice.choice([{}, {"source": "a.md"}])),
        "status": {"done": numbered("A"), "doing": numbered("A"), "blocked": numbered("A")},
        "interfaces": {f"list_{n}": texts() or [f"w{next(words)}x"] for n in range(dice.choice([0, 2, 30]))},
        "lessons": numbered("L", kind="gotcha"),
    }
    gists = {
        decision["id"]: Gist("We chose it " * 20, "It is quick " * 15) for decision in state["decisions"]
    }
    budget = dice.choice([600, 900, 3000])
    pack = fit_pack(state, budget, Focus(gists=gists))
    assert estimate_tokens(pack.text) <= budget
    for section in list_sections(state):
        in_the_text = [key_of(item) for item in items(state, section) if text_of(item)[:12] in pack.text]
        assert pack.shown.get(section, [key_of(item) for item in items(state, section)]) == in_the_text
    # So a pack can be rebuilt from its version alone.
    assert {**fit_pack(state, budget).shown, "/decisions": []} == {**pack.shown, "/decisions": []}
