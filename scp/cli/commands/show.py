"""Print the whole state, or one item in full. A decision comes with its ADR-lite record."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import id_or_reference, version_number, workspace_of
from scp.cli.output import Output
from scp.engine import api
from scp.render.pack import whole_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", type=id_or_reference, metavar="ID", help="such as I3, A9, D14 or D8@3f9a1c"
    )
    parser.add_argument("--at", type=version_number, metavar="VERSION", help="as it was at this version")


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    view = api.view(workspace, args.at)
    if args.id is None:
        data = {"version": view.head.version, "state": view.state, "inherited": view.inherited._asdict()}
        return Output(data, whole_text(view.with_inherited), view.findings)
    found = api.look_up(workspace, view, args.id)
    return Output({"version": view.head.version, **found.stored()}, found.text(), view.findings)
