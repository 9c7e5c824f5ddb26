"""Programs keep working: each line of promises.txt holds in every later release.

A new name, argument, flag or field needs a new line, which SCP_PROMISE=1 adds. No line is ever removed.
"""

import argparse
import asyncio
import dataclasses
import importlib
import inspect
import json
import os
import re
import shlex
import tomllib
from pathlib import Path
from typing import is_typeddict

from pydantic import BaseModel

from scp import Database, shapes
from scp.cli.dispatch import common_options, parser_for, subcommands
from scp.cli.table import COMMANDS
from scp.codes import Code
from scp.config import installed_rules
from scp.config.schemas import json_schema
from scp.integrations.catalogue import SPECS
from scp.integrations.hosts.host import LOCAL, PLUGIN
from scp.integrations.install.own_files import read_commands
from scp.integrations.mcp.server import Server
from scp.integrations.mcp.worktrees import Worktrees
from scp.model.change import Change
from scp.model.decision import Record
from tests.kit import commit_all, longer_loans

CHECKOUT = Path(__file__).parent.parent
PROMISES = Path(__file__).with_name("promises.txt")
MODULES = ["scp", "scp.testing"]
MODULES += [f"scp.integrations.{name}" for name in ("tools", "langchain", "pydantic_ai", "openai_agents")]
# Each command with what it needs. Those that call a model give a close's result, and `hook` its host's.
TOUR = """
session start
add action --done-when x --phase 1 Work
add risk Damp
done A2
decide --reason r --context c --consequences q --reverse-if v Choice
invariant add --reason r --yes Rule
session close proposal.json
review
approve --yes {pending}
revert 7
reconcile
render
merge
upgrade
status
show
show D1
search webcam
why I3
log
diff 5
import adr
check
audit
export resume-pack -o pack.md
validate pack.md
session pause
session resume
savepoint save --agent builder
savepoint status --agent builder
plan 1
preview phase 1
preview phases
preview milestone
survey structure
tools list
tools recommend 1
models
models prime
install claude --dry-run
store copy . sqlite:///copy.db --project copy
init --store sqlite:///copy.db --project new
template pack
schema
demo
add lesson Glare
edit L1 --text Gloss
confirm L1
remove L1
amend D1 --reason r --context c
reject {pending}
context --task webcam
extract adr/0040-use-git.md
audit --milestone --prompt
check --all
install git
install --check
redact secret.txt --reason r --yes
store delete new --store sqlite:///copy.db --yes
"""
# The keys whose own keys are promised too.
NESTED = ("results", "records", "pending", "entries", "tokens", "items", "inherited")


def call_lines(name, function):
    yield f"python {name}()"
    parameters = [
        p for p in inspect.signature(function).parameters.values() if p.name[0] != "_" and p.name != "self"
    ]
    for place, parameter in enumerate(parameters):
        position = f" at {place}" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
        yield f"python {name}({parameter.replace(annotation=parameter.empty)}){position}"


def field_lines(name, model):
    for field, info in model.model_fields.items():
        yield f"python {name}.{field}"
        for inner in (info.annotation, *getattr(info.annotation, "__args__", ())):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from field_lines(f"{name}.{field}", inner)


def python_lines():
    for name in shapes.__all__:
        yield f"python scp.shapes.{name}"
        shape = getattr(shapes, name)
        if is_typeddict(shape):
            yield from (f"python scp.shapes.{name}[{key!r}]" for key in shape.__annotations__)
    yield from call_lines("scp.Database", Database)
    yield from field_lines("scp.Review.records", Record)
    yield from (f"python scp.Result.changes.{name}" for name in ("id", "path") if hasattr(Change, name))
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            thing, name = getattr(module, name), f"{module.__name__}.{name}"
            if not isinstance(thing, type):
                yield from call_lines(name, thing)
                continue
            yield f"python {name}"
            if issubclass(thing, BaseModel):
                yield from field_lines(name, thing)
                continue
            is_record = dataclasses.is_dataclass(thing) and module.__name__ == "scp"
            fields = dataclasses.fields(thing) if is_record else ()
            yield from (f"python {name}.{field.name}" for field in fields if field.name[0] != "_")
            yield from call_lines(name, thing) if module.__name__ != "scp" else ()
            # What a class overrides for its framework is that framework's to change.
            own = [kind for kind in thing.__mro__ if kind.__module__.startswith("scp.")]
            foreign = [kind for kind in thing.__mro__ if kind not in own]
            members = {member for kind in own for member in vars(kind) if member[0] != "_"}
            for member in (m for m in members if not any(hasattr(kind, m) for kind in foreign)):
                value = getattr(thing, member)
                yield from (
                    call_lines(f"{name}.{member}", value) if callable(value) else [f"python {name}.{member}"]
                )


