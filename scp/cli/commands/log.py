"""List the versions, newest first, with what each one changed."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import workspace_of
from scp.cli.output import Output
from scp.cli.versions import entry_data, entry_heading
from scp.model.text import one_line
from scp.render.changelog import summary_lines


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-n", "--limit", type=int, default=20, metavar="N", help="how many (default: 20; 0 for all)"
    )


def run(args: Namespace) -> Output:
    store = workspace_of(args).store
    head = store.load()
    entries = list(store.walk(head.entry.hash, limit=args.limit if args.limit > 0 else None))
    lines = []
    for entry in entries:
        lines += [entry_heading(entry), *(f"  {one_line(line)}" for line in summary_lines(entry))]
    if entries[-1].parents:
        lines.append("There are earlier versions: scp log --limit 0")
    return Output(
        {"version": head.version, "entries": list(map(entry_data, entries))}, "\n".join(lines), head.notices
    )
