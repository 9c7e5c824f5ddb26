import json
from pathlib import Path

import jsonschema
import pytest

from scp.config.load import load_config, shipped_folder
from scp.config.schemas import MODELS, json_schema
from tests.kit import LIBRARY, add, codes, journal, longer_loans, patch, stored_state


def validate(name, instance):
    schema = json.loads((shipped_folder("schemas") / f"{name}.schema.json").read_text(encoding="utf-8"))
    jsonschema.Draft202012Validator(schema).validate(instance)


@pytest.mark.parametrize("name", MODELS)
def test_the_published_schemas_are_fresh(name):
    published = json.loads((shipped_folder("schemas") / f"{name}.schema.json").read_text(encoding="utf-8"))
    jsonschema.Draft202012Validator.check_schema(published)
    assert published == json_schema(name), "Run `make schemas`."


def test_what_is_written_meets_the_published_schemas(project, root):
    validate("state", LIBRARY)
    validate("proposal", patch(add("/risks/-", "Damp"), **longer_loans()))
    waiting = project.propose(longer_loans()).pending_id
    validate("pending", json.loads((root / f".scp/pending/{waiting}.json").read_text()))
    project.approve(waiting)
    validate("state", stored_state(root))
    for entry in journal(root):
        validate("journal-entry", entry)
    for name, wrong in (
        ("state", {"invariants": [{"id": "D1", "text": "x"}]}),
        ("proposal", {"updates": []}),
    ):
        with pytest.raises(jsonschema.ValidationError):
            validate(name, wrong)


def test_a_policy_file_extends_a_shipped_one():
    files = {
        "scp.toml": b'\xef\xbb\xbfpolicy = "team.toml"\r\n',
        "team.toml": b'extends = "strict"\nrules.secret = "warn"',
    }
    rules = load_config(files.get).policy.rules
    assert (rules["secret"], rules["missing_evidence"], rules["false_evidence"]) == (
        "warn",
        "reject",
        "reject",
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\npolcy = "strict"', "line 2: polcy is not a known key"),
        ('policy = "strict', "not valid TOML"),
        ('policy = "stricter"', "stricter, which does not exist"),
        ('policy = "../other.toml"', "inside the project"),
        ('[paths]\npack = "/etc/pack.md"', "stay inside"),
        ('[policy.rules]\nsilent_invariant_change = "off"', "no policy can adjust silent_invariant_change"),
        ('[policy.rules]\nschema = "warn"', "no policy can adjust schema"),
        ("\n<<<<<<< HEAD\n=======\n>>>>>>> other\n", "line 2: it has a git conflict"),
        ("format = 2", "format 2"),
    ],
)
def test_bad_settings_name_the_file_the_place_and_the_fix(project, scp, text, said):
    Path("scp.toml").write_text(text)
    ran = scp("status")
    assert ran.code == 4 and said in ran.err and "scp.toml" in ran.err and "Fix:" in ran.err


def test_paths_can_be_set(project, scp, root):
    (root / "scp.toml").write_text('[paths]\npack = "MEMORY.md"\ndecisions = "adr"\n')
    assert codes(scp("render", "--json").json) == []
    assert "(adr/D1-run-on-the-front-desk-computer.md)" in (root / "MEMORY.md").read_text()
