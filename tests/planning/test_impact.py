import shutil

import pytest

from scp.planning import tree
from tests.kit import codes, commit_all
from tests.planning.world import action, started, write


def preview(scp, name="1"):
    return scp("preview", "phase", name, "--json").json


def test_tests_are_at_risk_by_name_by_import_and_by_history(root, scp):
    started(root, action(1, "1", files=["library/loans.py", "library/holds.py"]))
    write(root, {"library/loans.py": "DAYS = 28\n", "tests/test_year_end.py": "YEAR = 2\n"})
    commit_all(root)
    found = preview(scp)
    assert found["new_files"] == ["library/holds.py"]
    assert {test["file"]: test["reasons"] for test in found["tests_at_risk"]} == {
        "tests/test_loans.py": ["is named after library/loans.py"],
        "tests/test_counter.py": ["imports library/loans.py"],
        "tests/test_menu.py": ["imports a file that imports library/loans.py"],
        "tests/test_year_end.py": ["changed together with library/loans.py in git"],
    }


def test_script_imports_and_a_src_layout_are_followed(root, scp):
    code = {
        "web/cart/index.ts": "export const a = 1\n",
        "web/pay.test.ts": "import { a } from './cart'\n",
        "src/shop/tax.py": "RATE = 1\n",
        "tests/test_totals.py": "from shop.tax import RATE\r\n",
        "tests/conftest.py": "import shop.tax\n",
        "lib/post/tax.py": "",
        "tests/post/test_tax.py": "",
        "tests/test_other.py": "import tax\n",
    }
    started(root, action(1, "1", "Change web/cart/index.ts", files=["src"]), code=code)
    assert {test["file"] for test in preview(scp)["tests_at_risk"]} == {
        "web/pay.test.ts",
        "tests/test_totals.py",
    }


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("Show the author in a dropdown", 1),
        ("Rename the authentication form", 3),
        ("Migrate and DROP the table", 6),
        ("Drop, delete, migrate and rename auth: a breaking change", 10),
    ],
)
def test_the_score_is_one_plus_its_reasons(root, scp, text, score):
    started(root, action(1, "1", text, files=["library/loans.py"]))
    found = preview(scp)
    assert found["risk_score"] == score == min(1 + sum(s["points"] for s in found["risk_signals"]), 10)


def test_invariants_and_decisions_in_the_way(root, scp):
    guarded = {"text": "No floats", "checks": [{"forbid": "float", "in": ["library/**/*.py"]}]}
    decisions = [{"id": "D1", "summary": "Renewals are free"}, {"id": "D2", "summary": "Scan with a webcam"}]
    invariants = [guarded, "A loan lasts 21 days", "Members are known by card number"]
    work = action(1, "1", "Charge for renewals of loans", files=["library/loans.py"])
    started(root, work, invariants=invariants, decisions=decisions)
    found = preview(scp)
    assert [item["id"] for item in found["invariants"] + found["decisions"]] == ["I1", "I2", "D1"]
    assert [signal["signal"] for signal in found["risk_signals"]] == ["guarded_files"]


def test_an_unknown_phase_is_answered_with_the_known_ones(root, scp):
    started(root, action(1, "billing"))
    for command in (["preview", "phase"], ["plan"], ["tools", "recommend"]):
        ran = scp(*command, "7")
        assert ran.code == 2 and "The phases are: billing" in ran.err
    assert codes(preview(scp, "Billing"), "warning") == ["no_files"]


def test_without_git_it_works_and_says_what_it_lacks(root, scp):
    started(root, action(1, "1", files=["library/fines.py"]))
    shutil.rmtree(root / ".git")
    found = preview(scp)
    assert [test["file"] for test in found["tests_at_risk"]] == ["tests/test_fines.py"]
    assert codes(found, "warning") == ["no_history"]


def test_a_repository_past_the_limit_is_read_in_part_and_says_so(root, scp, monkeypatch):
    monkeypatch.setattr(tree, "MOST_FILES_READ", 4)
    started(root, action(1, "1", files=["library/fines.py"]))
    assert "Only 4 of 9 code files" in preview(scp)["findings"][0]["message"]
