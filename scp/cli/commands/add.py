"""Add an item to the state, or move an action to `doing` or `blocked`. It goes through the gate."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from scp.cli.inputs import item_id, workspace_of
from scp.cli.output import Output
from scp.cli.proposals import (
    add_path_option,
    add_write_options,
    append,
    brief_decision,
    find_action,
    given,
    send,
)
from scp.engine import api
from scp.engine.api import Workspace
from scp.model import sections as s
from scp.model.canonical import JsonObject
from scp.model.ids import ID
from scp.model.stored import LessonKind

_KINDS = {
    "action": (s.NEXT, "a next action"),
    "doing": (s.DOING, "work in progress: an action's ID, or new text"),
    "blocked": (s.BLOCKED, "blocked work: an action's ID, or new text"),
    "risk": (s.RISKS, "a known issue or risk"),
    "question": (s.QUESTIONS, "an open question"),
    "lesson": (s.LESSONS, "a gotcha, a dead end, or a correction that the agent must keep to"),
    "preference": (s.PREFS, "a preference"),
    "interface": (s.INTERFACES, "an endpoint, a schema or another interface"),
    "artifact": (s.ARTIFACTS, "the path of a spec or schema to load on demand"),
    "constraint": (s.HARD, "a hard constraint"),
    "in-scope": (s.SCOPE_IN, "something in scope"),
    "out-of-scope": (s.SCOPE_OUT, "something out of scope"),
    "objective": (s.OBJECTIVE, "a new objective"),
}
# Any other list of the state gets a shortcut too, under its noun.
_COVERED = {path for path, _ in _KINDS.values()} | {s.DONE, *s.PROTECTED}
_KINDS |= {
    row.noun: (row.path, f"a {row.noun}") for row in s.SECTIONS if row.noun and row.path not in _COVERED
}


def configure(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True, metavar="KIND")
    own = {kind: kinds.add_parser(kind, help=summary) for kind, (_, summary) in _KINDS.items()}
    for kind, subparser in own.items():
        subparser.add_argument("text", metavar="TEXT", help=_KINDS[kind][1])
        add_write_options(subparser)
        if _KINDS[kind][0] in s.CONSTRAINING:
            subparser.add_argument(
                "--reason", required=True, metavar="TEXT", help="why; it is recorded as a decision"
            )
    action = own["action"].add_argument
    action("--done-when", metavar="TEXT", help="its acceptance criterion")
    action(
        "--after",
        action="append",
        type=item_id,
        metavar="ID",
        help="an action that it depends on; repeatable",
    )
    action("--phase", metavar="NAME", help="the phase that it belongs to")
    action("--file", action="append", metavar="PATH", help="a file that it touches; repeatable")
    action("--estimate", metavar="TEXT", help="how long it should take, such as 2h")
    action("--check", metavar="NAME", help="a command in scp.toml that must pass before it is done")
    own["blocked"].add_argument("--reason", metavar="TEXT", help="what blocks it")
    own["question"].add_argument("--owner", metavar="NAME", help="who answers it")
    own["question"].add_argument("--target-date", metavar="DATE", help="by when")
    own["interface"].add_argument(
        "--list", default="api_endpoints", metavar="NAME", help="default: api_endpoints"
    )
    own["lesson"].add_argument(
        "--kind",
        dest="lesson_kind",
        type=lambda kind: kind.replace("-", "_"),
        choices=get_args(LessonKind),
        default="gotcha",
        help="only a person can change or remove a correction (default: gotcha)",
    )
    add_path_option(own["lesson"])
    for kind in ("artifact", "lesson"):
        own[kind].add_argument(
            "--topic", action="append", metavar="TEXT", help="what it is about; repeatable"
        )


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    section = _KINDS[args.kind][0]
    if section in s.CONSTRAINING:
        return send(args, workspace, "add", _protected_change(args, section))
    value = _item(args, workspace, section)
    if section == s.INTERFACES:
        section = s.interface(args.list)
    return send(args, workspace, "add", {"pmp_updates": [append(section, value)]})


def _protected_change(args: Namespace, section: str) -> JsonObject:
    if section == s.OBJECTIVE:
        update = {"op": "replace", "path": section, "value": args.text}
        summary = f"Set the objective: {args.text}"
    else:
        update = append(section, args.text)
        summary = f"Add {args.kind}: {args.text}"
    decision = brief_decision(summary, args.reason, affects=[section])
    return {"pmp_updates": [update], "new_decisions": [decision]}


def _item(args: Namespace, workspace: Workspace, section: str) -> JsonObject | str:
    option = vars(args).get
    fields = given(
        done_when=option("done_when"),
        depends_on=option("after"),
        phase=option("phase"),
        files=option("file"),
        estimate=option("estimate"),
        check=option("check"),
        reason=option("reason"),
        owner=option("owner"),
        target_date=option("target_date"),
        kind=option("lesson_kind"),
        paths=option("paths"),
        topics=option("topic"),
    )
    text: str = args.text
    if section in (s.DOING, s.BLOCKED) and ID.fullmatch(text.upper()):
        action = find_action(api.view(workspace).state, text.upper())
        return {"id": action["id"], **fields}
    # As a plain string, "R2" would be read as an ID.
    is_like_an_id = section in s.ID_PREFIX and ID.fullmatch(text)
    if not (fields or is_like_an_id):
        return text
    return {s.text_key_in(section): text, **fields}
