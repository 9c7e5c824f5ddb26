"""Keep the state as an agent has it, go back to it, or hand it to another agent. A FILE that you name is
selected; one that is merely found is used only if the index lists it as active. The overlay's
wording works too, as in `restore preview FILE`, `restore commit FILE ID` and `deployment status`."""

import re
import shlex
from argparse import ArgumentParser, Namespace
from itertools import pairwise
from pathlib import Path
from typing import Any

from scp.cli.dispatch import Parser
from scp.cli.inputs import can_ask, confirm, read_input, read_text, workspace_of
from scp.cli.output import REJECTED, Output
from scp.cli.refusals import refusals_reject
from scp.cli.savepoint_previews import preview_or_commit
from scp.errors import DamagedError, InputError, UsageError
from scp.handoffs.savepoints import upkeep
from scp.handoffs.savepoints.candidates import Candidate, read_upload, risks
from scp.handoffs.savepoints.deployment import deployment, next_command
from scp.handoffs.savepoints.file_format import MOST_BYTES
from scp.handoffs.savepoints.folders import ACTIVE, INDEX, Folders
from scp.handoffs.savepoints.pages import instructions
from scp.handoffs.savepoints.save import save
from scp.handoffs.savepoints.savepoint import agent_name
from scp.limits import REPLY_BYTES
from scp.model.finding import from_error

_PREVIEWED = {
    "restore": "preview making the state what your own savepoint holds",
    "diff": "compare your own savepoint with the state, and preview bringing back what is missing",
    "absorb": "preview taking in what another agent's savepoint adds",
}
_SECOND_WORDS = {
    **dict.fromkeys(_PREVIEWED, ("preview", "commit")),
    **dict.fromkeys(("validate", "status", "archive"), ("savepoint",)),
    "deployment": ("status",),
}
"""What follows each verb in the overlay's commands."""


