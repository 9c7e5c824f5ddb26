"""Running one command. This is the one place that turns errors into exit codes."""

import argparse
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

from scp import __version__
from scp.cli.output import CANNOT_WORK, PROVIDER_FAILED, USAGE, Output, print_output
from scp.cli.table import COMMANDS, GROUPS, module_name
from scp.codes import Code
from scp.errors import ProviderError, ScpError, UsageError
from scp.progress import show_progress
from scp.text.display import without_passwords

_QUOTING = ("message", "fix", "file")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(
            f"{message[0].upper()}{message[1:]}.", fix=f"`{self.prog} --help` shows the options."
        )


def dispatch(command: str | None, rest: list[str], arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", encoding=None if stream.isatty() else "utf-8")
    try:
        with show_progress():
            output = _run(command, rest) if command else _without_a_command(rest, arguments)
    except KeyboardInterrupt:
        output = _failure(ScpError("Interrupted.", code=Code.INTERRUPTED), 130)
    except ScpError as error:
        codes = {UsageError: USAGE, ProviderError: PROVIDER_FAILED}
        output = _failure(
            error, next((code for kind, code in codes.items() if isinstance(error, kind)), CANNOT_WORK)
        )
    except OSError as error:
        place = f" {error.filename}:" if error.filename else ""
        output = _failure(ScpError(f"The system refused:{place} {error.strerror or error}."), CANNOT_WORK)
    except Exception as error:
        if os.environ.get("SCP_DEBUG"):
            raise
        fix = "This is a fault in scp. Set SCP_DEBUG=1 to see where, and please report it."
        output = _failure(
            ScpError(f"{type(error).__name__}: {error}", fix=fix, code=Code.INTERNAL_ERROR),
            CANNOT_WORK,
        )
    try:
        print_output(output, as_json="--json" in arguments)
    except BrokenPipeError:
        # The reader has seen enough; keep Python from complaining as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"scp: cannot print the result: {error.strerror}.", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CANNOT_WORK
    return output.exit_code


def parser_for(command: str) -> Parser:
    module = import_module(module_name(command))
    parser = Parser(prog=f"scp {command}", description=module.__doc__)
    module.configure(parser)
    _add_common_options(parser)
    return parser


def _run(command: str, rest: list[str]) -> Output:
    defaults = argparse.Namespace(
        json=False,
        directory=".",
        store=os.environ.get("SCP_STORE") or None,
        project=os.environ.get("SCP_PROJECT") or None,
        agent=os.environ.get("SCP_AGENT") or None,
    )
    output: Output = import_module(module_name(command)).run(parser_for(command).parse_args(rest, defaults))
    return output


def common_options(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    add = parser.add_argument_group("for every command", argument_default=argparse.SUPPRESS).add_argument
    return [
        add("--json", action="store_true", help="print exactly one JSON object"),
        add("-C", dest="directory", metavar="DIR", help="work on the project in this folder"),
        add("--store", metavar="URL", help="work on a project in this database (or SCP_STORE)"),
        add("--project", metavar="NAME", help="its name there (or SCP_PROJECT)"),
        add("--agent", metavar="NAME", help="the agent that is acting (or SCP_AGENT)"),
    ]


def _add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    common_options(parser)
    for subparser in subcommands(parser).values():
        _add_common_options(subparser)


def subcommands(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    return {name: subparser for group in groups for name, subparser in group.choices.items()}


def _without_a_command(words: list[str], arguments: list[str]) -> Output:
    if "--version" in arguments:
        return Output({"version": __version__}, f"scp-continuity {__version__}")
    if words[:1] == ["help"] and " ".join(words[1:]) in COMMANDS:
        text = parser_for(" ".join(words[1:])).format_help()
        return Output({"help": text}, text)
    family = [name for name in COMMANDS if words and name.startswith(f"{words[0]} ")]
    if not words or words[0] == "help" or (family and words[1:2] in (["-h"], ["--help"])):
        return Output({"commands": COMMANDS}, overview(family))
    import difflib

    typed = " ".join(word for word in words[:2] if not word.startswith("-"))
    near = (
        difflib.get_close_matches(typed, COMMANDS, 1, 0.8)
        or family
        or difflib.get_close_matches(words[0], COMMANDS, 2)
    )
    near = near or [name for name in COMMANDS if name.endswith(f" {words[0]}")]
    fix = (
        f"Did you mean {' or '.join(f'`scp {name}`' for name in near)}?"
        if near
        else "`scp --help` lists them."
    )
    raise UsageError(f"There is no command `{without_passwords(typed)[:60]}`.", fix=fix)


def overview(only: list[str]) -> str:
    lines = [
        "usage: scp COMMAND [options]",
        "",
        "Project memory for AI agents that changes only through a gate.",
    ]
    for title, group in GROUPS.items():
        if rows := [f"  {name:<16}{summary}" for name, summary in group.items() if name in only or not only]:
            lines += ["", title, *rows]
    return "\n".join(
        [*lines, "", "`scp COMMAND --help` shows a command's options. `scp demo` shows the idea."]
    )


def _failure(error: ScpError, exit_code: int) -> Output:
    from scp.model.finding import from_error

    # A message may repeat an argument, and that may be a database's URL.
    finding = from_error(error)
    scrubbed = {name: without_passwords(text) for name, text in finding if name in _QUOTING and text}
    return Output({"ok": False}, findings=[finding.model_copy(update=scrubbed)], exit_code=exit_code)
