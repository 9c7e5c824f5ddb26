import pytest
from hypothesis import given
from hypothesis import strategies as st

from scp.importers.adr.logs import read_records
from scp.model.decision import Record
from scp.model.gist import gist_of

WEIGHED = """## Context and Problem Statement
Which queue should we use?
## Decision Outcome
Chosen option: "RQ", because comes out best (see below).
## Pros and Cons of the Options
### Celery
* Good, because everyone knows it
### RQ
* Bad, because it is slow
* Good, because it needs only Redis
"""


def gist(text, source="0004-job-queue.md"):
    [adr] = read_records(text, source)
    fields = {"decision": adr.title, **adr.parts}
    return gist_of(Record(id="D4", title=adr.title, source=source, body=adr.body, **fields).stored())


@pytest.mark.parametrize(
    ("text", "choice", "reason"),
    [
        (WEIGHED, "RQ", "it needs only Redis"),
        (
            '## Decision Outcome\nChosen option: "RQ", because\n\n* it is small\n* it is old',
            "RQ",
            "it is small; it is old",
        ),
        (
            '## Decision Outcome\nChosen option: "RQ", because it gives us:\n* retries,\n* speed.\n\nWe start soon.',
            "RQ",
            "it gives us: retries; speed.",
        ),
        (
            "## Decision Outcome\nChosen option: 'Log \"late, because\"', because it is clear",
            'Log "late, because"',
            "it is clear",
        ),
        (
            "## Decision\nWe considered two options:\n1. Celery\n2. RQ\n\nCelery is large. So we chose RQ.",
            "So we chose RQ.",
            "",
        ),
        ("## Decision\nWe considered two options:\n1. Celery\n2. RQ", "", ""),
        (
            "## Decision\nWe use RQ.\n\nIt has the following merits:\n- small\n- old",
            "We use RQ.",
            "",
        ),
        (
            '## Context\n![Flow](a.png "The flow")\n\n- Mail\n- Reports\n\nPages wait.\n## Decision\nRQ runs it.',
            "RQ runs it.",
            "Pages wait.",
        ),
        (
            "## Context\nWe send mail. It is slow. Pages cannot wait for it.\n## Decision\nWe use **[RQ](x)**.",
            "We use RQ.",
            "Pages cannot wait for it.",
        ),
        (
            "## Decision\nWe decided the following:\n\n```\nrq\n```\n\n### D1 — Workers take one job each\n",
            "Workers take one job each",
            "",
        ),
        (
            "## Decision\nA job has two possible states:\n- waiting\n- done",
            "A job has two possible states: waiting; done",
            "",
        ),
        (
            "## Summary\nMail goes through RQ.\n## Why\nSMTP is slow.",
            "Mail goes through RQ.",
            "SMTP is slow.",
        ),
        ("## Context\nTBD\n## Decision\nSee below.\n", "", ""),
    ],
)
def test_the_gist_is_in_the_records_own_words(text, choice, reason):
    assert gist(f"# Job queue\n\n{text}") == (choice, reason)


@given(st.text() | st.text('Chosen option:"because, .#*-[]()`\n'))
def test_any_record_has_a_short_gist_on_one_line(text):
    record = Record(id="D1", title="T", decision=f"x {text}", context=text, reasoning=text, body=text)
    assert all(len(part) <= 260 and "\n" not in part for part in gist_of(record.stored()))


def test_real_records_have_a_reason_that_is_no_boilerplate(shared):
    for path in (shared / "corpus/adr/JabRef__jabref/records").glob("0*.md"):
        reason = gist(path.read_text(encoding="utf-8"), path.name).reason
        assert reason and "comes out best" not in reason and "see below" not in reason, path.name
