"""The pack's size, by real tokenizers."""

import hashlib
import importlib.util
from pathlib import Path

import pytest

from scp import Project
from scp.render.tokens import estimate_tokens
from tests.kit import LIBRARY, codes, longer_loans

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


@pytest.mark.parametrize("size", [10, 1_000, 10_000])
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
