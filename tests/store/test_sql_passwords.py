"""A password in a URL reaches the server and nothing else."""

import logging
import traceback

import pytest

from scp import Project, ScpError
from scp.store.address import parse_address
from tests.kit import reply
from tests.store.test_contract import risk


@pytest.mark.parametrize(
    ("url", "shown", "password"),
    [
        ("postgres://ann:p%40ss%2F@db:6432/mem?sslmode=require", "postgresql://ann@db:6432/mem", "p@ss/"),
        (" PostgreSQL+psycopg2://ann:a:b#c@[::1]/mem\n", "postgresql://ann@[::1]/mem", "a:b#c"),
        ("postgresql:///mem?host=/run/pg&password=a+b", "postgresql://%2Frun%2Fpg/mem", "a+b"),
    ],
)
def test_urls_are_read_as_people_write_them(url, shown, password):
    address = parse_address(url)
    assert (address.shown, dict(address.parameters)["password"]) == (shown, password)
    assert password not in repr(address)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://tester:hush1hush2@{server}/postgres",
        "postgresql://tester@{server}/postgres?password=hush1hush2",
        "postgresql://tester:hush1hush2@{server}/postgres?no_such_option=1",
        "postgresql://tester:hush1@hush2@{server}/postgres",
        "postgresql://tester:hush1/hush2@{server}/postgres",
        "postgresql://tester:hush1 hush2%zz@{server}/postgres",
        "postgresql://{server}/postgres?password=hush1@hush2",
        "postgresql://tester:hush1hush2",
        "postgresql:/tester:hush1hush2@{server}/postgres",
        "postgersql://tester:hush1hush2@{server}/postgres",
        "user=tester password=hush1hush2",
    ],
)
def test_no_failure_shows_the_password(postgres, place_of, scp, root, tmp_path, form):
    url = form.format(server=f"127.0.0.1:{postgres.port}")
    with pytest.raises(ScpError) as raised:
        Project.open(url, name="library")
    said = ["".join(traceback.format_exception(raised.value))]
    runs = [scp("status", "--store", url), scp("init", "--store", url), scp("store", "copy", url, "out")]
    (root / "scp.toml").write_text(f'store = "{url}"')
    for ran in [*runs, scp("status", "--json")]:
        assert ran.code in (2, 4)
        said += [ran.out, ran.err]
    assert "hush" not in "".join([*said, *map(str, tmp_path.rglob("*"))])


@pytest.mark.parametrize("before", [["status"], ["store"], ["stauts"], ["show"], ["store", "list"]])
def test_a_url_in_the_wrong_place_is_not_repeated(scp, before):
    ran = scp(*before, "postgresql://tester:hush@127.0.0.1/postgres")
    assert ran.code == 2 and "hush" not in ran.out + ran.err


def test_no_result_log_or_file_holds_the_password(postgres, place_of, scp, tmp_path, caplog, monkeypatch):
    place = place_of("postgres")
    for name in ("", "scp", "sqlalchemy", "psycopg", "alembic"):
        caplog.set_level(logging.DEBUG, name)
    runs = [
        scp("init", "--objective", "Lend books", *place.options),
        scp("session", "start", "--json", *place.options),
        scp("session", "close", "-", "--json", *place.options, stdin=reply(risk("Floods"))),
        scp("store", "policy", "--set", "strict", *place.options),
        scp("store", "copy", place.location, place.location, "--as", "twin", "--project", place.name),
        scp("store", "copy", tmp_path / "out", *place.options),
        scp("render", *place.options),
    ]
    assert [ran.code for ran in runs] == [0] * len(runs)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    everything = [caplog.text, *(ran.out + ran.err for ran in runs), *map(str, files)]
    everything += [path.read_text(errors="replace") for path in files]
    assert "scp_projects" in caplog.text and postgres.password not in "".join(everything)
