"""Print the prompt that starts a session. Give it to any model, and pass the reply to `scp session close`."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import add_file_option, add_format_option, files_of, workspace_of
from scp.cli.output import Output
from scp.engine import api
from scp.errors import UsageError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", metavar="TEXT", help="what the session is for (default: the work in progress)")
    add_file_option(parser)
    add("--budget", type=int, metavar="N", help="the most tokens for the pack (default: the policy's)")
    add_format_option(parser)
    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--semantic", action="store_true", help="retrieve by meaning too (the semantic extra)")
    kind("--quick", action="store_true", help="a minimal prompt; the close checks scope, tests and secrets")


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    files = files_of(args, workspace)
    if args.quick and args.format == "markdown":
        raise UsageError("A quick task has no Markdown form.", fix="Leave out --quick or --format.")
    if args.quick:
        from scp.planning.quick import start_quick

        started = start_quick(workspace, args.task, files=files, agent=args.agent, budget=args.budget)
    else:
        started = api.start(
            workspace,
            args.task,
            files=files,
            agent=args.agent,
            budget=args.budget,
            semantic=args.semantic,
            format=args.format,
        )
    return Output(started.stored(), started.prompt.text, started.warnings)
