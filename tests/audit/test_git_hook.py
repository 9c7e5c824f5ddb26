"""`scp install git`, with real commits. Husky and lefthook come with `make test-hosts`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from scp import Project
from tests.audit.kit import PACK, needs, swap, write
from tests.kit import LIBRARY, add, codes, commit_all, git, patch, tracked_bytes

HOOK = ".git/hooks/pre-commit"
PROGRAMS = Path(os.environ.get("SCP_CLIENTS") or "/nonexistent").resolve() / "node_modules" / ".bin"
from_npm = pytest.mark.skipif(
    not (PROGRAMS / "husky").exists(), reason="Husky and lefthook come with make test-hosts"
)
OWN_COMMAND = "echo ran >> .git/ran"
PRE_COMMIT = f"""# Ours
repos:
-   repo: local
    hooks:
    -   {{id: own, name: own, entry: sh -c '{OWN_COMMAND}', language: system, always_run: true, pass_filenames: false}}
"""
LEFTHOOK = f"pre-commit:\n    commands:  # ours\n        own:\n            run: {OWN_COMMAND}\n"


def shell(root, *command, **variables):
    variables = {
        "PATH": f"{os.environ['PATH']}{os.pathsep}{PROGRAMS}",
        "PRE_COMMIT_HOME": str(root.parent / "cache"),
        **variables,
    }
    return subprocess.run(command, cwd=root, env=os.environ | variables, capture_output=True, text=True)


def write_hook(root, text, name=HOOK):
    write(root, name, text)
    (root / name).chmod(0o755)


def test_the_hook_stops_a_bad_commit_and_judges_what_git_stages_for_it(scp, root):
    (root / "my app").mkdir()
    project = Project.init(root / "my app", state=LIBRARY)
    commit_all(root)
    assert scp("install", "git", "-C", "my app").code == 0
    swap(root / "my app", PACK, "21 days", "60 days")
    refused = shell(root, "git", "commit", "-am", "Cheat")
    assert refused.returncode == 1 and "stale_rendering" in refused.stderr
    git(root, "commit", "--allow-empty", "-m", "Nothing is staged")
    project.propose(patch(add("/risks/-", "The disk is old")))
    git(root, "commit", "-am", "Honest")


@pytest.mark.parametrize(
    "old",
    ["#!/bin/sh\ntouch ran\nexit 3\n", "#!/usr/bin/env python3\nopen('ran', 'w')\nraise SystemExit(3)\n"],
)
def test_an_existing_hook_keeps_running(scp, project, root, old):
    write(root, HOOK, old)
    (root / HOOK).chmod(0o755)
    assert [scp("install", "git", "--json").json["files"] for _ in range(2)] == [[HOOK], []]
    git(root, "add", "-A")
    refused = shell(root, "git", "commit", "-m", "Work")
    assert refused.returncode == 1 and "Passed" in refused.stderr and (root / "ran").exists()


def test_a_hooks_folder_that_others_share_is_left_alone(scp, project, root, tmp_path):
    git(root, "config", "core.hooksPath", str(tmp_path / "hooks"))
    assert codes(scp("install", "git", "--json").json) == ["shared_hooks"]


@pytest.mark.parametrize(
    ("name", "text", "set_up"),
    [
        pytest.param(".husky/pre-commit", OWN_COMMAND, "husky", marks=from_npm),
        pytest.param("lefthook.yml", LEFTHOOK, "lefthook install", marks=from_npm),
        pytest.param(
            ".lefthook.yml",
            f"pre-commit:\n  jobs:\n  - run: {OWN_COMMAND}",
            "lefthook install",
            marks=from_npm,
        ),
        pytest.param(
            "lefthook.toml",
            f'[pre-commit.commands.own]\nrun = "{OWN_COMMAND}"',
            "lefthook install",
            marks=from_npm,
        ),
        pytest.param(
            ".pre-commit-config.yaml", PRE_COMMIT, "pre-commit install -f", marks=needs("pre-commit")
        ),
    ],
    ids=["husky", "lefthook commands", "lefthook jobs", "lefthook toml", "pre-commit"],
)
def test_a_hook_manager_runs_the_users_hook_and_ours(scp, project, root, name, text, set_up):
    write(root, name, text)
    commit_all(root)
    assert shell(root, *set_up.split()).returncode == 0
    assert [scp("install", "git", "--json").json["files"] for _ in range(2)] == [[name], []]
    assert sys.prefix not in (root / name).read_text()
    assert shell(root, *set_up.split()).returncode == 0
    assert scp("install", "git", "--check", "--json").json["targets"] == {"git": "works"}
    honest = shell(root, "git", "commit", "-am", "Check each commit")
    assert honest.returncode == 0 and (root / ".git/ran").read_text() == "ran\n", honest.stderr
    swap(root, "project_state.json", "21 days", "60 days")
    refused = shell(root, "git", "commit", "-am", "Cheat")
    assert refused.returncode == 1 and refused.stderr.count("silent_invariant_change") == 1
    git(root, "checkout", "project_state.json")
    scp("install", "git", "--remove")
    assert (root / name).read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# All is commented out\n",
        "pre-commit:\n",
        "---\npre-push:\n  commands:\n    test: {run: make}\n",
        "colors: false\npre-push:\n  parallel: true",
        LEFTHOOK.replace("\n", "\r\n"),
        "\ufeff" + LEFTHOOK,
    ],
)
def test_two_projects_enter_and_leave_lefthooks_settings(scp, root, text):
    write(root, "lefthook.yml", text)
    for folder in ("a", "b's: é"):
        (root / folder).mkdir()
        Project.init(root / folder, state=LIBRARY)
        assert codes(scp("install", "git", "-C", folder, "--json").json, "warning") == ["not_wired"]
    scp("install", "git", "-C", "a", "--remove")
    commands = yaml.safe_load((root / "lefthook.yml").read_text())["pre-commit"]["commands"]
    assert set(commands) - {"own"} == {"scp-check-b-s"}
    scp("install", "git", "-C", "b's: é", "--remove")
    assert (root / "lefthook.yml").read_bytes() == text.encode()


@pytest.mark.parametrize(
    "text", ['{"pre-commit": {}}', "a: &a\n  parallel: true\npre-commit: *a\n", "[", "- a\n"]
)
def test_settings_that_cannot_take_lines_are_left_alone(scp, project, root, text):
    write(root, "lefthook.yml", text)
    assert codes(scp("install", "git", "--json").json) == ["cannot_edit"]
    assert (root / "lefthook.yml").read_text() == text


@pytest.mark.parametrize(
    "old", [None, "", "exit 3", "#!/bin/bash\nexit 3\n", "#!/usr/bin/env python3\nexit(3)\n"]
)
def test_removing_gives_back_the_hooks_as_they_were(scp, project, root, old):
    if old is not None:
        write_hook(root, old)
    before = tracked_bytes(root / ".git/hooks"), (root / ".git/config").read_text()
    scp("install", "git")
    assert scp("install", "git", "--remove", "--json").json["files"] == [HOOK]
    assert {path.name for path in (root / ".git/hooks").glob("pre-commit*")} <= {
        "pre-commit",
        "pre-commit.sample",
    }
    assert (tracked_bytes(root / ".git/hooks"), (root / ".git/config").read_text()) == before
    assert old is None or (root / HOOK).read_text() == old


def test_a_husky_hook_that_is_no_program_keeps_running(scp, project, root):
    """Husky hands the file to a shell, so it needs no first line and no permission to run."""
    write_hook(root, '#!/bin/sh\nsh -e "$(dirname "$0")/../pre-commit"\n', ".husky/_/pre-commit")
    git(root, "config", "core.hooksPath", ".husky/_")
    write(root, ".husky/pre-commit", f"{OWN_COMMAND}\ntest ! -e unfinished\n")
    assert scp("install", "git").code == 0
    commit_all(root)
    assert (root / ".git/ran").read_text() == "ran\n"

    write(root, "unfinished", "")
    assert shell(root, "git", "commit", "--allow-empty", "-m", "Too early").returncode == 1
    (root / "unfinished").unlink()
    swap(root, "project_state.json", "21 days", "60 days")
    refused = shell(root, "git", "commit", "-am", "Cheat")
    assert refused.returncode == 1 and "silent_invariant_change" in refused.stderr


def test_a_husky_hook_that_an_older_release_moved_aside_comes_back(scp, project, root):
    write_hook(root, "#!/bin/sh\nsh -e .husky/pre-commit\n", ".husky/_/pre-commit")
    git(root, "config", "core.hooksPath", ".husky/_")
    write(root, ".husky/pre-commit.before-scp", "exit 3\n")
    write_hook(
        root,
        "#!/bin/sh\n# >>> scp check '.' (delete these lines to remove it)\n/venv/bin/scp-continuity check --staged\n"
        "# <<< scp check '.'\n"
        'kept="$(dirname "$0")/pre-commit.before-scp"\nif [ -x "$kept" ]; then exec "$kept" "$@"; fi\n',
        ".husky/pre-commit",
    )
    scp("install", "git")
    assert shell(root, "git", "commit", "--allow-empty", "-m", "Work").returncode == 1
    scp("install", "git", "--remove")
    assert (root / ".husky/pre-commit").read_text() == "exit 3\n"


def test_a_hook_that_goes_by_its_own_name_is_not_renamed(scp, project, root):
    write_hook(root, '#!/bin/sh\nexec "hooks/$(basename "$0").sh"\n', "dispatch")
    (root / HOOK).symlink_to("../../dispatch")
    assert codes(scp("install", "git", "--json").json) == ["hook_exists"] and (root / HOOK).is_symlink()


def test_a_project_that_has_moved_is_still_checked(scp, root):
    (root / "shop").mkdir()
    Project.init(root / "shop", state=LIBRARY)
    commit_all(root)
    scp("install", "git", "-C", "shop")
    git(root, "mv", "shop", "my store")
    assert "If it has moved" in shell(root, "git", "commit", "-m", "Move").stderr
    swap(root / "my store", "project_state.json", "21 days", "60 days")
    assert "silent_invariant_change" in shell(root, "git", "commit", "-am", "Cheat").stderr
    git(root, "checkout", ".")
    scp("install", "git", "-C", "my store")
    assert "shop" not in (root / HOOK).read_text()


def test_an_editor_finds_us_and_a_teammate_who_lacks_us_can_commit(scp, project, root, tmp_path, monkeypatch):
    commit_all(root)
    scp("install", "git")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    swap(root, "project_state.json", "21 days", "60 days")
    assert shell(root, "git", "commit", "-am", "Cheat", PATH=str(tmp_path / "bin")).returncode == 1
    git(root, "config", "--unset", "scp.program")
    unchecked = shell(root, "git", "commit", "-am", "Cheat", PATH=str(tmp_path / "bin"))
    assert unchecked.returncode == 0 and "not checked" in unchecked.stderr
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert codes(scp("install", "git", "--check", "--json").json) == ["not_on_path"]


def test_under_pre_commit_a_named_command_gets_the_users_python(scp, project, root, tmp_path, monkeypatch):
    write(root, "scp.toml", '[commands]\ntests = "python -c pass"\n')
    assert scp("invariant", "add", "Tests pass", "--run", "tests", "--reason", "r", "--yes").code == 0
    write(tmp_path, "env/.install_state_v2", "")
    write_hook(tmp_path, "#!/bin/sh\nexit 1\n", "env/bin/python")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    monkeypatch.setenv("PATH", str(tmp_path / "env/bin"), prepend=os.pathsep)
    assert scp("check").code == 1
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert scp("check").code == 0


@needs("pre-commit")
def test_a_hook_that_pre_commit_took_over_does_not_check_twice(scp, project, root):
    scp("install", "git")
    write(root, ".pre-commit-config.yaml", PRE_COMMIT)
    assert shell(root, "pre-commit", "install").returncode == 0
    assert scp("install", "git", "--json").json["files"] == [f"{HOOK}.legacy", ".pre-commit-config.yaml"]
    assert not (root / f"{HOOK}.legacy").exists()
