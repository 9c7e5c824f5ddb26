"""Cases and public suites that live outside the project. The other tests cover the same ground."""

import json
import re

import pytest
from pydantic import ValidationError

from scp import Project
from scp.gate.patch import apply_patch
from scp.model.canonical import same
from scp.model.proposal import Operation
from tests.kit import codes, git, stored_state


def fresh(folder, state):
    folder.mkdir()
    git(folder, "init", "-q")
    return Project.init(folder, state=state)


@pytest.mark.parametrize("name", ["gate.json", "replies.json"])
def test_each_case_gets_its_verdict(shared, tmp_path, name):
    shop = json.loads((shared / "cases/shop.json").read_text())
    for number, case in enumerate(json.loads((shared / "cases" / name).read_text())):
        result = fresh(tmp_path / str(number), shop).start().close(case["reply"])
        state = json.dumps(stored_state(tmp_path / str(number)))
        found = {finding.code for finding in result.findings}
        assert result.status == case["status"], (case["name"], result.findings)
        assert "codes" not in case or found & set(case["codes"]), (case["name"], found)
        assert case.get("has", "") in state and "DRAFT" not in state, case["name"]
        assert case.get("work", "") in result.work_output, case["name"]


def test_real_small_models_get_the_verdicts_that_a_reader_would_give(shared, tmp_path):
    folder = shared / "cases/model-replies"
    state = json.loads((folder / "prompts.json").read_text())["state"]
    verdicts = {}
    for path in sorted(folder.glob("[0-9]*")):
        result = fresh(tmp_path / path.stem, state).start().close(path.read_text())
        verdicts[path.name[:2]] = set(codes(result)) or result.status
    assert verdicts.pop("01") == {"no_proposal"}
    assert verdicts.pop("04") == verdicts.pop("12") == {"truncated_reply"}
    assert verdicts.pop("11") >= {"patch_failed", "duplicate_id", "invariant_request_mismatch"}
    assert list(verdicts.values()) == ["applied"] * 8


def test_the_patch_layer_passes_the_public_rfc_6902_suite(shared):
    files = [shared / "corpus/json-patch-tests" / name for name in ("tests.json", "spec_tests.json")]
    cases = [case for file in files for case in json.loads(file.read_text()) if not case.get("disabled")]
    assert len(cases) >= 108
    for case in cases:
        before = json.dumps(case["doc"])
        try:
            result, failures = apply_patch(
                case["doc"], [Operation.model_validate(op) for op in case["patch"]]
            )
        except ValidationError as error:
            result, failures = None, [error]
        assert bool(failures) == ("error" in case), case
        assert "expected" not in case or same(result, case["expected"]), case
        assert json.dumps(case["doc"]) == before


def test_the_protocols_own_state_and_proposal_give_version_13(shared, scp, root):
    protocol = next(shared.glob("seeds/001_*")).read_text()
    state, proposal, _ = re.findall(r"```json\n(.*?)```", protocol, re.DOTALL)
    (root / "project_state.json").write_text(state)
    assert scp("init", "--json").json["version"] == 12
    assert scp("session", "close", "--json", stdin=proposal).json["version"] == 13
    pack = (root / "docs/project_memory_pack.md").read_text()
    assert all(
        text in pack for text in ("PACK v13", "A11: Add request logging", "A12: Add Redis", "GET /v1/metrics")
    )
    assert "DECISION D14 (2025-12-04)" in next(root.glob("docs/decisions/D14-*.md")).read_text()
    assert "CHANGELOG (since v12)" in (root / "docs/changelog.md").read_text()
