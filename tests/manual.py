"""How an example in the manual is held to the product. There is one rule for each language of a fence.

console  Each `$ ` command runs, and exits 0 or as its `# exits N` says. The lines under it must be among
         what it prints, in that order. `…` stands for any text, such as an ID or a date.
python   It runs. A `# prints: TEXT` comment is held to its output in the same way.
toml     It loads as `scp.toml` or as a policy. One whose first line names `pyproject.toml` only parses.
json     It is a proposal, or what the fence names from `scp schema`, as in "```json state".
yaml     It parses, the hooks that it names are ours, and its `scp` commands are parsed.
sh, text It cannot run here. Its `scp` commands are parsed by the real parser.
sql      It is run by tests/store/test_postgres.py.

A page's `console` and `python` blocks are one shell script, which starts in an empty git repository.
"""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import jsonschema
import yaml
from markdown_it import MarkdownIt

from scp.cli.dispatch import parser_for, subcommands
from scp.cli.table import split_command
from scp.config.load import load_config
from scp.config.schemas import json_schema
from scp.config.settings import Settings

CHECKOUT = Path(__file__).parent.parent
END_OF_STEP = "\x1e"
SCP_COMMAND = re.compile(r"(?:^|&&|\|\|?|;|\$\()[ \t]*(?:\w+=\S+ +)*scp(?:-continuity)? +(.*)", re.MULTILINE)


@dataclass
class Step:
    """A command, and the lines that the page shows as its output."""

    command: str
    shown: list[str] = field(default_factory=list)


def tokens(text):
    return MarkdownIt("commonmark").enable("table").parse(text)


def blocks(text):
    return [token for token in tokens(text) if token.type in ("fence", "code_block")]


def console_steps(block):
    """Each `$ ` command, with its continued lines and here-document."""
    found = []
    lines = iter(block.splitlines())
    for line in lines:
        if not line.startswith("$ "):
            assert found, f"A console block starts with a `$ ` command, not with: {line}"
            found[-1].shown.append(line)
            continue
        command = [line[2:]]
        while command[-1].endswith("\\"):
            command.append(next(lines))
        if end := re.search(r"<<\s*'?(\w+)'?", "\n".join(command)):
            command += [*iter(lines.__next__, end[1]), end[1]]
        found.append(Step("\n".join(command)))
    return found


def steps(text):
    found = []
    for block in blocks(text):
        if block.info == "console":
            found += console_steps(block.content)
        if block.info == "python":
            command = f"'{sys.executable}' - <<'END_OF_EXAMPLE'\n{block.content}END_OF_EXAMPLE"
            found.append(Step(command, re.findall(r"# prints: (.*)", block.content)))
    return found


def run_examples(text, folder):
    """One shell runs them all, so that variables and the folder carry over from example to example."""
    examples = steps(text)
    script = "".join(f"{step.command}\nprintf '{END_OF_STEP}%s{END_OF_STEP}' $?\n" for step in examples)
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    *parts, rest = done.stdout.split(END_OF_STEP)
    for step, printed, code in zip(examples, parts[::2], parts[1::2], strict=False):
        said = re.search(r"# exits (\d+)", step.command)
        assert code == (said[1] if said else "0"), f"$ {step.command}\nexits {code}:\n{printed}"
        check_output(step, printed)
    assert len(parts) == 2 * len(examples), f"The shell stopped early:\n{rest}"


def check_output(step, printed):
    place = 0
    for line in step.shown:
        pattern = ".*?".join(re.escape(part) for part in line.strip().split("…"))
        match = re.compile(pattern).search(printed, place)
        assert match, f"$ {step.command}\ndoes not print:\n{line}\nIt prints:\n{printed}"
        place = match.end()


def parse_commands(script):
    for line in SCP_COMMAND.findall(script.replace("\\\n", " ")):
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        arguments = list(takewhile(lambda word: word[:1] not in set("|&;<>)"), words))
        if {"--help", "--version"} & set(arguments):
            continue
        command, rest = split_command(arguments)
        assert command, f"There is no such command: scp {line}"
        parser_for(command).parse_args(rest)


def check_toml(text):
    table = tomllib.loads(text)
    if "pyproject.toml" in text.splitlines()[0]:
        return
    if set(table) & set(Settings.model_fields):
        load_config({"scp.toml": text.encode()}.get)
    else:
        load_config({"scp.toml": b'policy = "policy.toml"', "policy.toml": text.encode()}.get)


def check_json(text, name="proposal"):
    jsonschema.validate(json.loads(text), json_schema(name))


def check_yaml(text):
    ours = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    for repository in yaml.safe_load(text).get("repos", []):
        assert {hook["id"] for hook in repository["hooks"]} <= {hook["id"] for hook in ours}
    for event in yaml.parse(text):
        if isinstance(event, yaml.ScalarEvent):
            parse_commands(event.value)


CHECKS = {
    "toml": check_toml,
    "json": check_json,
    "yaml": check_yaml,
    "sh": parse_commands,
    "text": parse_commands,
}


def check_blocks(text):
    """Hold each block that does not run to the rule of its language."""
    for block in blocks(text):
        if block.info not in ("console", "python", "sql"):
            language, *names = block.info.split() or [""]
            assert language in CHECKS, f"No rule covers the block at line {block.map[0] + 1}."
            CHECKS[language](block.content, *names)


def check_mentions(text):
    """A command in a sentence may lack its arguments, but it and its options exist."""
    spans = [child for token in tokens(text) for child in token.children or () if child.type == "code_inline"]
    for span in spans:
        if not re.match(r"scp(-continuity)? [a-z]", span.content):
            continue
        command, rest = split_command(span.content.split()[1:])
        assert command, f"There is no such command: {span.content}"
        parsers = [parser_for(command), *subcommands(parser_for(command)).values()]
        options = {option for parser in parsers for option in parser._option_string_actions}
        assert {word for word in rest if word.startswith("--")} <= options, span.content
