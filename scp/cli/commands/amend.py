"""Correct the wording, topics or paths of a recorded decision. It keeps its ID, the journal keeps both versions,
and a person must approve. To decide something else, use `scp decide --supersedes`."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import id_or_reference, workspace_of
from scp.cli.output import Output
from scp.cli.proposals import add_path_option, add_write_options, paths_of, send
from scp.engine import api
from scp.errors import UsageError

_TEXTS = {
    "decision": ("--decision", "what is decided"),
    "reasoning": ("--reasoning", "why it was decided"),
    "context": ("--context", "what called for a decision"),
    "consequences": ("--consequences", "what follows from it"),
    "reversal_conditions": ("--reverse-if", "what would make you reverse it"),
    "title": ("--title", "the title of an imported record"),
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", type=id_or_reference, metavar="ID", help="such as D14 or D8@3f9a1c")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why it is amended")
    for name, (flag, meaning) in _TEXTS.items():
        parser.add_argument(flag, dest=name, metavar="TEXT", help=meaning)
    for flag, name in (("--alternative", "alternatives"), ("--topic", "topics")):
        parser.add_argument(
            flag, dest=name, action="append", metavar="TEXT", help=f"replaces its {name}; repeatable"
        )
    add_path_option(parser)
    parser.add_argument("--no-paths", action="store_true", help="remove its paths")
    add_write_options(parser)


def run(args: Namespace) -> Output:
    asked = {name: getattr(args, name) for name in (*_TEXTS, "alternatives", "topics")}
    asked["paths"] = paths_of(args)
    fields = {name: value for name, value in asked.items() if value is not None}
    if not fields:
        fix = "Add --decision, --reasoning, --path or another field. `scp amend --help` lists them."
        raise UsageError("An amendment needs something to change.", fix=fix)
    workspace = workspace_of(args)
    view = api.view(workspace)
    found = api.look_up(workspace, view, args.id)
    if found.record is None:
        fix = "Use `scp invariant change` for an invariant, and `scp edit` for any other item."
        raise UsageError(f"{args.id} is not a decision.", fix=fix)
    amendment = {"id": found.record.id, "reason": args.reason, **fields}
    return send(args, workspace, "amend", {"amendments": [amendment]}, view)
