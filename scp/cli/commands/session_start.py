"""Print the prompt that starts a session. Give it to any model, and pass the reply to `scp session close`."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import workspace_of
from scp.cli.output import Output
from scp.sessions.start import start


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--task", metavar="TEXT", help="what the session is for (default: the work in progress)"
    )
    parser.add_argument(
        "--budget", type=int, metavar="N", help="the most tokens for the pack (default: the policy's)"
    )


def run(args: Namespace) -> Output:
    started = start(workspace_of(args), args.task, agent=args.agent, budget=args.budget)
    return Output(started.stored(), started.prompt.text, started.findings)
