"""The library as a service uses it: many customers in one database. The replies are scripted."""

import asyncio
import json
import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from scp import Database, Finding, Project, ScpError
from scp.config.installed_rules import load_rule
from scp.context import in_memory
from scp.integrations.tools import Tools
from scp.store.sql.tables import Row
from tests.kit import LIBRARY, add, codes, commit_all, longer_loans, patch, reply

pytestmark = pytest.mark.usefixtures("place_of")
RISK = patch(add("/risks/-", "Damp"))


@pytest.fixture
def url(database):
    return database.location


@pytest.fixture
def service(tmp_path):
    return Database(f"sqlite:///{tmp_path}/memory.db")


@pytest.fixture
def acme(service):
    return service.init("acme", LIBRARY)


def no_prices(review):
    for change in review.changes:
        if "$" in str(change.after):
            yield Finding(code="price", message="Prices belong in the billing system.")


def written_files(tmp_path):
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    return sorted(str(path) for path in files if ".git" not in path.parts and "memory.db" not in str(path))


# Projects are apart


def test_projects_are_listed_with_what_waits_in_each(url):
    service = Database(url)
    assert (service.projects(), service.pending()) == ([], [])
    service.init("globex", LIBRARY)
    waiting = service.init("acme", LIBRARY).propose(longer_loans(), author="ann")
    assert service.projects() == asyncio.run(service.aprojects()) == ["acme", "globex"]
    found = [(each["project"], each["id"], each["author"]) for each in service.pending()]
    assert found == [("acme", waiting.pending_id, "ann")]


@pytest.mark.parametrize("name", ["", " ", None, 7, "ACME", "acme ", "a%", "acme\0", "../acme", "x" * 201])
@pytest.mark.parametrize("use", ["open", "delete"])
def test_no_other_name_reaches_a_project_and_no_error_names_one(service, name, use):
    service.init("acme", LIBRARY)
    with pytest.raises(ScpError) as raised:
        getattr(service, use)(name)
    assert "acme" not in str(raised.value).replace(f"project {name}", "")
    assert service.projects() == ["acme"]


def test_a_session_or_a_pending_proposal_is_unknown_to_another_project(service, acme):
    globex = service.init("globex", LIBRARY)
    session, waiting = acme.start(), acme.propose(longer_loans())
    for reach in (lambda: globex.session(session.id), lambda: globex.approve(waiting.pending_id)):
        with pytest.raises(ScpError) as raised:
            reach()
        assert "acme" not in str(raised.value)


def test_a_project_reads_no_file_runs_no_command_and_writes_nothing(url, root, tmp_path, monkeypatch):
    (root / "notes.md").write_text("# Notes\nThe mail password is swordfish")
    (root / "scp.toml").write_text('policy = "autonomous"\n[commands]\ntests = "touch ran"\n')
    before = written_files(tmp_path)
    monkeypatch.delenv("SCP_AUTHOR")
    monkeypatch.setattr(subprocess, "Popen", lambda *given, **_: pytest.fail(f"It ran {given}"))
    checks = [{"forbid": "swordfish", "in": ["*.md"]}, {"run": "tests"}]
    invariants = [
        {"id": f"I{number}", "text": f"Rule {number}", "checks": [check]}
        for number, check in enumerate(checks, 4)
    ]
    project = Database(url).init("acme", {**LIBRARY, "invariants": [*LIBRARY["invariants"], *invariants]})
    done = add("/status/done/-", {"id": "A9", "text": "Write notes", "evidence": ["file:notes.md"]})
    result = project.start("mail password").close(
        reply(patch(add("/artifacts/-", {"path": "notes.md"}), done))
    )
    assert (result.status, result.reply_file, project.root) == ("applied", None, None)
    assert not project.show("A9")["item"].get("verified")
    said = [
        project.search("mail password"),
        project.context("mail", files=["notes.md"]),
        project.start("mail").prompt,
    ]
    assert "password is" not in str(said)
    assert project.check().ok and project.audit().ok and "skipped" in str(project.check().findings)
    assert project.propose(longer_loans(invariant_id="I8")).status == "pending"
    assert written_files(tmp_path) == before


