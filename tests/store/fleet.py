"""Clients in processes of their own, each with its own connection, all let go at one moment."""

import multiprocessing
import os
import time
import traceback
from contextlib import contextmanager
from operator import call

from scp import Project
from scp.errors import StoreError
from tests.kit import LIBRARY, decision, reply

_PATIENCE = 900
_CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()
context = multiprocessing.get_context("forkserver" if _CAN_FORK else "spawn")
context.set_forkserver_preload(
    ["pytest", "psycopg", "sqlalchemy.dialects.postgresql", __name__, "tests.store.warm_up"]
)


@contextmanager
def running(work, clients, *arguments):
    """Runs `work(number, barrier, *arguments)` in each. The list that it yields gets the results at the end."""
    barrier, answers, results = context.Barrier(clients), context.Queue(), []
    common = (dict(os.environ), work, barrier, answers, arguments)
    processes = [context.Process(target=_client, args=(n, *common)) for n in range(clients)]
    try:
        for process in processes:
            process.start()
        yield results
        for _ in processes:
            failure, result = answers.get(timeout=_PATIENCE)
            assert failure is None, failure
            results.append(result)
    finally:
        for process in filter(lambda process: process.pid, processes):
            process.kill()
            process.join()


def _client(number, environment, work, barrier, answers, arguments):
    # To a database, each client is a machine of its own.
    os.environ.update(environment, XDG_STATE_HOME=f"{environment['XDG_STATE_HOME']}/{number}")
    try:
        answers.put((None, work(number, barrier, *arguments)))
    except BaseException:
        answers.put((traceback.format_exc(), None))


def decide_from_one_version(number, barrier, location, name, closes):
    """Every session of every client asks for D3. Returns (text, ID, status) for each."""
    project = Project.open(location, name=name)
    sessions = [project.start() for _ in range(closes)]
    barrier.wait(_PATIENCE)
    return [_decide(session, f"Choice {turn} of client {number}") for turn, session in enumerate(sessions)]


def decide_in_turn(number, barrier, location, name, closes, retrying):
    """Start a session and close it, again and again."""
    project, attempt = Project.open(location, name=name), _until_done if retrying else call
    barrier.wait(_PATIENCE)
    return [
        attempt(_decide, attempt(project.start), f"Choice {turn} of client {number}")
        for turn in range(closes)
    ]


def start_project(number, barrier, location, one_name):
    barrier.wait(_PATIENCE)
    try:
        return Project.init(location, LIBRARY, name=one_name or f"project-{number}").state.version
    except Exception as error:
        return getattr(error, "code", None) or repr(error)


def hold_the_lock(location, name, holding):
    from scp.store.locations import open_store

    with open_store(location, name).locked():
        holding.set()
        time.sleep(_PATIENCE)


def _decide(session, text):
    # Each version adds one decision, so this is the next free ID as the session saw it.
    wanted = f"D{3 + session.version - LIBRARY['version']}"
    result = session.close(reply({"new_decisions": [decision(text, id=wanted)]}))
    return text, result.renamed.get(wanted, wanted), result.status


def _until_done(work, *arguments):
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return work(*arguments)
        except StoreError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def assert_nothing_lost(place, results, expected):
    """Each acknowledged decision is there once, under the ID that its client was told, in a sound journal."""
    from scp.store import history

    store = place.store()
    head = store.load()
    told = {name: text for outcomes in results for text, name, _ in outcomes}
    assert len(told) == expected
    assert {item["id"]: item["summary"] for item in head.state["decisions"][2:]} == told
    assert head.version == LIBRARY["version"] + expected
    assert history.replay(store.chain(head.entry.hash)) == head.state
    assert head.notices == ()
