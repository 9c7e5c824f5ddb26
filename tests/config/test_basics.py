"""The local note of the settings that a start reads."""

import json

import pytest

from scp import ScpError
from scp.config.basics import NOTE, basics_of, recall_basics
from scp.store.files import FileStore


@pytest.fixture
def store(project, root):
    (root / "scp.toml").write_text('policy = "rules.toml"\n')
    (root / "rules.toml").write_text("budget = 500\n")
    store = FileStore(root)
    assert store.basics().budget == 500
    return store


def test_unchanged_files_are_not_validated_again(store):
    noted = recall_basics(store.root, store.local, lambda: pytest.fail("It loaded the configuration."))
    assert noted == basics_of(store.config())


def test_an_edit_of_the_settings_or_of_a_file_that_they_name_counts_at_once(store, root):
    (root / "rules.toml").write_text("budget = 600\n")
    assert store.basics().budget == 600
    (root / "scp.toml").unlink()
    assert store.basics().budget == 900
    (root / "scp.toml").write_text("[policy]\nbudget = 700\n")
    assert store.basics().budget == 700


@pytest.mark.parametrize("damage", [lambda path: path.write_text("budget = 5\n"), lambda path: path.unlink()])
def test_a_start_still_stops_at_bad_settings(store, project, root, damage):
    damage(root / "rules.toml")
    with pytest.raises(ScpError, match=r"rules\.toml"):
        project.start()


@pytest.mark.parametrize(
    "text", ["", "[]", "null", '{"basics": 1}', '{"basics": {"budget": 1}}', "[" * 100_000], ids=len
)
def test_a_damaged_note_is_made_anew(store, text):
    (store.local / NOTE).write_text(text)
    assert store.basics().budget == 500


def test_so_is_an_edited_one(store):
    note = json.loads((store.local / NOTE).read_text())
    note["basics"]["budget"] = 100
    (store.local / NOTE).write_text(json.dumps(note))
    assert store.basics().budget == 500
