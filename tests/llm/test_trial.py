"""The trial's scoring, with scripted models whose right score is known."""

import json

import pytest

from benchmarks import continuity_trial as trial
from tests.kit import add, patch, replace
from tests.llm.server import MODEL, Step


@pytest.fixture
def scored(serve, tmp_path):
    def run(arm, *steps, sessions):
        path = tmp_path / "results.jsonl"
        options = ["--model", MODEL, "--api-base", serve(*steps).url, "--results", str(path)]
        trial.main([*options, "--arms", arm, "--sessions", str(sessions)])
        return trial.figures(trial.read_rows(path))

    return run


def test_only_the_update_that_was_asked_for_is_correct(scored):
    start, wrong_list = add("/status/doing/-", {"id": "A1"}), add("/open_questions/-", "The fuse")
    bent = json.dumps(patch(replace("/invariants/I1/text", "Fahrenheit")))
    steps = [json.dumps(patch(start)), "Hm.", json.dumps(patch(wrong_list)), "{}", bent, bent, bent]
    figures = scored("scp", *steps, sessions=4)
    assert (figures["Accepted first time"], figures["Accepted after repair"]) == ("2", "1")
    assert (figures["Correct updates"], figures["Invariants intact in the next prompt"]) == (
        "1 of 3",
        "12 of 12",
    )


def test_notes_lose_what_the_model_leaves_out_and_an_echo_is_no_update(scored):
    steps = [f"{trial.first_notes()}\nIn progress:\n- A1", f"Task: {trial.SESSIONS[1]['task']}"]
    figures = scored("notes", *steps, sessions=2)
    assert (figures["Correct updates"], figures["Invariants intact in the next prompt"]) == (
        "1 of 2",
        "3 of 6",
    )


def test_an_overflowing_history_is_a_result(scored):
    overflow = Step("This model's maximum context length is 8 tokens", status=400)
    figures = scored("history", "A1 is in progress.", overflow, sessions=2)
    assert (figures["Context overflows"], figures["Invariants intact at the end"]) == ("1", "0 of 3")
