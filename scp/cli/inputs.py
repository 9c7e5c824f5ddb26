"""What commands read: the project, files, and answers from a person at a terminal."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scp.codes import Code
from scp.engine import api
from scp.engine.api import Workspace
from scp.errors import InputError, UsageError
from scp.limits import MB
from scp.model.ids import ID
from scp.model.inherited import INHERITED_ID, refuse_change
from scp.model.references import REFERENCE
from scp.text.display import without_passwords
from scp.text.encoding import decode


def workspace_of(args: Namespace) -> Workspace:
    return api.open_project(args.store or args.directory, args.project, folder=args.directory)


def add_file_option(parser: ArgumentParser) -> None:
    described = "a file that the work touches; it need not exist yet (repeatable)"
    parser.add_argument("--file", action="append", default=[], metavar="PATH", help=described)


def files_of(args: Namespace, workspace: Workspace) -> list[Path]:
    """A relative path starts in the folder that the command works in, as it does for git."""
    folder = Path(args.directory).resolve() if workspace.root else Path()
    return [folder / name for name in args.file]


def read_start(name: str, limit: int) -> bytes:
    """A file, or standard input for `-`, up to one byte past the limit."""
    try:
        if name == "-":
            return sys.stdin.buffer.read(limit + 1)
        with Path(name).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.", fix="Check the path.", file=name) from None


def read_input(name: str, limit: int) -> bytes:
    data = read_start(name, limit)
    if len(data) > limit:
        raise InputError(
            f"{name} is larger than {limit // MB} MB.",
            fix="Give a smaller file.",
            code=Code.TOO_LARGE,
            file=name,
        )
    return data


def read_text(name: str, limit: int) -> str:
    return decode(read_input(name, limit), name)


def item_id(text: str) -> str:
    if INHERITED_ID.fullmatch(text.strip()):
        refusal = refuse_change(text.strip())
        raise UsageError(refusal.message, fix="Pass -C with the folder of its project.", code=refusal.code)
    name = text.strip().upper()
    if not ID.fullmatch(name):
        raise UsageError(
            f"{without_passwords(text)[:40]} is not an ID.", fix="IDs look like D14, I3, A9, R1, Q1 or L2."
        )
    return name


def id_or_reference(text: str) -> str:
    """An ID, an inherited one, or a decision's permanent reference."""
    name = text.strip()
    return name if REFERENCE.fullmatch(name) or INHERITED_ID.fullmatch(name) else item_id(text)


def version_number(text: str) -> int:
    digits = text.lower().removeprefix("v")
    if not digits.isdecimal() or len(digits) > 12:
        raise UsageError(
            f"{without_passwords(text)[:40]} is not a version.", fix="Give a number, such as 13 or v13."
        )
    return int(digits)


def can_ask(args: Namespace) -> bool:
    return not args.json and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask(question: str) -> str:
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def ask_many(question: str) -> list[str]:
    print(f"{question} (one a line; an empty line ends)", file=sys.stderr)
    return list(iter(lambda: ask(" -"), ""))


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")


def add_format_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("json", "markdown"),
        type=str.lower,
        default="json",
        help="ask the model for a JSON proposal (the default), or for the whole updated pack in Markdown",
    )