def flag_lines(parser):
    common = {"help", *(action.dest for action in common_options(argparse.ArgumentParser()))}
    yield f"command {parser.prog}"
    for action in parser._actions:
        if action.dest not in common and action.help != argparse.SUPPRESS and action.nargs != argparse.PARSER:
            for flag in action.option_strings or [action.metavar or action.dest.upper()]:
                yield from (
                    f"command {parser.prog} {flag} {choice}".rstrip() for choice in action.choices or [""]
                )
    for subparser in subcommands(parser).values():
        yield from flag_lines(subparser)


def json_lines(scp, root):
    request = longer_loans(required_decision_id="D9")
    request["new_decisions"][0]["id"] = "D9"
    (root / "proposal.json").write_text(json.dumps(request))
    (root / "adr").mkdir()
    (root / "adr/0040-use-git.md").write_text(
        "# 40. Use git\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use it.\n"
    )
    (root / "secret.txt").write_text("Damp")
    commit_all(root)
    pending = None
    for line in TOUR.strip().splitlines():
        ran = scp(*shlex.split(line.format(pending=pending)), "--json")
        assert ran.code in (0, 3), (line, ran.out)
        pending = ran.json.get("pending_id") or pending
        for key, value in ran.json.items():
            yield f"json scp {line}: {key}"
            if key in NESTED and value:
                first = value[0] if isinstance(value, list) else value
                yield from (
                    f"json scp {line}: {key}.{inner}" for inner in (first if isinstance(first, dict) else ())
                )


def other_lines():
    yield from (
        f"command scp {action.option_strings[0]}" for action in common_options(argparse.ArgumentParser())
    )
    for name, spec in SPECS.items():
        yield f"tool {name}"
        yield from (f"tool {name} {argument}" for argument in spec.input_schema()["properties"])
        yield from (f"tool {name}: {key}" for key in spec.gives)
    yield from (f"host command {name}" for name in read_commands())
    yield from (f"code {code}" for code in Code)
    for schema in map(json_schema, ("settings", "policy")):
        for table in (schema, *schema.get("$defs", {}).values()):
            yield from (f"setting {table['title']}.{key}" for key in table.get("properties", ()))


def server_lines(root):
    server = Server(Worktrees(root))
    for tool in asyncio.run(server.list_tools()):
        yield from (f"tool {tool.name} {argument}" for argument in tool.input_schema["properties"])
    yield from (f"resource {one.uri}" for one in asyncio.run(server.list_resources()))
    yield from (f"resource {one.uri_template}" for one in asyncio.run(server.list_resource_templates()))
    yield from (f"prompt {one.name}" for one in asyncio.run(server.list_prompts()))
    # Hosts' settings hold these, though the command's help does not.
    yield from (f"command scp hook {option}" for option in (LOCAL, PLUGIN))


def packaging_lines():
    package = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    yield from (f"extra {name}" for name in package["optional-dependencies"])
    yield from (f"program {name}" for name in package["scripts"])
    yield f"entry points {installed_rules.GROUP}"
    for file in [*CHECKOUT.glob("scp/**/*.py"), *CHECKOUT.glob("scp/**/*.yml")]:
        names = re.findall(r'(?:"|\$|secrets\.)(SCP_[A-Z_]+)', file.read_text(encoding="utf-8"))
        # SCP_COMMAND belongs to PyPI's `scp`.
        yield from (f"variable {name}" for name in names if name != "SCP_COMMAND")


def test_the_public_surface_is_what_was_promised(project, scp, root):
    commands = [line for name in COMMANDS for line in flag_lines(parser_for(name))]
    current = {*python_lines(), *commands, *json_lines(scp, root), *other_lines(), *packaging_lines()}
    current.update(server_lines(root))
    promised = set(PROMISES.read_text(encoding="utf-8").splitlines())
    if os.environ.get("SCP_PROMISE"):
        PROMISES.write_text("\n".join(sorted(promised := promised | current)) + "\n", encoding="utf-8")
    assert sorted(promised - current) == [], "These were promised."
    assert sorted(current - promised) == [], "These are new. If users need them, add them with SCP_PROMISE=1."
