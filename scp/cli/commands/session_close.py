"""Gate a model's reply and record its proposal. It takes a whole reply, a bare JSON proposal or a Markdown
closeout, and writes the journal, the state and the rendered documents."""

import sys
from argparse import ArgumentParser, Namespace

from scp.cli.inputs import read_start, workspace_of
from scp.cli.output import Output
from scp.cli.proposals import add_write_options, finish, route_of
from scp.engine import api
from scp.limits import REPLY_BYTES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="the reply (default: standard input)"
    )
    base = parser.add_mutually_exclusive_group().add_argument
    base("--session", metavar="ID", help="the session that it answers (default: the one that it names)")
    base("--current", action="store_true", help="take it as a patch on the current state, as from a script")
    parser.add_argument(
        "--repair", action="store_true", help="if it is rejected, print only a prompt for the model"
    )
    add_write_options(parser)


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    route = route_of(args, workspace, "close")
    if args.file == "-" and sys.stdin.isatty():
        print("Paste the reply, then press Ctrl-D on an empty line.", file=sys.stderr)
    data = read_start(args.file, REPLY_BYTES)
    name = "The reply" if args.file == "-" else args.file
    result = api.close_file(workspace, data, name, route, args.session, current=args.current)
    output = finish(args, workspace, result)
    if result.repair_prompt:
        hint = f"{output.text}\nAdd --repair to get a prompt that asks the model to correct it."
        return output._replace(text=result.repair_prompt if args.repair else hint)
    return output
