"""Asking the MCP servers that the project configures for their lists of tools, and for nothing else."""

import asyncio
import os
import re
import tomllib
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from scp.codes import Code
from scp.disk import read_file
from scp.errors import DamagedError, InputError, ScpError, UsageError, how_to_install
from scp.model.canonical import JsonObject
from scp.model.finding import Finding
from scp.planning.tools import Server, read_cache
from scp.store.protocol import Store
from scp.text.encoding import decode
from scp.text.json_text import read_json

HOSTS = {
    "claude": (".mcp.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "vscode": (".vscode/mcp.json", "servers"),
}
_MOST_PAGES = 50
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


def read_servers(root: Path, runtime: str | None = None) -> dict[str, JsonObject]:
    """The enabled servers of one host or of all. Of two with one name, the first counts."""
    servers: dict[str, JsonObject] = {}
    for name, key in _settings_files(runtime):
        text = decode(read_file(root, name) or b"", name).strip()
        if not text:
            continue
        try:
            for server, entry in _parse_settings(name, text).get(key, {}).items():
                if entry.get("enabled", True) and not entry.get("disabled"):
                    servers.setdefault(server, entry)
        except (ValueError, AttributeError) as error:
            problem = (
                error if isinstance(error, ValueError) else f'"{key}" must hold an object for each server'
            )
            raise InputError(
                f"{name} cannot be read: {problem}.", fix="Correct the file.", file=name
            ) from None
    return servers


def discover_servers(
    store: Store, runtime: str | None, timeout: float
) -> tuple[list[Server] | None, list[Finding]]:
    """Ask each server for its tools. One that is silent keeps its cached ones. None if no server answers."""
    if not timeout > 0:
        raise UsageError("The timeout must be a positive number of seconds.")
    if runtime and runtime not in HOSTS:
        raise UsageError(
            f"The settings of {runtime[:40]} are not known.", fix=f"Name one of {', '.join(HOSTS)}."
        )
    entries = read_servers(store.root, runtime) if store.root else {}
    if store.root is None or not entries:
        files = ", ".join(name for name, _ in _settings_files(runtime))
        fix = "Configure one, or give the tools with --servers."
        raise ScpError(f"No MCP server is configured in {files}.", fix=fix, code=Code.NO_SERVERS)
    answered, findings = _discover(store.root, entries, timeout)
    if not answered:
        return None, findings
    known = {}
    with suppress(DamagedError):
        known = {server.name: server for server in read_cache(store).servers}
    known |= {server.name: server for server in answered}
    return [known[name] for name in entries if name in known], findings


def _settings_files(runtime: str | None) -> list[tuple[str, str]]:
    return [HOSTS[runtime]] if runtime else list(HOSTS.values())


def _parse_settings(name: str, text: str) -> Any:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    return read_json(text)


def _discover(
    root: Path, entries: dict[str, JsonObject], timeout: float
) -> tuple[list[Server], list[Finding]]:
    """The servers that answered, and a warning for each that did not."""
    try:
        import mcp  # noqa: F401
    except ImportError:
        fix = how_to_install("mcp")
        raise ScpError(
            "Asking MCP servers needs the mcp extra.", fix=fix, code=Code.MCP_UNAVAILABLE
        ) from None
    servers, findings = [], []
    for name, entry in entries.items():
        try:
            tools = asyncio.run(asyncio.wait_for(_list_tools(root, _expand_variables(entry, root)), timeout))
            servers.append(Server.model_validate({"name": name, "tools": tools}))
        except Exception as error:  # Another program can fail in any way, and the rest are still asked.
            message = f"The server {name} gave no list of tools: {_cause(error, timeout)}."
            fix = "Check that it starts in your agent host."
            findings.append(
                Finding(code=Code.SERVER_UNAVAILABLE, severity="warning", message=message, fix=fix)
            )
    return servers, findings


async def _list_tools(root: Path, entry: JsonObject) -> list[JsonObject]:
    from mcp import Client

    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(await _open_transport(root, entry, stack)))
        tools = []
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += [tool.model_dump(mode="json", by_alias=True) for tool in page.tools]
            cursor = page.next_cursor
            if not cursor:
                return tools
    raise ScpError(f"its list goes on past {_MOST_PAGES} pages")


async def _open_transport(root: Path, entry: JsonObject, stack: AsyncExitStack) -> Any:
    if "command" in entry:
        from mcp.client.stdio import StdioServerParameters, stdio_client

        given = {key: entry[key] for key in ("command", "args", "env") if key in entry}
        quiet = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
        return stdio_client(StdioServerParameters(**given, cwd=root / entry.get("cwd", ".")), quiet)
    url = entry.get("httpUrl") or entry.get("url")
    if not url:
        raise ScpError('it has neither a "command" nor a "url"')
    headers = entry.get("headers") or entry.get("http_headers")
    if entry.get("type") == "sse":
        from mcp.client.sse import sse_client

        return sse_client(url, headers)
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
    return streamable_http_client(url, http_client=http)


def _expand_variables(value: Any, root: Path) -> Any:
    def lookup(match: re.Match[str]) -> str:
        found = str(root) if match[1] == "workspaceFolder" else os.environ.get(match[1], match[2])
        if found is None:
            raise ScpError(f"the variable {match[1]} is not set")
        return found

    if isinstance(value, dict):
        return {key: _expand_variables(item, root) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand_variables(item, root) for item in value]
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value


def _cause(error: BaseException, timeout: float) -> str:
    """Never the library's own words, which may quote a URL or a header with a credential in it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"it did not answer within {timeout:g} seconds"
    if isinstance(error, OSError):
        return f"it could not be started or reached ({error.strerror})"
    return error.message if isinstance(error, ScpError) else f"the exchange failed ({type(error).__name__})"
