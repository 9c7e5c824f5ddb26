"""Start a project: write project_state.json, .scp/ and the documents under docs/ (.scp/docs/ if docs/ is a
site). It never overwrites a project, and it adopts a project_state.json that has no journal. At a terminal it
asks a few questions, and offers to import the decision records and memory files that it finds."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from scp.cli.inputs import ask, ask_many, can_ask, confirm, read_input, read_text, workspace_of
from scp.cli.output import REJECTED, Output, print_output
from scp.cli.proposals import finish
from scp.config.load import Config
from scp.engine import api
from scp.engine.api import Route, Seed, Workspace, read_seed
from scp.errors import InputError, ScpError, UsageError
from scp.file_names import JOURNAL_FILE, SETTINGS_FILE, STATE_FILE
from scp.limits import ADOPTION_BYTES
from scp.model.canonical import JsonObject
from scp.model.finding import from_error
from scp.model.result import Result
from scp.render.findings import findings_text
from scp.text.display import clip, one_line
from scp.text.encoding import decode

_NEXT_STEPS = (
    'Next: scp install claude (or your own agent host). For a chat window: scp session start --task "..."'
)
_MOST_OFFERS = 6
"""Past this many, the whole repository is offered as one."""


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--from", dest="source", metavar="FILE", help="a state, a Project Memory Pack or a Resume Pack")
    add("--objective", metavar="TEXT", help="what the project is for")
    add("--invariant", action="append", metavar="TEXT", help="a rule that must hold; repeatable")
    add("--policy", metavar="NAME", help="default, strict, autonomous, or a policy file")
    add(
        "--auto",
        nargs="?",
        const="",
        metavar="FILE",
        help="draft the state from this document; with no model, print the prompt",
    )
    add("--model", metavar="M", help="for --auto: PROVIDER/MODEL, or a tier (default: the profile's choice)")
    add("--api-base", metavar="URL", help="for --auto: a server of your own")


def run(args: Namespace) -> Output:
    if args.auto is None and (args.model or args.api_base):
        raise UsageError("--model and --api-base go with --auto.", fix="Add --auto FILE.")
    if args.invariant and (args.source or args.auto is not None):
        raise UsageError("--invariant does not go with --from or --auto.", fix="Put it in the file.")
    if args.auto is None:
        return _report(args, _create(args, _seed(args)), _NEXT_STEPS)

    from scp.planning.idea import draft_project, has_a_model, refuse_if_taken

    place = api.place_for_project(args.store or args.directory, args.project, folder=args.directory)
    refuse_if_taken(place)
    calls_a_model = bool(args.model or args.api_base) or has_a_model(place)
    document = _read_idea(args, calls_a_model)
    if not calls_a_model:
        return _start_with_prompt(args, document)
    result = draft_project(place, document, partial(_create, args), model=args.model, api_base=args.api_base)
    return _report(args, result, "A model drafted it: read it with `scp show`.\nNext: scp plan")


def _report(args: Namespace, result: Result, next_step: str) -> Output:
    data: JsonObject = {
        "status": result.status,
        "version": result.version,
        "usage": result.usage,
        "importable": [],
    }
    if result.status == "rejected":
        text = f"Rejected: no project was started.\n\n{findings_text(result.findings)}"
        return Output(data, text, result.findings, REJECTED, in_text=result.findings, coloured=True)
    workspace = workspace_of(args)
    left = _offer_imports(args, workspace)
    view = api.view(workspace)
    lines = [f"Started the project at v{view.head.version}."]
    if workspace.is_in_files:
        *names, last = _list_tracked(view.config)
        lines[0] += f" Commit {', '.join(names)} and {last} with your code."
    if len(left) > _MOST_OFFERS:
        lines += [f"{len(left)} files and folders can be imported:", "  scp import ."]
    elif left:
        lines += ["These can be imported:", *(f"  scp import {one_line(shlex.quote(name))}" for name in left)]
    data |= {"version": view.head.version, "importable": left}
    return Output(data, "\n".join([*lines, next_step]), result.findings)


def _list_tracked(config: Config) -> list[str]:
    """What the project keeps at the top of its folder."""
    paths = config.settings.paths
    pages = [
        "".join(path.partition("/")[:2]) for path in (paths.pack, paths.changelog, f"{paths.decisions}/")
    ]
    settings = [SETTINGS_FILE] if config.files.get(SETTINGS_FILE) else []
    return list(dict.fromkeys([STATE_FILE, *settings, ".scp/", *pages]))


def _create(args: Namespace, seed: Seed | None) -> Result:
    location, folder = args.store or args.directory, args.directory
    return api.create_project(
        location, seed, name=args.project, policy=args.policy, objective=args.objective, folder=folder
    )[1]


def _seed(args: Namespace) -> Seed | None:
    if args.source:
        from scp.handoffs.resume_pack.reader import seed_from_resume_pack

        data = read_input(args.source, ADOPTION_BYTES)
        text = decode(data, args.source)
        is_json = text.lstrip().startswith("{")
        return (None if is_json else seed_from_resume_pack(text, args.source)) or read_seed(data, args.source)
    if args.invariant:
        return Seed({"invariants": args.invariant})
    is_taken = any(Path(args.directory, name).exists() for name in (STATE_FILE, JOURNAL_FILE))
    if args.objective is not None or is_taken or not can_ask(args):
        return None
    objective = ask("What is the project for, in one sentence?")
    invariants = ask_many("Which rules must never change without a decision?")
    work = ask("What is the next piece of work? (empty to skip)")
    actions = [{"text": work, "done_when": ask("It is done when:") or None}] if work else []
    return Seed({"objective": objective, "invariants": invariants, "next_actions": actions})


def _read_idea(args: Namespace, calls_a_model: bool) -> str:
    """The README stands in for a document that is not named, unless that would send it to a provider."""
    from scp.planning.prompts import DOCUMENT_BYTES

    names = [name for name in (args.auto, args.source) if name]
    if not (names or calls_a_model):
        names = sorted(map(str, Path(args.directory).glob("README*")), key=len)[:1]
    if len(names) != 1:
        fix = "Describe the project in a file, and run `scp init --auto FILE`."
        raise UsageError("--auto needs one idea document.", fix=fix)
    document = read_text(names[0], DOCUMENT_BYTES)
    if not document.strip():
        raise InputError("The idea document is empty.", fix="Write what the project is for.")
    return document


def _start_with_prompt(args: Namespace, document: str) -> Output:
    """With no model to call, start an empty project and end with the prompt that fills it in."""
    from scp.planning.idea import start_filling_in

    result = _create(args, None)
    next_step = "Next: give the prompt below to any model, and its reply to `scp session close`."
    output = _report(args, result, next_step)
    if result.status == "rejected":
        return output
    started = start_filling_in(workspace_of(args), document)
    prompt = started.prompt.text
    data = {**output.data, "session": started.session, "prompt": prompt}
    return output._replace(data=data, text=f"{output.text}\n\n{prompt}")


def _offer_imports(args: Namespace, workspace: Workspace) -> list[str]:
    """The importable files that are still not imported."""
    from scp.importers.discovery import importable

    root = workspace.root
    if root is None:
        return []
    source = args.source and Path(args.source).resolve()
    found = [name for name in importable(root) if (root / name).resolve() != source]
    asks = can_ask(args) and args.auto is None
    if asks and len(found) > _MOST_OFFERS and not source:
        print(f"Found {clip(one_line(', '.join(found)), 400)}.", file=sys.stderr)
        return [] if _offer_import(args, workspace, root, ".") else found
    return [name for name in found if not (asks and _offer_import(args, workspace, root, name))]


def _offer_import(args: Namespace, workspace: Workspace, root: Path, name: str) -> bool:
    from scp.importers.imports import import_path

    if not confirm("Import them all?" if name == "." else f"Import {one_line(name)}?"):
        return False
    try:
        result = import_path(workspace, root / name, Route("import", args.agent)).result
    except ScpError as error:
        # The project is started by now, and one unreadable file does not undo that.
        print(findings_text([from_error(error)]), file=sys.stderr)
        return False
    print_output(finish(args, workspace, result), as_json=False)
    return result.status != "rejected"
