import codecs
import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scp.cli.dispatch import parser_for
from scp.cli.table import split_command
from scp.integrations.hosts import load_hosts
from scp.integrations.install.block import block
from scp.integrations.install.own_files import read_commands
from scp.integrations.install.settings import read_settings
from scp.text.json_text import write_json
from tests.kit import codes, git, tracked_bytes
from tools.plugins import CHECKOUT, plugin_files

HOSTS = {host.name: host for host in load_hosts()}
FIRST_SET_UP = json.loads((Path(__file__).parent / "first_set_up.json").read_text())
"""A user's files `before` and `after` the first release installed its four hosts."""
OWN_HOOK = {"hooks": [{"type": "command", "command": "make lint"}]}
OWN_SERVER = {"mcpServers": {"db": {"command": "dé"}}}
OWN_FILES = {
    ".mcp.json": json.dumps(OWN_SERVER, indent=4, ensure_ascii=False),
    ".claude/settings.json": json.dumps({"model": "x", "hooks": {"Stop": [OWN_HOOK]}}, indent=2) + "\n",
    ".codex/config.toml": '# Ours\nmodel = "x"  # why\n\n[mcp_servers.db]\ncommand = "db"\n',
    ".codex/hooks.json": json.dumps({"hooks": {"Stop": [OWN_HOOK]}}, indent="\t") + "\n",
    ".gemini/settings.json": json.dumps({"ui": {"theme": "é"}, **OWN_SERVER}, indent=2) + "\n",
    ".cursor/hooks.json": json.dumps({"version": 1, "hooks": {"stop": [{"command": "lint"}]}}, indent=2),
    "CLAUDE.md": "@AGENTS.md\n~~~\n<!-- scp:begin -->\nMy example\n<!-- scp:end -->\n~~~\n",
    "AGENTS.md": "No newline at the end",
    "GEMINI.md": "Blank lines at the end\n\n\n",
}
SAVED_AS = {
    "plain": str.encode,
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


def put(root, name, data):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(data.encode() if isinstance(data, str) else data)


@pytest.mark.parametrize("host", HOSTS)
def test_installing_is_idempotent_portable_and_undone_by_remove(project, root, scp, host):
    before, excluded = tracked_bytes(root), (root / ".git/info/exclude").read_bytes()
    dry = scp("install", host, "--dry-run")
    assert f"scp-continuity hook {host}" in dry.out and tracked_bytes(root) == before
    assert "trust" in scp("install", host).out
    added = {name: data for name, data in tracked_bytes(root).items() if name not in before}
    assert set(added) >= {HOSTS[host].server_file, HOSTS[host].hooks_file, HOSTS[host].instruction_file}
    assert "settings.local" not in git(root, "status", "--short", "--untracked-files")
    assert not any(str(place).encode() in data for data in added.values() for place in (root, sys.prefix))
    assert {file["action"] for file in scp("install", host, "--json").json["files"]} == {"unchanged"}
    assert scp("install", host, "--remove").code == 0
    assert tracked_bytes(root) == before and not (root / f".{host}").exists()
    assert (root / ".git/info/exclude").read_bytes() == excluded


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("host", HOSTS)
def test_all_that_the_user_had_is_kept(project, root, scp, host, saved_as):
    for name, text in OWN_FILES.items():
        put(root, name, SAVED_AS[saved_as](text))
    before = tracked_bytes(root)
    assert scp("install", host).code == 0
    assert tracked_bytes(root) != before
    assert scp("install", host, "--remove").code == 0
    assert tracked_bytes(root) == before


def test_the_entries_have_the_documented_shapes(project, root, scp):
    for host in HOSTS:
        scp("install", host, "--agent", host)

    def read(name):
        return (tomllib if name.endswith("toml") else json).loads((root / name).read_text())

    server = {"command": "scp-continuity", "args": ["mcp", "--agent", "claude"], "alwaysLoad": True}
    assert read(".mcp.json") == {"mcpServers": {"scp": server}}
    handler = {"type": "command", "command": "scp-continuity hook claude stop; exit 0", "timeout": 30}
    assert read(".claude/settings.json")["hooks"]["Stop"] == [{"hooks": [handler]}]
    assert "required" not in read(".codex/config.toml")["mcp_servers"]["scp"]
    assert read(".gemini/settings.json")["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] == 30_000
    assert "trust" not in read(".gemini/settings.json")["mcpServers"]["scp"]
    assert read(".cursor/hooks.json")["version"] == 1
    assert read(".cursor/hooks.json")["hooks"]["stop"] == [
        {"command": "scp-continuity hook cursor stop; exit 0", "timeout": 30, "loop_limit": None}
    ]
    assert (root / ".cursor/rules/scp.mdc").read_text().startswith("---\n")


@pytest.mark.parametrize(
    ("host", "name", "text", "why"),
    [
        ("gemini", ".gemini/settings.json", '{"a": 1 "b": 2}', "line 1 column 9"),
        ("claude", ".claude/settings.json", '{"hooks": ', "not valid JSON"),
        ("claude", ".claude/settings.json", '{"hooks": []}', "not an object"),
        ("claude", ".claude/settings.json", '{"a": 1, "a": 2}', "twice"),
        ("claude", ".mcp.json", '{"mcpServers": {"scp": {"command": "ssh-copier"}}}', "another server"),
        ("codex", ".codex/config.toml", "model = ", "not valid TOML"),
        ("codex", "AGENTS.md", "<!-- scp:begin -->\nMy own words\n", "exactly one"),
        ("codex", "AGENTS.md", "```\nNever closed\n", "code fence"),
    ],
)
def test_a_file_that_cannot_be_kept_is_refused_with_what_to_add(project, root, scp, host, name, text, why):
    put(root, name, text)
    before, ran = tracked_bytes(root), scp("install", host)
    assert ran.code == 4 and why in ran.err and "scp-continuity" in ran.out
    assert tracked_bytes(root) == before


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        (
            "gemini",
            ".gemini/settings.json",
            '// Ours\n{\n  "ui": {"a": [1, 2.50]}, /* why */\n  "b": 1 // last\n}',
        ),
        ("gemini", ".gemini/settings.json", '{\n\t"mcpServers": {\n\t\t// None yet\n\t},\n}\n'),
        ("claude", ".claude/settings.json", "{}"),
        ("claude", ".claude/settings.json", '{"hooks":{"Stop":[],"PreToolUse":[ ]},"a":"\\u00e9\\/"}\n\n'),
        ("claude", ".claude/settings.local.json", '{ "permissions": { "allow": ["mcp__scp"], "deny": [] } }'),
        ("claude", ".claude/settings.local.json", '{\n  "permissions": {\n    "allow": [\n    ]\n  }\n}'),
        ("cursor", ".cursor/hooks.json", '{\n  "version": 1,\n  "hooks": {}\n}\n'),
        ("cursor", ".cursor/hooks.json", "{}\n"),
        ("cursor", ".cursor/hooks.json", '{ "version": 1 }\n'),
        ("codex", ".codex/config.toml", 'model = "x"'),
        ("codex", ".codex/config.toml", "mcp_optional_startup_grace_ms = 0\n\n[mcp_servers]\n\n\n"),
        ("codex", ".codex/config.toml", '[mcp_servers.db]\ncommand = "db"\n\n# Looks\n[tui]\ntheme = "x"\n'),
        ("codex", ".codex/config.toml", '[mcp_servers.db]\ncommand = "db"\n[tui]\ntheme = "x"\n# The end\n'),
    ],
)
def test_any_layout_of_settings_comes_back_byte_for_byte(project, root, scp, host, name, text):
    put(root, name, text)
    assert scp("install", host).code == 0
    assert "scp-continuity" in str(read_settings(name, (root / name).read_text()))
    scp("install", host, "--remove")
    assert (root / name).read_text() == text


