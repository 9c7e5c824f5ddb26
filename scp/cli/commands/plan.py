"""Plan a phase. With --model, a model writes the plan and revises it at most twice. Without, this prints a
prompt for your own agent, and `scp session close` checks the reply. Research is saved under .scp/local/."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import read_text, workspace_of
from scp.cli.output import Output
from scp.cli.proposals import add_write_options, finish, refuse_options_without_model, route_of
from scp.planning.plan import Request, start_plan
from scp.planning.prompts import DOCUMENT_BYTES


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("phase", nargs="?", metavar="PHASE", help="default: the next one that is not planned")
    add("--objective", metavar="TEXT", help="what the phase achieves; with it, the phase may be new")
    add("--gaps", action="store_true", help="plan from the gaps that the audit finds in its finished work")
    add("--prd", metavar="FILE", help="plan from a requirements document; with it, the phase may be new")
    add("--research", action="store_true", help="research again, though a note is saved")
    add("--skip-research", action="store_true", help="plan from the state alone")
    add("--skip-verify", action="store_true", help="do not hold the plan to the completion contract")
    add("--model", metavar="M", help="PROVIDER/MODEL, or a tier, that writes the plan (the llm extra)")
    add("--api-base", metavar="URL", help="a server of your own")
    add_write_options(parser)


def run(args: Namespace) -> Output:
    refuse_options_without_model(args)
    workspace = workspace_of(args)
    prd = read_text(args.prd, DOCUMENT_BYTES) if args.prd else None
    request = Request(
        args.phase, args.objective, args.gaps, prd, args.research, args.skip_research, args.skip_verify
    )
    planning = start_plan(workspace, request, args.agent)
    started = planning.started
    if not args.model:
        return Output({**planning.stored(), **started.stored()}, started.prompt.text, started.findings)
    from scp.llm.usage import usage_line
    from scp.planning.planner import run_plan

    route = route_of(args, workspace, "plan")
    result = run_plan(workspace, planning, route, model=args.model, api_base=args.api_base)
    output = finish(args, workspace, result)
    parts = [result.work_output, output.text, f"Used {usage_line(result.usage or {})}."]
    if result.status == "applied" and not result.dry_run:
        from shlex import quote

        parts.append(f"Next: scp preview phase {quote(planning.phase)}")
    return output._replace(
        data={**planning.stored(), **output.data},
        text="\n\n".join(filter(None, parts)),
        findings=[*output.findings, *started.findings],
    )
