"""Add, change or retire an invariant. Your reason is recorded as a decision, and the change needs approval.
`scp show` lists the invariants."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import item_id, workspace_of
from scp.cli.output import Output
from scp.cli.proposals import add_path_option, add_write_options, brief_decision, paths_of, send
from scp.codes import Code
from scp.engine import api
from scp.engine.api import View, Workspace
from scp.errors import UsageError
from scp.model.canonical import JsonObject
from scp.model.ids import ID
from scp.model.sections import LESSONS
from scp.model.stored import StoredCheck, StoredInvariant, StoredLesson, StoredState


def configure(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    add = verbs.add_parser("add", help="add an invariant")
    change = verbs.add_parser("change", help="change an invariant's text, or replace its checks or paths")
    retire = verbs.add_parser("retire", help="retire an invariant")
    add.add_argument("text", metavar="TEXT", help="the rule, or the ID of a lesson that becomes one")
    for verb in (change, retire):
        verb.add_argument("id", type=item_id, metavar="ID", help="such as I3")
    change.add_argument("text", nargs="?", metavar="TEXT", help="the new text (default: as it is)")
    change.add_argument("--no-checks", action="store_true", help="remove its checks")
    change.add_argument("--no-paths", action="store_true", help="remove its paths, so that every pack has it")
    for verb in (add, change):
        add_path_option(verb)
        verb.add_argument(
            "--forbid", action="append", metavar="REGEX", help="a pattern that no file may hold"
        )
        verb.add_argument(
            "--require", action="append", metavar="REGEX", help="a pattern that some file must hold"
        )
        verb.add_argument(
            "--in",
            dest="globs",
            action="append",
            metavar="GLOB",
            help="the files for those patterns (default: its paths)",
        )
        verb.add_argument(
            "--run", action="append", metavar="NAME", help="a command in scp.toml that must pass"
        )
    told = "why the rule holds, which agents are told with it"
    add.add_argument("--reason", metavar="TEXT", help=told)
    change.add_argument("--reason", metavar="TEXT", help=f"{told} (default, if its text stays: as before)")
    retire.add_argument("--reason", required=True, metavar="TEXT", help="why")
    for verb in (add, change, retire):
        add_write_options(verb)


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    view = api.view(workspace)
    old = None if args.verb == "add" else _find_invariant(view.state, args.id)
    name = old["id"] if old else None
    current = old["text"] if old else None
    proposed = None
    checks = None
    paths = None
    if args.verb != "retire":
        proposed = args.text or current
        paths = paths_of(args)
    lesson = _find_lesson(view.state, args.text) if args.verb == "add" else None
    if lesson:
        proposed = lesson["text"]
        paths = paths or lesson.get("paths")
        args.reason = args.reason or f"it was learned as {lesson['id']}"
    if args.verb != "retire":
        checks = _checks(args, old.get("paths") if old and paths is None else paths)
    if old and proposed == current and not (args.reason or args.no_checks):
        args.reason = _earlier_reason(workspace, view, old)
    if not args.reason:
        raise UsageError("--reason is required.", fix="Say why. It is recorded as a decision.")
    if old and proposed == current:
        keeps_its_checks = checks in (None, old.get("checks", []))
        if keeps_its_checks and paths in (None, old.get("paths", [])):
            fix = "Give new text, new checks, --no-checks, --path or --no-paths."
            raise UsageError(f"This would leave {name} as it is.", fix=fix)
    summary = " ".join(filter(None, [args.verb.capitalize(), "invariant", name])) + f": {proposed or current}"
    decision_id = view.free_ids().peek("D")
    request: JsonObject = {
        "invariant_id": name,
        "current_text": current,
        "proposed_text": proposed,
        "proposed_checks": checks,
        "reason": args.reason,
        "required_decision_id": decision_id,
    }
    if paths is not None:
        request["proposed_paths"] = paths
    proposal: JsonObject = {
        "new_decisions": [brief_decision(summary, args.reason, id=decision_id)],
        "invariant_change_request": request,
    }
    if lesson:
        request["quoted"] = lesson.get("quoted")
        proposal["pmp_updates"] = [{"op": "remove", "path": f"{LESSONS}/{lesson['id']}"}]
    return send(args, workspace, "invariant", proposal, view)


def _find_invariant(state: StoredState, name: str) -> StoredInvariant:
    for invariant in state["invariants"]:
        if invariant["id"] == name:
            return invariant
    raise UsageError(f"There is no invariant {name}.", fix="`scp show` lists them.", code=Code.UNKNOWN_ID)


def _find_lesson(state: StoredState, text: str) -> StoredLesson | None:
    """None if the text is a rule, and no lesson's ID."""
    name = text.strip().upper()
    if not (ID.fullmatch(name) and name.startswith("L")):
        return None
    for lesson in state.get("lessons", []):
        if lesson["id"] == name:
            return lesson
    raise UsageError(f"There is no lesson {name}.", fix="`scp show` lists them.", code=Code.UNKNOWN_ID)


def _earlier_reason(workspace: Workspace, view: View, invariant: StoredInvariant) -> str:
    """A rule that only gets a path or a check still holds for the reason that it had."""
    record = api.look_up(workspace, view, invariant["decision"]).record if "decision" in invariant else None
    return (record and record.reasoning) or "it is a standing rule of the project"


def _checks(args: Namespace, paths: list[str] | None) -> list[StoredCheck] | None:
    globs = args.globs or paths or []
    patterns: list[StoredCheck] = [{"forbid": pattern, "in": globs} for pattern in args.forbid or []]
    patterns += [{"require": pattern, "in": globs} for pattern in args.require or []]
    if (patterns and not globs) or (args.globs and not patterns):
        raise UsageError(
            "--forbid and --require go together with --in or --path.",
            fix="For example: --forbid mongo --in 'src/**'.",
        )
    commands: list[StoredCheck] = [{"run": name} for name in args.run or []]
    checks = patterns + commands
    if checks and vars(args).get("no_checks"):
        raise UsageError(
            "--no-checks cannot go with new checks.", fix="New checks replace the old by themselves."
        )
    return checks or ([] if vars(args).get("no_checks") else None)
