import json
import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from scp import Project
from scp.audit.install.source import own_source
from tests.audit.kit import PACK, approved, forge, needs, sixty_days, swap, write
from tests.kit import LIBRARY, add, codes, commit_all, git, patch, stored_state, tracked_bytes

SOURCE = "git+https://example.com/team/scp@v1"
CHECKOUT = Path(__file__).parents[2]
HOOK = ".git/hooks/pre-commit"


def shell(root, *command, **variables):
    return subprocess.run(command, cwd=root, env=os.environ | variables, capture_output=True, text=True)


def run_last_step(root, kind, **variables):
    """As a runner would, but with this copy in place of the one that the workflow installs."""
    (job,) = yaml.safe_load((root / f".github/workflows/scp-{kind}.yml").read_text())["jobs"].values()
    step = job["steps"][-1]
    return shell(
        root, "bash", "-e", "-c", step["run"], **{**job.get("env", {}), **step.get("env", {}), **variables}
    )


@needs("actionlint")
@pytest.mark.parametrize("folder", [".", "apps/my: app's"])
def test_the_workflows_pass_actionlint(scp, root, folder):
    write(root, f"{folder}/scp.toml", 'branches = "defer"\n')
    Project.init(root / folder)
    assert len(scp("install", "github", "--source", SOURCE, "-C", folder, "--json").json["files"]) == 4
    linted = shell(root, "actionlint", "-verbose")
    assert linted.returncode == 0 and "0 errors in 3 files" in linted.stderr, linted.stdout + linted.stderr


def test_the_gates_step_fails_a_cheat(scp, branch, root, on_main):
    on_main(lambda: scp("install", "github", "--source", SOURCE))
    git(root, "update-ref", "refs/remotes/origin/main", "main")
    assert run_last_step(root, "audit").returncode == 0
    forge(root, sixty_days)
    done = run_last_step(root, "check", BASE="main")
    assert done.returncode == 1 and "title=silent_invariant_change" in done.stdout


def test_the_merge_step_applies_deferred_proposals_and_pushes(scp, branch, root, on_main, tmp_path):
    on_main(
        lambda: [
            write(root, "scp.toml", 'branches = "defer"\n'),
            scp("install", "github", "--source", SOURCE),
        ]
    )
    approved(scp, branch)
    commit_all(root)
    on_main(lambda: git(root, "merge", "-q", "work"))
    git(tmp_path, "clone", "-q", "--bare", "-b", "main", root, "host.git")
    git(tmp_path, "clone", "-q", "host.git", "runner")
    assert run_last_step(tmp_path / "runner", "merge").returncode == 0
    git(root, "pull", "-q", tmp_path / "host.git", "main")
    assert stored_state(root)["invariants"][2]["text"] == "A loan lasts 28 days"
    assert scp("check").code == 0


def test_installing_again_updates_only_what_nobody_edited(scp, project, root):
    write(root, "docs/PULL_REQUEST_TEMPLATE.md", "Why?\r\n\r\n- [ ] Tested")
    scp("install", "github", "--source", SOURCE)
    assert (
        (root / "docs/PULL_REQUEST_TEMPLATE.md")
        .read_bytes()
        .endswith(b"Why?\r\n\r\n- [ ] Tested\r\n- [ ] If multi-session AI was used, PMP/ADR updated.\r\n")
    )
    assert scp("install", "github", "--source", SOURCE, "--json").json["files"] == []
    swap(root, ".github/workflows/scp-audit.yml", "23 3", "0 5")
    result = scp("install", "github", "--source", "git@example.com:team/scp.git", "--json").json
    assert (result["files"], codes(result, "warning")) == (
        [".github/workflows/scp-check.yml"],
        ["not_generated"],
    )
    assert "git+ssh://git@example.com/team/scp.git" in (root / result["files"][0]).read_text()


@pytest.mark.parametrize(
    "source",
    [
        "scp-continuity",
        "",
        "-e .",
        "https://x/${{secrets.A}}",
        "https://x/a\nrun: b",
        "https://me:pw@x/a.git",
    ],
)
def test_a_bare_name_or_an_unsafe_source_is_refused(scp, project, root, source):
    before = tracked_bytes(root)
    assert scp("install", "github", f"--source={source}").code == 2
    assert tracked_bytes(root) == before


def test_the_default_source_is_where_this_copy_came_from(root, monkeypatch):
    def installed_from(**origin):
        monkeypatch.setattr(
            metadata, "distribution", lambda _: SimpleNamespace(read_text=lambda _: json.dumps(origin))
        )
        return own_source()

    vcs = {"vcs": "git", "commit_id": "abc"}
    assert (
        installed_from(url="https://token@example.com/scp", vcs_info=vcs) == "git+https://example.com/scp@abc"
    )
    commit = commit_all(root)
    assert installed_from(url=root.as_uri(), dir_info={}) == root.as_uri()
    git(root, "remote", "add", "origin", "https://me:pw@example.com/scp.git")
    assert installed_from(url=root.as_uri(), dir_info={}) == f"git+https://example.com/scp.git@{commit}"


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


@needs("pre-commit")
def test_the_manifests_hook_runs_under_pre_commit(project, root, tmp_path):
    """With SCP_SLOW set, pre-commit installs this checkout as a user's would, which needs a package index."""
    manifest, home = CHECKOUT / ".pre-commit-hooks.yaml", {"PRE_COMMIT_HOME": str(tmp_path / "cache")}
    (hook,) = yaml.safe_load(manifest.read_text())
    repo = {"repo": "local", "hooks": [{**hook, "language": "system"}]}
    if os.environ.get("SCP_SLOW"):
        for name in ("scp", "policies", "schemas"):
            shutil.copytree(
                CHECKOUT / name, tmp_path / "scp" / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        for name in ("pyproject.toml", "README.md", manifest.name):
            shutil.copy(CHECKOUT / name, tmp_path / "scp")
        git(tmp_path / "scp", "init", "-q")
        repo = {
            "repo": str(tmp_path / "scp"),
            "rev": commit_all(tmp_path / "scp"),
            "hooks": [{"id": hook["id"]}],
        }
    write(root, ".pre-commit-config.yaml", json.dumps({"repos": [repo]}))
    git(root, "add", "-A")
    assert shell(root, "pre-commit", "install", **home).returncode == 0
    honest = shell(root, "git", "commit", "-m", "Adopt", **home)
    assert honest.returncode == 0 and "Passed" in honest.stderr, honest.stderr
    swap(root, "project_state.json", "21 days", "60 days")
    refused = shell(root, "git", "commit", "-am", "Cheat", **home)
    assert refused.returncode == 1 and "silent_invariant_change" in refused.stderr