@pytest.mark.parametrize("path", [".env", "link.md", "outside.md", "later.md"])
def test_no_project_serves_a_file_that_git_ignores_or_one_outside_its_root(project, root, path):
    for file in (root / ".env", root.parent / "secrets.md", root / "later.md", root / "spec.md"):
        file.write_text(f"mailbox {'public' if file.name == 'spec.md' else 'swordfish'}")
    (root / "link.md").symlink_to(".env")
    (root / "outside.md").symlink_to("../secrets.md")
    (root / ".gitignore").write_text(".env\n")
    for name in (path, "spec.md"):
        project.propose(patch(add("/artifacts/-", {"path": name})))
    project.search("mailbox")
    (root / ".gitignore").write_text(".env\nlater.md\n")
    said = str([project.search("mailbox"), project.context("mailbox"), project.start("mailbox").prompt])
    assert "public" in said and "swordfish" not in said


def test_deleting_leaves_nothing_behind(database, url, tmp_path):
    service = Database(url)
    service.init("globex", {"objective": "Sell tickets"})
    acme = service.init("acme", LIBRARY)
    acme.propose(longer_loans())
    session = acme.start("webcam")
    Project.open(url, name="acme").start("webcam").close(reply(RISK))
    assert written_files(tmp_path) and any(b"webcam" in index for index in indexes_of(acme))

    service.delete("acme")
    for table in Row.metadata.tables:
        assert "acme" not in str(database.sql(f"SELECT * FROM {table}"))
    assert (service.projects(), written_files(tmp_path), indexes_of(acme)) == (["globex"], [], [])
    assert not any(b"webcam" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    # The name goes to a new customer, whom the old objects must not reach.
    service.init("acme", {"objective": "Bake bread"})
    for use in (lambda: acme.state, lambda: session.close(reply(RISK)), acme.review, acme.log, acme.audit):
        with pytest.raises(ScpError, match="has been deleted"):
            use()


def test_a_late_call_to_a_deleted_project_leaves_no_lock_file(service, acme, tmp_path):
    service.delete("acme")
    with pytest.raises(ScpError, match="has been deleted"):
        acme.redact("webcam", reason="Asked for")
    assert list((tmp_path / "memory.db-locks").iterdir()) == []


def test_a_call_that_a_deletion_overtakes_says_so(url):
    service = Database(url)
    acme = service.init("acme", LIBRARY)
    store = acme._workspace.store
    walk = store.walk

    def walk_too_late(*start, **options):
        service.delete("acme")
        return walk(*start, **options)

    store.walk = walk_too_late
    with pytest.raises(ScpError, match="has been deleted"):
        acme.start("Renewals")


def indexes_of(project):
    return [
        index for (local, _), index in in_memory._shelf._indexes.items() if local == project._workspace.local
    ]


def test_the_command_deletes_only_on_a_persons_word(service, acme, scp, tmp_path):
    command = ["store", "delete", "acme", "--store", f"sqlite:///{tmp_path}/memory.db"]
    assert scp(*command).code == scp(*command, "--yes", "--agent", "builder").code == 2
    assert service.projects() == ["acme"]
    assert (scp(*command, "--yes").out, service.projects()) == ("Deleted acme.\n", [])
    assert "no project acme" in scp(*command, "--yes").err


def test_many_conversations_share_a_few_connections_and_lose_nothing(place_of):
    place = place_of("postgres")
    service, names = Database(place.location), [f"customer-{number}" for number in range(24)]
    projects = [service.init(name, {"objective": f"Serve {name}."}) for name in names]
    count = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'scp'"
    before, together = place.sql(count)[0][0], threading.Barrier(48)

    def turn(number):
        together.wait()
        name = names[number % 24]
        return service.open(name).start().close(reply(patch(add("/risks/-", f"{number} of {name}")))).status

    with ThreadPoolExecutor(48) as pool:
        assert set(pool.map(turn, range(48))) == {"applied"}
    assert place.sql(count)[0][0] - before < 16
    for number, project in enumerate(projects):
        assert {risk.text for risk in project.state.risks} == {
            f"{n} of {project.name}" for n in (number, number + 24)
        }


# Sessions


def test_a_session_is_closed_in_another_process_after_a_restart(place_of, postgres):
    url = place_of("postgres").location
    project = Database(url).init("acme", LIBRARY)
    session = project.start("Add caching", author="user-17")
    postgres.stop()
    postgres.start()
    program = "import json, sys, scp; url, id, reply = json.load(sys.stdin)\n"
    program += "print(scp.Database(url).open('acme').session(id).close(reply).status)"
    given = json.dumps([url, session.id, reply(RISK)])
    done = subprocess.run([sys.executable, "-c", program], input=given, capture_output=True, text=True)
    assert done.stdout == "applied\n", done.stderr
    assert (project.state.risks[0].text, project.log(1)[0]["author"]) == ("Damp", "user-17")


def test_a_plain_answer_records_nothing_and_a_cut_off_one_is_still_rejected(acme, project):
    result = acme.start("Hi").close("Hello!")
    assert (result.status, result.work_output, result.version) == ("unchanged", "Hello!", 5)
    assert acme.start().close(reply(RISK)[:-30]).status == "rejected"
    assert project.start().close("Hello!").status == "rejected"
    assert project.start(chat=True).close("Hello!").status == "unchanged"


def test_a_session_streams_its_answer_and_then_closes(acme):
    async def chunks():
        for character in reply(RISK, "It is damp."):
            yield character

    async def read(stream):
        return "".join([text async for text in stream])

    stream = acme.start().stream(chunks())
    assert stream.result is None
    assert (asyncio.run(read(stream)), stream.result.status) == ("It is damp.", "applied")
    with pytest.raises(ScpError, match="only once"):
        asyncio.run(read(stream))


def test_replies_are_kept_only_if_asked(project, root):
    assert Project.open(root, keep_replies=False).start().close(reply(RISK)).reply_file is None
    assert not (root / ".scp/local/replies").exists()
    assert project.start().close(reply(patch())).reply_file


# Who acts, and who hears of it


def test_subscribers_hear_who_proposed_and_who_settled(service, acme):
    heard, own = [], []
    service.subscribe(heard.append)
    stop = acme.subscribe(own.append)
    first = acme.start(author="ann").close(reply(longer_loans())).pending_id
    stop()
    acme.reject(first, by="bob", reason="Too long")
    second = acme.propose(longer_loans(reason="Members insist"), author="ann").pending_id
    service.open("acme").approve(second, by="eve")
    acme.propose(patch(add("/nothing", 1)), author="ann")
    acme.propose(RISK, dry_run=True)
    assert [(event.kind, event.author, event.by, event.pending_id) for event in heard] == [
        ("pending", "ann", None, first),
        ("refused", "ann", "bob", first),
        ("pending", "ann", None, second),
        ("applied", "ann", "eve", second),
        ("rejected", "ann", None, None),
    ]
    assert own == heard[:1] and acme.log(1)[0]["approval"]["by"] == "eve"


def test_a_subscriber_may_be_async_may_raise_and_may_write(acme, caplog):
    async def approve(event):
        if event.kind == "pending":
            await acme.aapprove(event.pending_id, by="bob")

    acme.subscribe(lambda _: 1 / 0)
    acme.subscribe(approve)
    assert acme.propose(longer_loans()).status == "pending"
    assert acme.state.version == 6 and "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("user", ["", " ", "a\nb", 17])
def test_a_users_name_is_checked(acme, user):
    for act in (
        lambda: acme.start(author=user),
        lambda: acme.approve("p-1", by=user),
        lambda: Tools(acme, author=user),
    ):
        with pytest.raises(ScpError, match="user's name"):
            act()


def test_an_argument_of_the_wrong_type_is_named(service, acme):
    calls = {
        "`task` must be text": lambda: acme.start(5),
        "`reason` must be text": lambda: acme.reject("p-1", reason=5),
        "No pending proposal has the ID None": lambda: acme.approve(None),
        "`state` must be a dict": lambda: service.init("globex", "Sell tickets"),
        "`task` must be text, not list": lambda: acme.context(["Renew"]),
        "`agent` must be text": lambda: acme.start(agent=5),
        "`text` must be text": lambda: acme.search(None),
        "`reason` must be text, not int": lambda: acme.revert(1, reason=5),
        "`reason` must be text, not NoneType": lambda: acme.redact("webcam", reason=None),
        "to redact must be text": lambda: acme.redact(["webcam", None], reason="Asked for"),
        "list of functions": lambda: service.open("acme", rules=None),
        "policy cannot be stored": lambda: service.init("globex", policy={"signers": None}),
        "chunks must be an iterable": lambda: acme.start().stream(None),
    }
    for message, call in calls.items():
        with pytest.raises(ScpError, match=message):
            call()


def test_a_logged_event_names_its_own_project(service, acme, caplog):
    globex = service.init("globex", LIBRARY)
    caplog.set_level(logging.INFO, logger="scp")
    waiting = globex.start().close(reply(longer_loans()))
    events = [json.loads(record.message) for record in caplog.records]
    assert [event["project"] for event in events] == ["globex", "globex"]
    assert events[-1]["pending_id"] == waiting.pending_id


# Rules


def test_a_rule_meets_every_write(service, acme):
    price = patch(add("/risks/-", "Fines of $2"))
    waiting = acme.propose({**longer_loans(), **price})
    ruled = service.open("acme", rules=[no_prices])
    for result in (
        ruled.propose(price),
        ruled.start().close(reply(price)),
        ruled.approve(waiting.pending_id),
    ):
        assert codes(result) == ["price"]
    assert "billing system" in Tools(ruled).call("scp_propose", price)
    assert ruled.propose(RISK).status == "applied"


def test_a_rule_can_change_nothing_and_one_that_raises_rejects(service, acme):
    def meddle(review):
        review.changes[0].after["text"] = "Spoiled"
        review.after.risks.clear()

    def fail(_):
        raise KeyError("globex")

    assert service.open("acme", rules=[meddle]).propose(RISK).status == "applied"
    assert acme.state.risks[0].text == "Damp"
    result = service.open("acme", rules=[fail]).propose(patch(add("/risks/-", "Mould")))
    assert codes(result) == ["rule_failed"] and "globex" not in str(result.stored())


@pytest.fixture
def installed_rule(tmp_path, monkeypatch):
    folder = tmp_path / "site" / "house_rules-1.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: house-rules\nVersion: 1\n")
    (folder / "entry_points.txt").write_text("[scp.rules]\nno-prices = house_rules:no_prices\n")
    monkeypatch.syspath_prepend(folder.parent)
    monkeypatch.setitem(sys.modules, "house_rules", sys.modules[__name__])
    yield
    load_rule.cache_clear()


