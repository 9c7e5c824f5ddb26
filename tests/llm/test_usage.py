from types import SimpleNamespace

from scp.llm.usage import total_usage, usage_line
from tests.kit import longer_loans, reply
from tests.llm.replies import BAD, GOOD, REPAIRED, configure
from tests.llm.server import MODEL


def test_the_log_sums_applied_and_refused_runs(run, serve, scp, root):
    run(serve(BAD, REPAIRED))
    configure(root, f'[models.prices]\n"{MODEL}" = {{input = 10, output = 50}}')
    scp("reject", run(serve(reply(longer_loans())), "--json").json["pending_id"])
    assert scp("log").out.endswith(
        "These versions used 2 runs of openai/scripted: 3,000 tokens in (1,800 cached), 600 out, 3 attempts, "
        "$0.0200 and 1 run of unknown cost\n"
    )
    assert scp("log", "--json").json["unrecorded_usage"]["runs"] == 0


def test_merged_runs_count_and_strange_records_do_no_harm():
    merged = [{"usage": {"model": "a", "input_tokens": 5, "cost": 0.5}}, {"usage": None}, {"usage": "?"}]
    entries = [
        SimpleNamespace(usage=None, merged=merged),
        SimpleNamespace(usage={"input_tokens": "many", "cost": "unknown"}, merged=[]),
    ]
    total = total_usage(entries)
    assert (total["runs"], total["input_tokens"], total["cost"], total["unpriced"]) == (2, 5, 0.5, 1)
    assert usage_line(total_usage([])) == "No model runs are recorded."


def test_a_torn_ledger_line_is_skipped(run, serve, scp, root):
    run(serve(GOOD), "--dry-run")
    with (root / ".scp/local/usage.jsonl").open("ab") as ledger:
        ledger.write(b'{"time": "\xff')
    assert scp("log", "--json").json["unrecorded_usage"]["runs"] == 1
