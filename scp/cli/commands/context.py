"""Show what bears on a task or on some files, and what a hook would say of it. It opens no session."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import add_file_option, files_of, workspace_of
from scp.cli.output import Output
from scp.engine import api


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", metavar="TEXT", help="the request (default, with no --file: the work in progress)")
    add_file_option(parser)
    add("--limit", type=int, default=5, metavar="N", help="the most items (default: 5)")
    add("--budget", type=int, metavar="N", help="the most tokens for the text (default: 400)")


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    files = files_of(args, workspace)
    context = api.context(workspace, args.task, files, limit=args.limit, budget=args.budget)
    return Output(context.shown, context.listing, context.findings)