def test_a_policy_names_installed_rules_and_a_missing_one_rejects(service, installed_rule):
    project = service.init("acme", LIBRARY, policy={"custom_rules": ["no-prices"]})
    assert codes(service.open("acme").propose(patch(add("/risks/-", "Fines of $2")))) == ["price"]
    with pytest.raises(ScpError, match="rule_failed"):
        service.init("globex", LIBRARY, policy={"custom_rules": ["absent"]})
    assert project.propose(RISK).status == "applied"


@pytest.mark.parametrize("proposal", [{}, longer_loans()], ids=["applied", "pending"])
def test_ci_takes_the_rules_from_the_base(root, installed_rule, proposal):
    project = Project.init(root, LIBRARY, policy={"custom_rules": ["no-prices"]})
    base = commit_all(root)
    (root / "scp.toml").write_text("")
    assert project.propose({**proposal, **patch(add("/risks/-", "Fines of $2"))}).status != "rejected"
    commit_all(root)
    assert "price" in [finding.code for finding in project.check(base=base).findings]


# History


def test_history_is_read_and_a_version_is_undone(acme):
    acme.propose(RISK, author="ann")
    assert [(entry["version"], entry["author"]) for entry in acme.log(1)] == [(6, "ann")]
    assert [change["kind"] for change in acme.diff(5)] == ["added"]
    assert (acme.show("r1")["item"]["text"], acme.show(at=5)["state"]["risks"]) == ("Damp", [])
    assert [step["author"] for step in acme.why("R1")["history"]] == ["ann"]
    assert asyncio.run(acme.arevert(6, author="bob")).status == "applied"
    assert asyncio.run(acme.ashow())["version"] == 7 and acme.diff(5) == []
    for bad in (
        lambda: acme.diff(99),
        lambda: acme.show(at="5"),
        lambda: acme.why("R9"),
        lambda: acme.log(-1),
    ):
        with pytest.raises(ScpError):
            bad()


@pytest.mark.parametrize("kind", [Project, Database])
def test_every_call_that_may_block_has_a_twin(kind):
    names = {name for name in dir(kind) if name[0] != "_" and callable(getattr(kind, name))}
    blocking = {name for name in names if not asyncio.iscoroutinefunction(getattr(kind, name))}
    assert {name for name in blocking if f"a{name}" not in names} == {"subscribe"}


def test_a_redacted_text_leaves_the_index_in_memory(acme):
    assert acme.search("webcam")
    assert acme.redact("webcam", reason="A supplier's secret", by="bob").status == "applied"
    assert not any(b"webcam" in index for index in indexes_of(acme))
    assert acme.search("webcam") == []
