"""Say where to go on: the next task, blockers, decisions and the exact next step. It reads .continue-here.md
if there is one, and otherwise the state, which it rebuilds from the journal if it is missing or unreadable."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import read_input, workspace_of
from scp.cli.output import Output
from scp.errors import NoProjectError, UsageError
from scp.handoffs.pause.briefing import Briefing
from scp.handoffs.pause.resume import resume
from scp.model.warnings import warning
from scp.repo.pause_note import MOST_BYTES
from scp.repo.pause_reader import read_note


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="a pause file (default: the project's)")
    parser.add_argument("--no-tests", action="store_true", help="do not run the test command")
    parser.add_argument("--clear", action="store_true", help="then move the pause file into .scp/local")


def run(args: Namespace) -> Output:
    if args.file and args.clear:
        raise UsageError("--clear does not go with FILE.", fix="Remove that file yourself.")
    note = read_note(read_input(args.file, MOST_BYTES), args.file) if args.file else None
    try:
        resumed = resume(workspace_of(args), note, run_tests=not args.no_tests, clear=args.clear)
    except NoProjectError as error:
        if note is None:
            raise
        unchecked = warning(error.code, f"{error.message} The file was checked against nothing.", error.fix)
        resumed = Briefing("paused", note, None, [unchecked])
    return Output(resumed.stored(), resumed.text(), resumed.findings)
