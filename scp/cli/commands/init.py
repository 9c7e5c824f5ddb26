"""Start a project: write project_state.json, .scp/ and the documents under docs/. It never overwrites a
project, and it adopts a project_state.json that has no journal. At a terminal it asks a few questions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scp.cli.inputs import ask, ask_many, can_ask, read_input
from scp.cli.output import REJECTED, Output
from scp.errors import UsageError
from scp.model.limits import ADOPTION_BYTES
from scp.render.findings import findings_text
from scp.sessions.create import Seed, init_project, read_seed
from scp.store.journal import JOURNAL_FILE
from scp.store.state_file import STATE_FILE


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--from", dest="source", metavar="FILE", help="a state or a Project Memory Pack")
    parser.add_argument("--objective", metavar="TEXT", help="what the project is for")
    parser.add_argument(
        "--invariant", action="append", metavar="TEXT", help="a rule that must hold; repeatable"
    )
    parser.add_argument("--policy", metavar="NAME", help="default, strict, autonomous, or a policy file")


def run(args: Namespace) -> Output:
    location = args.store or args.directory
    _, result = init_project(
        location,
        _seed(args),
        name=args.project,
        policy=args.policy,
        objective=args.objective,
        folder=args.directory,
    )
    data = {"status": result.status, "version": result.version}
    if result.status == "rejected":
        text = f"Rejected: no project was started.\n\n{findings_text(result.findings)}"
        return Output(data, text, result.findings, REJECTED, in_text=result.findings, coloured=True)
    kept = "" if args.store else f" Commit {STATE_FILE}, .scp/ and docs/ with your code."
    return Output(
        data,
        f'Started the project at v{result.version}.{kept}\nNext: scp session start --task "..."',
        result.findings,
    )


def _seed(args: Namespace) -> Seed | None:
    if args.source:
        if args.invariant:
            raise UsageError("--invariant does not go with --from.", fix="Put the invariant in the file.")
        return read_seed(read_input(args.source, ADOPTION_BYTES), args.source)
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
