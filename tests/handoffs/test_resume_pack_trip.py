"""A Resume Pack on its way to another tool, and back."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scp import Project
from scp.engine.route import Route
from scp.engine.workspace import Workspace
from scp.handoffs.resume_pack import layout
from scp.handoffs.resume_pack.export import rewrite_faults
from scp.handoffs.resume_pack.reader import seed_from_resume_pack
from scp.handoffs.resume_pack.structure import validate
from scp.handoffs.resume_pack.writer import resume_pack
from scp.importers.imports import import_path
from scp.model import sections as s
from scp.model.canonical import strings
from scp.model.proposed import Approval
from scp.store.files import FileStore
from scp.text.commonmark import parse_inline
from tests.handoffs.test_resume_pack import edited, lines, stored
from tests.kit import LIBRARY, add, patch, remove, replace, stored_state
from tests.strategies import states, texts

RENEWALS = "2. A3: Add renewals (Done when: A loan can be renewed twice)\n"
IMAGE = "![The `loans` page](https://example.com/a_(1).png)"
CODE = "```python\ndef due(days: int | None):\n\n    return days  *  2\n```"
few = settings(max_examples=settings.default.max_examples // 2)


def take_in(root, pack):
    (root / "pack.md").write_text(pack)
    route = Route("import", approval=Approval(by="tester", how="flag"))
    return import_path(Workspace(FileStore(root)), root / "pack.md", route)


def left(imported):
    return "\n".join(
        [one["reason"] for one in imported.skipped] + [f.message for f in imported.result.findings]
    )


def with_line(pack, heading, line):
    """The pack with one more line at the end of a section."""
    start = pack.index(f"\n## {heading}\n")
    end = pack.index("\n\n## ", start + 1)
    return f"{pack[:end]}\n{line}{pack[end:]}"


def done_ids(root):
    return [action.get("id") for action in stored_state(root)["status"]["done"]]


@pytest.fixture
def pack(project, root):
    return resume_pack(stored_state(root))


def test_work_keeps_its_recorded_order():
    actions = [{"id": "A2", "text": "Test", "depends_on": ["A1"]}, {"id": "A3", "text": "Much later"}]
    pack = resume_pack(stored({"status": {"doing": ["A1: Build"]}, "next_actions": actions}))
    assert [line[:2] for line in lines(layout.NEXT, pack)] == ["A1", "A2", "A3"]


@pytest.mark.parametrize(
    "text",
    [
        "limit: int | None",
        "def __init__(self, *args, **kwargs) -> dict[str, int]",
        "List<String> find(Map<K, V> by)",
        "x**2 + y**2 < $LIMIT && a ~ b",
        r"C:\tmp\*.log and &amp;",
        'See [the guide](https://example.com/a_b?x=1&y=ü "Guide") or <https://example.com/%20>',
        "Use **two** ``a`b`` spans",
        "> 5 ms",
    ],
)
def test_code_and_links_stay_verbatim(text):
    pack = resume_pack(stored({"interfaces": {"api": [text]}, "risks": [text]}))
    assert pack.count(text) == 2 and validate(pack) == []
    read = seed_from_resume_pack(pack, "pack.md").document
    assert read["interfaces"] == {"api": [text]} and read["risks"][0]["text"] == text


def test_a_link_stays_a_link_and_a_type_is_not_taken_for_html():
    pack = resume_pack(stored({"risks": ["See [it](https://example.com)", "A List<String>"]}))
    kinds = [token.type for token in parse_inline(pack)]
    assert "link_open" in kinds and "html_inline" not in kinds


@pytest.mark.parametrize("section", [s.HARD, s.INVARIANTS, s.DONE, s.NEXT, s.LESSONS])
@pytest.mark.parametrize(
    "below", [f"{IMAGE}\nScreenshot transcript: Two loans", f"{CODE}\nand then\n{IMAGE}"]
)
def test_images_and_code_blocks_stay_under_their_item(section, below):
    text = f"Look\n{below}"
    pack = resume_pack(stored(s.with_items(s.empty_state(), section, [text])))
    assert validate(pack) == [] and re.search(rf"^ +{re.escape(IMAGE)}$", pack, re.MULTILINE)
    assert list(map(s.text_of, s.items(seed_from_resume_pack(pack, "pack.md").document, section))) == [text]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2. A2: Test\n3. A3: Ship", "2. A3: Ship\n3. A2: Test"),
        ("int | None", "int or None"),
        ("`a < b`", "`a > b`"),
        (" at https://example.com/guide", ""),
    ],
)
def test_a_model_keeps_the_order_the_code_and_the_links(old, new):
    state = stored(
        {
            "next_actions": ["A1: Build", "A2: Test", "A3: Ship"],
            "interfaces": {"api": ["limit: int | None"]},
            "risks": ["`a < b` fails, as told at https://example.com/guide"],
        }
    )
    pack = resume_pack(state)
    assert rewrite_faults(pack, pack, state) == []
    assert {fault.code for fault in rewrite_faults(edited(old, new, pack), pack, state)} == {
        "pack_unfaithful"
    }


def test_an_address_that_is_defined_elsewhere_is_kept(pack):
    pack = with_line(pack, layout.OPEN, "* Is [the guide][1] right?\n\n[1]: https://example.com/guide")
    [question] = seed_from_resume_pack(pack, "pack.md").document["open_questions"]
    assert "https://example.com/guide" in question["text"]


@pytest.mark.parametrize("notes", ["Half is written", f"It fails in\n{CODE}"])
def test_notes_and_lessons_travel(notes):
    status = {name: [{"text": name, "notes": notes}] for name in ("done", "doing", "blocked")}
    state = stored({"status": status, "lessons": [{"text": "Polling failed", "kind": "dead_end"}]})
    read = stored(seed_from_resume_pack(resume_pack(state), "pack.md").document)
    assert (read["status"], read["lessons"]) == (state["status"], state["lessons"])
    assert resume_pack(state, compact=True).count("L1: Polling failed (Kind: dead_end)") == 2


@pytest.mark.parametrize(
    ("done", "in_its_place"),
    [
        ("* A3: Add renewals", ""),
        ("* Add renewals.", ""),
        ("* A3: Added renewals in src/renew.py", ""),
        ("* A3: Add renewals", RENEWALS),
        ("", RENEWALS.replace("A3", "[x] A3")),
        ("", RENEWALS.replace("\n", " ✅\n")),
        ("", RENEWALS.replace("Add renewals", "Add renewals (done)")),
        ("", "2. ~~A3: Add renewals~~\n"),
        ("", RENEWALS.replace("A3: Add renewals", "~~A3: Add renewals~~")),
        ("", RENEWALS.replace("A3", "**Done:** A3")),
    ],
)
def test_finished_work_comes_back(root, pack, done, in_its_place):
    back = with_line(edited(RENEWALS, in_its_place, pack), layout.DONE, done)
    assert take_in(root, back).skipped == []
    assert done_ids(root) == ["A1", "A3"]
    assert stored_state(root)["status"]["done"][1]["done_when"] == "A loan can be renewed twice"
    assert take_in(root, back).result.status == "unchanged"


@pytest.mark.parametrize(
    ("done", "in_its_place"),
    [
        ("* [ ] A3: Add renewals", ""),
        ("* A3: Add renewals (in progress)", ""),
        ("", "2. ~~A3: Add renewals~~ (cancelled)\n"),
        ("", "2. A3: Add renewals by ~~mail~~\n"),
        ("\nRenewals are next.", RENEWALS),
        ("\n| ID | State |\n|--|--|\n| A3 | open |", RENEWALS),
    ],
)
def test_what_is_not_finished_does_not_come_back_as_done(root, pack, done, in_its_place):
    imported = take_in(root, with_line(edited(RENEWALS, in_its_place, pack), layout.DONE, done))
    assert done_ids(root) == ["A1"] and (imported.result.changes or left(imported))


@pytest.mark.parametrize("is_moved", [True, False])
def test_a_line_in_progress_is_done_if_it_was_moved_and_not_if_it_was_copied(root, pack, is_moved):
    line = re.search(r"^1\. (A2.*)\n", pack, re.MULTILINE)
    take_in(root, with_line(pack.replace(line[0], "") if is_moved else pack, layout.DONE, f"* {line[1]}"))
    assert ("A2" in done_ids(root)) == is_moved


def test_a_list_under_an_action_becomes_its_notes(root, pack):
    imported = take_in(root, edited(RENEWALS, f"{RENEWALS}   - The form works\n   - Mail is left\n", pack))
    renewals = stored_state(root)["next_actions"][0]
    assert (renewals["text"], renewals["notes"]) == ("Add renewals", "The form works\nMail is left")
    assert left(imported) == ""


@pytest.mark.parametrize("given", ["title", "goal", "paused"])
def test_a_sessions_own_words_are_reported_only_once_they_are_edited(project, root, given):
    pack = resume_pack(stored_state(root), **{given: "Ship it on Friday"})
    assert left(take_in(root, pack.replace("\n", "\r\n"))) == ""
    assert left(take_in(root, edited("renewed twice", "renewed once", pack))) == ""
    assert "Drop it" in left(take_in(root, pack.replace("Ship it", "Drop it")))


def test_new_work_notes_and_lessons_come_back(project, root, pack):
    project.propose(patch(add("/next_actions/-", {"text": "Paint the door", "done_when": "It is red"})))
    back = edited("renewed twice)", "renewed twice) (Notes: The form is left)", pack)
    back = with_line(back, layout.NEXT, "4. A5: Add fines (Done when: Fines show) (After: A3)")
    back = with_line(back, layout.PINNED, "* **Lesson:** Never round fines (Kind: correction)")
    assert "as a gotcha" in left(take_in(root, back))
    renewals, _, door, fines = stored_state(root)["next_actions"]
    assert renewals["notes"] == "The form is left" and door["text"] == "Paint the door"
    assert fines == {"id": "A6", "text": "Add fines", "done_when": "Fines show", "depends_on": ["A3"]}
    assert stored_state(root)["lessons"] == [{"id": "L1", "text": "Never round fines", "kind": "gotcha"}]


def test_an_old_pack_undoes_nothing(project, root, pack):
    project.propose(patch(add("/status/done/-", "A2"), replace("/next_actions/A3/done_when", "Thrice")))
    project.propose(patch(remove("/constraints/prefs/0")))
    imported = take_in(root, pack)
    assert imported.result.status == "unchanged" and left(imported) == ""
    imported = take_in(root, edited("renewed twice", "renewed once", pack))
    assert imported.result.status == "unchanged" and "another value for its done_when" in left(imported)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("I3: A loan lasts 21 days", "I3: A loan lasts 60 days", "cannot change its text"),
        ("There is no server", "It is cheap", "cannot change its rationale"),
        (RENEWALS, "", "no longer in the pack"),
        (RENEWALS, "2. A3: Add renewals\n", "keeps its done_when"),
        ("\n\n## Continue", "\n4. A1: Import the catalogue\n\n## Continue", "has it in /status/done"),
        (RENEWALS, f"2. Plain HTML\n{RENEWALS}", "order of work stays"),
        ("Goal:** Lend books", "Goal:** Sell books", "has an objective"),
        ("1 done,", "1 done (not really),", "Only the Continue Prompt says"),
        (f"* {layout.NOTHING_OPEN}", "* **Question:** When? (Target: soon)", "target_date"),
    ],
)
def test_what_is_not_followed_is_listed(root, pack, old, new, why):
    imported = take_in(root, edited(old, new, pack))
    assert imported.result.status == "unchanged" and why in left(imported)


def test_work_with_a_check_is_not_finished_by_a_pack(root):
    (root / "scp.toml").write_text('[commands]\ntest = "false"\n')
    Project.init(root, state={"next_actions": [{"text": "Build", "done_when": "It runs", "check": "test"}]})
    imported = take_in(root, edited("1. A1", "1. [x] A1", resume_pack(stored_state(root))))
    assert done_ids(root) == [] and "scp done A1" in left(imported)


def test_another_projects_ids_name_nothing_here(project, root):
    other = stored(
        {**LIBRARY, "status": {"done": ["A3: Add renewals of passports"]}, "next_actions": []}, "visas"
    )
    take_in(root, resume_pack(other))
    assert done_ids(root) == ["A1", "A5"]


@few
@given(states, texts, st.booleans())
def test_export_then_import_changes_nothing(tmp_path_factory, document, text, compact):
    root = tmp_path_factory.mktemp("trip")
    doing = [{"text": f"Look\n{IMAGE}\n{text}", "notes": text}, *document["status"]["doing"]]
    Project.init(
        root,
        state={**document, "lessons": [{"text": text}], "status": {**document["status"], "doing": doing}},
    )
    imported = take_in(root, resume_pack(stored_state(root), compact=compact))
    assert imported.result.status == "unchanged" and left(imported) == ""


@few
@given(states, st.booleans(), st.data())
def test_export_edit_and_import_loses_nothing_unreported(tmp_path_factory, document, compact, data):
    """Each edit brings a word of its own, which must reach the state or have its line reported."""
    root = tmp_path_factory.mktemp("trip")
    Project.init(root, state=document)
    before = stored_state(root)
    rows = resume_pack(before, compact=compact).split("\n")
    places = [place for place, row in enumerate(rows) if re.match(r"[*-] |\d+\. ", row)]
    words = {}
    for place in sorted(data.draw(st.sets(st.sampled_from(places), min_size=1, max_size=4)), reverse=True):
        word, row = f"zebra{place}x", rows[place]
        marker = row.split()[0]
        edits = [
            f"{row} {word}",
            f"{row} (Notes: {word})",
            re.sub(r"(\d: |\*\* |^\S+ (?![*A]))", rf"\1{word} ", row, count=1),
            f"{row}\n{marker} Look at {word}",
            f"{row}\n  ![A page](https://example.com/{word}.png)",
            f"{marker} {word}",
        ]
        rows[place] = words[word] = data.draw(st.sampled_from([edit for edit in edits if word in edit]))
    back = "\n".join(rows)
    imported = take_in(root, back)
    after = stored_state(root)
    assert imported.result.status != "rejected", imported.result.findings
    reported = {one.get("line") for one in imported.skipped}
    reported |= {finding.line for finding in imported.result.findings if finding.code == "ignored_text"}
    for word, edit in words.items():
        first = back[: back.index(edit)].count("\n") + 1
        assert word in " ".join(strings(after)) or reported & {first, first + edit.count("\n")}, edit
    assert {item["id"] for _, item in s.items_with_ids(before)} <= {
        item["id"] for _, item in s.items_with_ids(after)
    }
    assert all(item in s.items(after, section) for section in s.PINNED for item in s.items(before, section))


@pytest.mark.parametrize(
    "above, section",
    [
        ("### Not done yet", s.NEXT),
        ("**Still to do**", s.NEXT),
        ("**Remaining:**", s.NEXT),
        ("We didn't get to these:", s.NEXT),
        ("#### Partly done", s.DOING),
        ("### Blocked", s.BLOCKED),
        ("### Completed today", s.DONE),
        ("We fixed the remaining bugs:", s.DONE),
        ("Here is the rest of it:", s.DONE),
    ],
)
def test_a_subheading_in_the_done_list_says_where_its_work_stands(root, pack, above, section):
    take_in(root, with_line(pack, layout.DONE, f"\n{above}\n\n* Add fines\n* [x] Print labels"))
    state = stored_state(root)
    new = {one["text"]: path for path in s.ACTIONS for one in s.actions(state, path) if one["id"] > "A4"}
    assert new == {"Add fines": section, "Print labels": s.DONE}


@pytest.mark.parametrize("above", ["### Tomorrow", "\n**Cancelled:**"])
def test_work_under_a_subheading_that_does_not_say_is_listed_and_not_recorded(root, pack, above):
    moved = with_line(pack.replace(RENEWALS, ""), layout.DONE, f"{above}\n* A3: Add renewals\n* Add fines")
    assert 'above "Add fines" does not say that it is done' in left(take_in(root, moved))
    assert done_ids(root) == ["A1"]


@pytest.mark.parametrize("above", ["### Backend", "### Open-source release"])
def test_work_under_a_subheading_that_only_groups_it_is_done(root, pack, above):
    take_in(root, with_line(pack.replace(RENEWALS, ""), layout.DONE, f"{above}\n* A3: Add renewals"))
    assert done_ids(root) == ["A1", "A3"]


@pytest.mark.parametrize("lines", ["### Not done yet\n* {}", "* Not done yet:\n  * {}"])
def test_work_in_progress_that_is_listed_as_not_done_stays_open(root, pack, lines):
    (line,) = re.findall(r"^1\. (A2: .*)\n", pack, re.MULTILINE)
    without = re.sub(r"(?m)^(1\.|\*) A2: .*\n", "", pack)
    take_in(root, with_line(without, layout.DONE, lines.format(line)))
    assert done_ids(root) == ["A1"]