@pytest.mark.parametrize("blank", [b"", b"\n", b" \r\n\r\n", codecs.BOM_UTF8])
@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_a_file_that_was_blank_comes_back(project, root, scp, host, blank):
    for name in filter(
        None, [host.server_file, host.hooks_file, host.local_hooks_file, host.instruction_file]
    ):
        put(root, name, blank)
    before = tracked_bytes(root)
    scp("install", host.name, "--remove")
    assert tracked_bytes(root) == before
    scp("install", host.name)
    assert host.hook_command.encode() in (root / host.hooks_file).read_bytes()
    assert {file["action"] for file in scp("install", host.name, "--json").json["files"]} == {"unchanged"}
    scp("install", host.name, "--remove")
    assert tracked_bytes(root) == before


def test_a_comment_that_the_user_adds_to_our_file_stays(project, root, scp):
    scp("install", "gemini")
    put(root, ".gemini/settings.json", "// Mine\n" + (root / ".gemini/settings.json").read_text())
    scp("install", "gemini", "--remove")
    assert (root / ".gemini/settings.json").read_text() == "// Mine\n{}\n"


@pytest.mark.parametrize("start", ["**", "", "# "])
def test_the_users_own_exclusions_stay(project, root, scp, start):
    put(root, ".git/info/exclude", own := f"{start}/.claude/settings.local.json\n")
    scp("install", "claude")
    assert git(root, "check-ignore", ".claude/settings.local.json")
    scp("install", "claude", "--remove")
    assert (root / ".git/info/exclude").read_text() == own


