"""Check everything, replay the whole journal, and report where the state has drifted from the work."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from scp.audit.accepted_findings import accept
from scp.audit.audit import run_audit
from scp.audit.page.build import as_html
from scp.cli.inputs import read_text, workspace_of
from scp.cli.output import Output
from scp.cli.reports import FORMATS, add_report_options, report_output, workspace_to_judge
from scp.codes import Code
from scp.engine.api import Workspace
from scp.errors import UsageError
from scp.limits import MB
from scp.model.finding import Finding

_UNSOUND = (Code.HAND_EDIT, Code.STATE_MISMATCH, Code.DAMAGED, Code.NEEDS_MERGE, Code.BAD_SETTINGS)


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser, (*FORMATS, "html"))
    parser.add_argument(
        "--accept",
        action="extend",
        nargs="+",
        metavar="ID",
        help="set a known finding, or a whole code, aside in scp.toml",
    )
    parser.add_argument("--reason", metavar="TEXT", help="why it is accepted")
    parser.add_argument(
        "--milestone", action="store_true", help="also audit how the work covers the milestone"
    )
    judge = parser.add_mutually_exclusive_group().add_argument
    judge(
        "--prompt",
        action="store_true",
        help="with --milestone: print a prompt that has your agent judge the code",
    )
    judge(
        "--reply", metavar="FILE", help="with --milestone: the reply to that prompt; - reads standard input"
    )
    judge(
        "--model",
        metavar="M",
        help="also ask a model which decisions contradict an invariant; with --milestone, it is sent code to judge",
    )
    parser.add_argument("--api-base", metavar="URL", help="that model's endpoint")


def run(args: Namespace) -> Output:
    if bool(args.accept) != bool((args.reason or "").strip()):
        raise UsageError(
            "--accept and --reason go together.", fix='For example: --accept f-1a2b3c4d5e --reason "…".'
        )
    if args.api_base and not args.model:
        raise UsageError("--api-base goes with --model.")
    if (args.prompt or args.reply) and not args.milestone:
        raise UsageError("--prompt and --reply go with --milestone.")
    if args.prompt:
        return _print_prompt(args)
    workspace = workspace_to_judge(args)
    audit = run_audit(workspace.store)
    further: list[Finding] = []
    more: dict[str, object] = {}
    coverage_text = None
    # These two open the project as other commands do, which would mend a damaged one.
    if (args.milestone or args.model) and any(f.code in _UNSOUND for f in audit.subject.findings):
        message = "--milestone and --model wait until the project's files are sound."
        further.append(Finding(code=Code.CHECK_SKIPPED, severity="warning", message=message))
    else:
        if args.milestone:
            from scp.planning.coverage import audit_milestone

            coverage = audit_milestone(workspace, answer=_choose_answer(args, workspace))
            further += coverage.findings
            more["milestone"], coverage_text = coverage.data, coverage.text()
        if args.model:
            from scp.llm.opinion import second_opinion

            further += second_opinion(workspace, args.model, api_base=args.api_base)
    if args.accept:
        accept(audit, args.accept, args.reason, further)
    output = report_output(
        args, workspace.root, audit.report(further), partial(as_html, audit, coverage_text), more
    )
    if coverage_text and args.format in (None, "text") and not args.output:
        return output._replace(text=f"{coverage_text.rstrip()}\n\n{output.text}")
    return output


def _print_prompt(args: Namespace) -> Output:
    from scp.planning.coverage import coverage_prompt

    if args.output or args.format or args.accept:
        raise UsageError("--prompt only prints a prompt.", fix="Leave out -o, --format and --accept.")
    prompt = coverage_prompt(workspace_of(args))
    return Output({"prompt": prompt}, prompt)


def _choose_answer(args: Namespace, workspace: Workspace) -> Callable[[str], str] | None:
    """What answers the prompt on coverage: a reply that was saved, a model, or nothing."""
    if args.reply:
        reply = read_text(args.reply, 8 * MB)
        return lambda _: reply
    if not args.model:
        return None
    from scp.planning.planner import ask_for_verdicts

    return partial(ask_for_verdicts, workspace, args.model, args.api_base)
