"""A cache of the MCP tools that an agent could use, and advice on which fit a phase. No tool is ever called."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from scp.codes import Code
from scp.context.keywords import rank
from scp.disk import explain_failure, local_folder, replace_file
from scp.errors import DamagedError, InputError, UsageError
from scp.limits import MB, NESTING
from scp.model.base import Frozen, Text
from scp.model.canonical import JsonObject, loads, nested_deeper
from scp.model.entry import refuse_newer
from scp.model.finding import problems
from scp.model.roadmap import Phase
from scp.planning.code_search import all_words
from scp.store.protocol import Store
from scp.text.encoding import decode

CACHE_BYTES = 8 * MB
_CACHE_FILE = "available-tools.json"
_QUERY_WORDS = 40
_MOST_WORDS = 200
_ENDING = re.compile(r"(?<=...)(?:ations?|ings?|ions?|als?|ers?|ies|ied|ed|es|(?<!s)s|e|y)$")


class Tool(Frozen):
    # Servers say more about a tool than advice needs.
    model_config = ConfigDict(extra="ignore")

    name: Text
    description: str | None = None
    schema_: JsonObject | None = Field(
        None, validation_alias=AliasChoices("schema", "inputSchema"), serialization_alias="schema"
    )


class Server(Frozen):
    model_config = ConfigDict(extra="ignore")

    name: Text
    tools: list[Tool] = []


class Cache(Frozen):
    format: Literal[1] = 1
    cached_at: str | None = None
    runtime: str | None = None
    servers: list[Server] = []

    @property
    def tools(self) -> list[JsonObject]:
        return [
            {
                "server": server.name,
                "name": tool.name,
                "description": tool.description or "",
                "schema": tool.schema_,
            }
            for server in self.servers
            for tool in server.tools
        ]

    def raw(self) -> Mapping[str, object]:
        return self.model_dump(by_alias=True)

    def listing(self) -> Mapping[str, object]:
        return {
            "cached_at": self.cached_at,
            "runtime": self.runtime,
            "server_count": len(self.servers),
            "tool_count": len(self.tools),
            "tools": self.tools,
            "source": "cache" if self.servers else "empty",
        }


def read_cache(store: Store) -> Cache:
    path = store.local / _CACHE_FILE
    if not path.exists():
        return Cache()
    try:
        with explain_failure("read", str(path)), path.open("rb") as file:
            document = _parse_json(decode(file.read(CACHE_BYTES + 1), _CACHE_FILE))
        refuse_newer(document if isinstance(document, dict) else {}, "The tool cache", newest=1)
        return Cache.model_validate(document)
    except (ValueError, InputError) as error:
        raise DamagedError(
            f"The tool cache is damaged: {_why(error)}.",
            fix="Fill it again with `scp tools cache --discover` or `--servers`.",
            code=Code.DAMAGED_CACHE,
            file=str(path),
        ) from None


def write_cache(store: Store, cache: Cache) -> None:
    data = json.dumps(cache.raw()).encode()
    if len(data) > CACHE_BYTES:
        raise InputError("The tools take more than 8 MB.", fix="Cache fewer servers.", code=Code.TOO_LARGE)
    with explain_failure("write", _CACHE_FILE):
        replace_file(local_folder(store.local) / _CACHE_FILE, data)


def parse_servers(text: str) -> list[Server]:
    try:
        document = _parse_json(text)
        servers = document.get("servers", [document]) if isinstance(document, dict) else document
        return Cache.model_validate({"servers": servers}).servers
    except ValueError as error:
        fix = 'Give a list like [{"name": "db", "tools": [{"name": "query", "description": "Run SQL"}]}].'
        raise UsageError(f"The servers cannot be read: {_why(error)}.", fix=fix) from None


def recommend(cache: Cache, phase: Phase, *, most: int = 10, min_score: int = 1) -> JsonObject:
    """Rank the tools by a point for each word that they share with the phase. Rarer words break a tie."""
    tools = cache.tools
    texts = [f"{tool['server']} {tool['name']} {tool['description']}" for tool in tools]
    words = _words(f"{phase.name}\n{phase.prose}")
    queries = [" ".join(words[start : start + _QUERY_WORDS]) for start in range(0, len(words), _QUERY_WORDS)]
    weight = [0.0] * len(tools)
    for query in queries:
        for place, score in rank(query, texts):
            weight[place] += score
    found = []
    for place in sorted(range(len(tools)), key=lambda place: -weight[place]):
        own = _words(texts[place])
        # A word finds the longer words that it begins, so each side asks the other.
        theirs = [own[number] for query in queries if weight[place] for number, _ in rank(query, own)]
        hits = _distinct(theirs + [words[number] for number, _ in rank(" ".join(own), words)])
        if len(hits) >= min_score:
            named = {key: tools[place][key] for key in ("server", "name", "description")}
            found.append({**named, "score": len(hits), "hits": hits})
    return {
        "phase": phase.name,
        "phase_name": phase.objective or phase.name,
        "runtime": cache.runtime,
        "total_candidates": len(tools),
        "recommendations": sorted(found, key=lambda tool: -tool["score"])[:most],
    }


def _distinct(hits: list[str]) -> list[str]:
    """The words "table" and "tables" are one hit, and so are "postgres" and "PostgreSQL"."""
    by_length = sorted(hits, key=len)
    longest = {re.sub(r"(.)\1$", r"\1", _ENDING.sub("", hit))[:7]: hit for hit in by_length}
    begin_another = {a for a in longest for b in longest if a != b and len(a) >= 5 and b.startswith(a)}
    return sorted(hit for stem, hit in longest.items() if stem not in begin_another)


def _words(text: str) -> list[str]:
    return all_words(text)[:_MOST_WORDS]


def _parse_json(text: str) -> Any:
    if len(text) > CACHE_BYTES:
        raise ValueError("it is larger than 8 MB")
    document = loads(text)
    if nested_deeper(document, NESTING):
        raise ValueError(f"it is nested more than {NESTING} deep")
    return document


def _why(error: Exception) -> str:
    if isinstance(error, ValidationError):
        place, problem = problems(error)[0]
        return f"{'/'.join(place) or 'it'} {problem}"
    return error.message.rstrip(".") if isinstance(error, InputError) else str(error)
