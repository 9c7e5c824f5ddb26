"""Change an item's text, an action's notes or a lesson's paths. It goes through the gate."""

from argparse import ArgumentParser, Namespace

from scp.cli.editing import Target, add_target_options, find_target, send_change
from scp.cli.inputs import workspace_of
from scp.cli.output import Output
from scp.cli.proposals import add_path_option, paths_of
from scp.engine import api
from scp.errors import UsageError
from scp.model import sections as s
from scp.model.canonical import JsonObject
from scp.model.state import ITEM_MODELS


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--text", metavar="TEXT", help="its new text")
    parser.add_argument("--notes", metavar="TEXT", help='where an action stands; "" clears them')
    add_path_option(parser)
    parser.add_argument("--no-paths", action="store_true", help="remove its paths")
    add_target_options(parser)


def run(args: Namespace) -> Output:
    asked = {"text": args.text, "notes": args.notes, "paths": paths_of(args)}
    fields = {field: value for field, value in asked.items() if value is not None}
    if not fields:
        raise UsageError("This would change nothing.", fix="Give --text, --notes, --path or --no-paths.")
    workspace = workspace_of(args)
    view = api.view(workspace)
    target = find_target(view.state, args.id)
    operations = [_set_field(target, field, value) for field, value in fields.items()]
    return send_change(args, workspace, view, "edit", target, operations)


def _set_field(target: Target, field: str, value: object) -> JsonObject:
    model = ITEM_MODELS.get(target.section)
    if field == "text":
        path = f"{target.path}/{s.text_key_in(target.section)}" if model else target.path
        return {"op": "replace", "path": path, "value": value}
    if model is None or field not in model.model_fields:
        raise UsageError(f"That item has no {field}.", fix="An action has notes, and a lesson has paths.")
    return {"op": "add", "path": f"{target.path}/{field}", "value": value or None}
