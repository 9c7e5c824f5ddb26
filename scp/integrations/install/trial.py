"""Trying a host's wiring as the host would use it: its own hook command and server entry, from one folder."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scp.codes import Code
from scp.errors import ScpError, how_to_install
from scp.file_names import STATE_FILE
from scp.integrations.hooks.payload import Payload
from scp.integrations.hosts.host import PROGRAM, TIMEOUT_SECONDS, Host, peek_at_settings
from scp.integrations.install.edits import plan_install
from scp.integrations.install.settings import SERVER, find_hook, handlers_in, is_remote
from scp.model.finding import Finding, from_error
from scp.text.display import clip, one_line


def try_host(root: Path, folder: Path, host: Host) -> list[Finding]:
    """It writes nothing. An error means that part of the wiring fails, and a warning that it is out of date."""
    try:
        edits = plan_install(root, host, None)
    except ScpError as refusal:
        return [from_error(refusal)]
    problems = [
        *host.find_obstacles(root, folder),
        *_try_hook(root, folder, host),
        *_try_server(root, folder, host),
    ]
    findings = [Finding(code=Code.NOT_WIRED, message=message, fix=fix) for message, fix in problems]
    if findings and shutil.which(PROGRAM) is None:
        return [not_on_path()]
    outdated = [edit.name for edit in edits if edit.before != edit.after]
    if outdated:
        message = f"{host.title} lacks some of what this release installs, as in {outdated[0]}."
        fix = f"Run `scp install {host.name}`."
        findings.append(Finding(code=Code.NOT_WIRED, severity="warning", message=message, fix=fix))
    return findings


def not_on_path() -> Finding:
    message = f"`{PROGRAM}` is not on PATH, so the host will not find it."
    fix = "Start the host with this environment active, or put the command on PATH."
    return Finding(code=Code.NOT_ON_PATH, message=message, fix=fix)


def _try_hook(root: Path, folder: Path, host: Host) -> Iterator[tuple[str, str]]:
    """The hook is told of a write to the state file, which it must deny."""
    command = f"{host.hook_command} tool"
    if host.has_settings:
        group = find_hook(peek_at_settings(root / host.hooks_file).fields, host, "tool")
        if group is None:
            yield f"{host.hooks_file} has no hook before a tool call.", f"Run `scp install {host.name}`."
            return
        if not _matches_a_write(host, str(group.get("matcher") or "*")):
            fix = f'Set its "matcher" to "{host.matchers["tool"]}".'
            yield f"The hook before a tool call in {host.hooks_file} is not run when a file is written.", fix
        command = next(str(one.get("command")) for one in handlers_in(group) if host.hook_command in str(one))
    call = {"cwd": str(folder), "tool_name": "Write", "tool_input": {"file_path": str(root / STATE_FILE)}}
    shell = ["powershell", "-NoProfile", "-Command"] if os.name == "nt" else ["/bin/sh", "-c"]
    try:
        done = subprocess.run(
            [*shell, command],
            cwd=folder,
            input=json.dumps(call).encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
        said = "" if b'"deny"' in done.stdout else done.stderr.decode(errors="replace") or "it said nothing"
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        said = str(error)
    if said:
        message = f"The hook of {host.title} did not deny an edit of {STATE_FILE}: {_gist(said)}"
        yield message, f"Mend the command in {host.hooks_file}, or upgrade the {PROGRAM} that is on PATH."


def _matches_a_write(host: Host, matcher: str) -> bool:
    tools = [tool for tool in host.matchers.get("tool", "").split("|") if "write" in tool.lower()]
    try:
        return all(matcher == "*" or re.search(matcher, tool) for tool in tools)
    except re.error:
        return False


def _try_server(root: Path, folder: Path, host: Host) -> Iterator[tuple[str, str]]:
    """A team's server is not called, since the host holds its token."""
    entry = Payload(host.server_entry([]))
    if host.has_settings:
        entry = peek_at_settings(root / host.server_file).part(host.servers_key).part(SERVER)
    if is_remote(entry.fields):
        return
    if not entry.text("command"):
        yield f"{host.server_file} has no scp server.", f"Run `scp install {host.name}`."
        return
    arguments = [str(word).replace("${workspaceFolder}", str(root)) for word in entry.items("args")]
    try:
        problem = asyncio.run(_call_server(entry.text("command"), arguments, folder))
    except ImportError:
        yield "The mcp extra is not installed.", how_to_install("mcp")
        return
    if problem:
        fix = f"Run `{' '.join([entry.text('command'), *arguments])}` here, and mend what it says."
        yield f"The server of {host.title} did not read the project: {_gist(problem)}", fix


async def _call_server(command: str, arguments: list[str], folder: Path) -> str:
    """What went wrong, if anything did."""
    from mcp import ClientSession, StdioServerParameters, stdio_client

    server = StdioServerParameters(command=command, args=arguments, cwd=folder, env=dict(os.environ))
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                stdio_client(server, errors) as streams,
                ClientSession(*streams) as session,
            ):
                await session.initialize()
                result = await session.call_tool("scp_review", {"folder": str(folder)})
        except (OSError, ValueError, ExceptionGroup) as error:
            errors.seek(0)
            return errors.read() or str(error) or "it did not answer in time"
    return " ".join(getattr(part, "text", "") for part in result.content) if result.is_error else ""


def _gist(said: str) -> str:
    return clip(one_line(said), 300)