class _VerbParser(Parser):
    """Reads the overlay's two-word commands as ours."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        words = list(args)
        step = None
        if (
            words
            and words[0] in _SECOND_WORDS.get(self.prog.split()[-1], ())
            and not Path(words[0]).is_file()
        ):
            step = words.pop(0)
        if step == "commit":
            for before, word in pairwise(["", *words]):
                if re.fullmatch("[0-9a-f]{12}", word) and before not in ("--commit", "--agent", "--from"):
                    words.insert(words.index(word), "--commit")
        parsed, unknown = super().parse_known_args(words, namespace)
        parsed.step = step
        return parsed, unknown


def configure(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB", parser_class=_VerbParser)
    saving = verbs.add_parser("save", help="write the agent's active savepoint, and archive the one before")
    saving.add_argument("--note", action="append", default=[], metavar="TEXT", help="repeatable")
    saving.add_argument(
        "--restricted",
        action="append",
        default=[],
        metavar="TEXT",
        help="a note that needs approval to be kept",
    )
    saving.add_argument("--keep-restricted", action="store_true", help="a person approves keeping those")
    saving.add_argument("--to", metavar="AGENT", help="also leave it as a pending handoff to this agent")
    saving.add_argument("--proposal", metavar="FILE", help="work to hand over and not commit; - for stdin")
    for name, summary in _PREVIEWED.items():
        verb = verbs.add_parser(name, help=summary, description=summary)
        verb.add_argument("file", nargs="?", metavar="FILE", help="default: the active one, or the handoff")
        if name == "absorb":
            verb.add_argument("--from", dest="sender", metavar="AGENT", help="that agent's active savepoint")
        verb.add_argument(
            "--commit", metavar="ID", help="approve and commit the preview that printed this ID"
        )
        verb.add_argument("--yes", action="store_true", help="with --commit: approve protected changes too")
        verb.add_argument(
            "--keep-restricted", action="store_true", help="let the journal keep restricted notes"
        )
    verbs.add_parser("validate", help="check a savepoint").add_argument("file", metavar="FILE")
    status = verbs.add_parser("status", help="show the deployment status: what is active, and any risks")
    for verb in (status, verbs.add_parser("deployment", help="the same as status")):
        verb.add_argument("file", nargs="?", metavar="FILE", help="a candidate")
    archive = verbs.add_parser("archive", help="move a savepoint or a handoff to its archive")
    archive.add_argument("file", nargs="?", metavar="FILE", help="default: the agent's active one")
    archive.add_argument("--quarantine", action="store_true", help="to quarantine instead")
    index = verbs.add_parser(
        "index", help="write the index and the registry again; quarantine what is damaged"
    )
    index.add_argument("--activate", metavar="FILE", help="make this its agent's one active savepoint")
    verbs.add_parser("instructions", help="print the block for the project's instructions")


@refusals_reject
def run(args: Namespace) -> Output:
    folders = Folders.of(workspace_of(args))
    if args.verb in _PREVIEWED:
        return preview_or_commit(args, folders, _upload(args, folders))
    if args.verb == "instructions":
        return Output({"instructions": instructions(folders)}, instructions(folders))
    verbs = {"save": _save, "validate": _validate, "status": _status, "archive": _archive, "index": _index}
    verbs["deployment"] = _status
    return verbs[args.verb](args, folders)


def _save(args: Namespace, folders: Folders) -> Output:
    keep = args.keep_restricted or (
        bool(args.restricted) and can_ask(args) and confirm("Keep the restricted notes in a file for git?")
    )
    proposal = args.proposal and read_text(args.proposal, REPLY_BYTES)
    saved = save(
        folders,
        args.agent,
        notes=args.note,
        restricted=args.restricted,
        keep_restricted=keep,
        to=args.to,
        proposal=proposal,
    )
    savepoint = saved.savepoint
    text = f"Saved {savepoint.id} at v{savepoint.version}: {saved.file}"
    if saved.handoff:
        text += f"\nNext: scp savepoint absorb --agent {shlex.quote(savepoint.handoff_to or '')}"
    return Output({**savepoint.summary(), "file": saved.file, "handoff": saved.handoff}, text, saved.findings)


def _validate(args: Namespace, folders: Folders) -> Output:
    data, agent = read_input(_located(folders, args.file), MOST_BYTES), args.agent and agent_name(args.agent)
    try:
        candidate = read_upload(folders, data, args.file)
    except (InputError, DamagedError) as error:
        return Output({"ok": False}, "This savepoint cannot be used.", [from_error(error)], REJECTED)
    savepoint, command = candidate.savepoint, next_command(folders, agent, candidate)
    marked = " It is privacy_restricted." if savepoint.privacy_restricted else ""
    text = f"{savepoint.id} is sound: saved by {savepoint.agent} at v{savepoint.version}.{marked}"
    return Output(
        {"ok": True, **savepoint.summary(), "next": command},
        f"{text}\nNext: {command}" if command else text,
        list(risks(folders, agent, savepoint)),
    )


def _status(args: Namespace, folders: Folders) -> Output:
    status = deployment(folders, args.agent and agent_name(args.agent), _upload(args, folders))
    return Output(status.facts, status.text(), status.risks)


def _archive(args: Namespace, folders: Folders) -> Output:
    if args.file:
        path = _shelved(folders, args.file)
    else:
        upkeep.stop_at_a_conflict(folders, agent := agent_name(args.agent))
        if not (active := folders.files_in(ACTIVE, agent)):
            return Output({"file": None}, f"{agent} has no active savepoint.")
        path = next((filed for filed in active if filed.savepoint), active[0]).path
    moved = upkeep.archive(folders, path, quarantine=args.quarantine, agent=args.agent)
    return Output({"file": moved.file}, f"It is now {moved.file}", moved.findings)


def _index(args: Namespace, folders: Folders) -> Output:
    if args.activate:
        findings = upkeep.activate(folders, _shelved(folders, args.activate), agent=args.agent).findings
    else:
        findings = upkeep.refresh(folders)
    return Output({"file": folders.name(INDEX)}, f"Wrote {folders.name(INDEX)} and the registry.", findings)


def _upload(args: Namespace, folders: Folders) -> Candidate | None:
    if not args.file:
        return None
    name = _located(folders, args.file)
    return read_upload(folders, read_input(name, MOST_BYTES), name)


def _shelved(folders: Folders, name: str) -> str:
    file = Path(_located(folders, name))
    if not file.is_file() or (path := folders.path_of(file)) is None:
        fix = f"Name a file under {folders.name('')}, in an agent's folder or among the handoffs."
        raise UsageError(f"{name} is not a file in the savepoint folders.", fix=fix)
    return path


def _located(folders: Folders, name: str) -> str:
    """Paths are printed from the project's root, and can be pasted in any of its folders."""
    from_root = folders.root / name
    return str(from_root) if name != "-" and not Path(name).exists() and from_root.exists() else name