def test_only_our_tools_are_allowed_and_never_in_a_tracked_file(project, root, scp):
    local = root / ".claude/settings.local.json"
    scp("install", "claude")
    assert json.loads(local.read_text())["permissions"] == {"allow": ["mcp__scp__scp_*"]}
    assert "permissions" not in (root / ".claude/settings.json").read_text()
    local.write_text("{}")
    git(root, "add", "--force", local)
    scp("install", "claude")
    assert "permissions" not in local.read_text()


def test_a_comment_that_names_codexs_wait_does_not_set_it(project, root, scp):
    put(root, ".codex/config.toml", "# mcp_optional_startup_grace_ms = 5\n")
    scp("install", "codex")
    assert tomllib.loads((root / ".codex/config.toml").read_text())["mcp_optional_startup_grace_ms"] == 30_000


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=8,
)


@given(JSON_VALUES, st.sampled_from([None, 0, 1, "\t"]), st.sampled_from([(",", ":"), (" , ", " : ")]))
def test_an_addition_to_any_json_is_undone_exactly(own, indent, separators):
    def grow(value):
        if isinstance(value, dict):
            return {**{key: grow(inner) for key, inner in value.items()}, "ours": [1]}
        return [*value, "ours"] if isinstance(value, list) else value

    before = {"own": own}
    text = json.dumps(before, indent=indent, separators=separators)
    grown = write_json(text, grow(before))
    assert json.loads(grown) == grow(before) and write_json(grown, before) == text


@pytest.mark.parametrize(
    "text", ['mcp_servers = {db = {command = "db"}}\n', 'mcp_servers.db.command = "db"\nx = 1\n']
)
def test_any_toml_layout_is_kept_or_refused(project, root, scp, text):
    put(root, ".codex/config.toml", text)
    code, found = scp("install", "codex").code, tomllib.loads((root / ".codex/config.toml").read_text())
    assert (code == 0) == bool(found["mcp_servers"].pop("scp", None))
    assert found.items() >= tomllib.loads(text).items()


def test_the_users_adjustments_to_our_entries_survive(project, root, scp):
    scp("install", "gemini")
    settings = json.loads((root / ".gemini/settings.json").read_text())
    settings["mcpServers"]["scp"]["trust"] = True
    settings["hooks"]["AfterAgent"][0]["hooks"] += OWN_HOOK["hooks"]
    put(root, ".gemini/settings.json", json.dumps(settings))
    scp("install", "gemini")
    assert json.loads((root / ".gemini/settings.json").read_text()) == settings
    scp("install", "gemini", "--remove")
    assert json.loads((root / ".gemini/settings.json").read_text()) == {"hooks": {"AfterAgent": [OWN_HOOK]}}


