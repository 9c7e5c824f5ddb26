"""`run` for a service's customer, through real litellm, with a scripted model."""

import asyncio

import pytest

from scp import Database
from tests.kit import LIBRARY
from tests.llm.replies import BAD, GOOD, REPAIRED, WORK
from tests.llm.server import MODEL


@pytest.fixture
def customer(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    yield Database(f"sqlite:///{tmp_path_factory.mktemp('service')}/memory.db").init("acme", LIBRARY)
    assert list(tmp_path.iterdir()) == []


def test_a_plain_answer_costs_one_call(customer, serve):
    server = serve("Hello!")
    result = customer.run("Hi", model=MODEL, api_base=server.url)
    assert (result.status, result.work_output, len(server.requests)) == ("unchanged", "Hello!", 1)


@pytest.mark.parametrize("replies", [[GOOD], [BAD, REPAIRED]], ids=["accepted", "repaired"])
def test_an_async_callback_gets_the_answer_without_the_proposal(customer, serve, replies):
    shown = []

    async def show(text):
        shown.append(text)

    running = customer.arun("Renew", model=MODEL, api_base=serve(*replies).url, author="ann", on_answer=show)
    assert (asyncio.run(running).status, "".join(shown)) == ("applied", WORK)
    assert customer.log(1)[0]["author"] == "ann"


def test_a_callback_that_raises_loses_nothing(customer, serve, caplog):
    def hang_up(_):
        raise ConnectionError("The user has left")

    result = customer.run("Renew", model=MODEL, api_base=serve(GOOD).url, on_answer=hang_up)
    assert (result.status, result.work_output) == ("applied", WORK)
    assert caplog.text.count("ConnectionError: The user has left") == 1