@pytest.mark.parametrize("is_upgraded", [True, False])
def test_the_first_releases_set_up_is_upgraded_and_removed(project, root, scp, is_upgraded):
    hosts = ["claude", "codex", "gemini", "cursor"]

    def settings_after_installing(files):
        for name, text in files.items():
            put(root, name, text)
        for host in hosts if is_upgraded else ():
            assert scp("install", host).code == 0
        names = [name for name in FIRST_SET_UP["after"] if name.endswith(("json", "toml")) and is_upgraded]
        found = {name: read_settings(name, (root / name).read_text()) for name in names}
        for host in hosts:
            scp("install", host, "--remove")
        return found

    own = tracked_bytes(root) | {name: text.encode() for name, text in FIRST_SET_UP["before"].items()}
    assert settings_after_installing(FIRST_SET_UP["after"]) == settings_after_installing({})
    assert tracked_bytes(root) == own


def test_a_command_that_the_user_has_edited_is_theirs(project, root, scp):
    scp("install", "claude")
    command = root / ".claude/commands/scp/why.md"
    command.write_text(edited := command.read_text() + "Answer in French.\n")
    scp("install", "claude")
    scp("install", "claude", "--remove")
    assert list(command.parent.iterdir()) == [command] and command.read_text() == edited


def test_what_two_hosts_share_stays_until_both_have_gone(project, root, scp):
    before = tracked_bytes(root)
    for host in ("claude", "copilot", "opencode"):
        scp("install", host, "--agent", "ada")
    scp("install", "opencode")
    assert '"--agent", "ada"' in (root / HOSTS["opencode"].hooks_file).read_text()
    scp("install", "claude", "--remove")
    scp("install", "opencode", "--remove")
    assert (root / ".mcp.json").exists() and (root / "AGENTS.md").exists()
    scp("install", "copilot", "--remove")
    assert tracked_bytes(root) == before


@pytest.mark.parametrize("host", [name for name, host in HOSTS.items() if host.has_settings])
def test_a_teammate_who_lacks_the_program_is_told_once_and_never_blocked(root, tmp_path, host):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sh").symlink_to("/bin/sh")
    for event in HOSTS[host].events:
        command = HOSTS[host].shell_command(event)
        done = subprocess.run(
            command, shell=True, env={"PATH": tmp_path / "bin"}, capture_output=True, text=True
        )
        # Gemini CLI would show what is on standard error.
        assert done.returncode == 0 and not (host == "gemini" and done.stderr)
        assert "pipx install" in str(json.loads(done.stdout)) if event == "start" else not done.stdout


def test_the_commands_name_only_commands_and_options_that_exist():
    for command in read_commands().values():
        for line in re.findall(r"`scp(?:-continuity)? ([^`]+)`", command["prompt"]):
            name, rest = split_command(shlex.split(line.replace(" ID", " D1")))
            parser_for(name).parse_args(rest)


def test_the_plugins_are_what_install_would_write():
    """`make reference` writes them."""
    files = plugin_files()
    assert files == {name: (CHECKOUT / name).read_text(encoding="utf-8") for name in files}
    assert sum(path.is_file() for path in (CHECKOUT / "plugins").rglob("*")) == len(files) - 1


def test_the_block_goes_where_the_host_reads_and_hides_nothing(project, root, scp):
    put(root, "AGENTS.md", "Ours\n")
    put(root, ".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    for host in ("claude", "codex", "gemini"):
        scp("install", host)
    assert "\n@AGENTS.md\n" in (root / "CLAUDE.md").read_text() and not (root / "GEMINI.md").exists()
    scp("install", "codex", "--remove")
    assert (root / "AGENTS.md").read_text() == f"Ours\n\n{block()}\n"


def test_the_block_is_at_most_200_tokens(tokens):
    assert tokens(block(imports=True)) <= 200


def test_what_is_missing_is_named(project, root, scp, monkeypatch, tmp_path):
    assert codes(scp("install", "claude", "-C", tmp_path, "--json").json) == ["no_project"]
    assert scp("install", "claude", "--store", "sqlite:///team.db").code == 2
    monkeypatch.setenv("PATH", str(tmp_path))
    assert codes(scp("install", "claude", "--json").json, "warning") == ["not_on_path"]
