"""Run a whole session with a model: send the prompt, gate the reply, and ask for a corrected proposal at most
twice. It needs the llm extra. Options that are left out come from [models] in scp.toml."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from scp.cli.inputs import workspace_of
from scp.cli.output import CANNOT_WORK, PROVIDER_FAILED, Output, show
from scp.cli.proposals import add_write_options, finish, route_of
from scp.cli.receipt import receipt
from scp.errors import ProviderError, ScpError
from scp.llm.routing import BASELINES
from scp.llm.run import run_session
from scp.llm.usage import usage_line
from scp.llm.work_stream import WorkStream
from scp.model.result import Result

_INTERRUPTED = 130
_PASSED_ON = (
    *("model", "api_base", "agent", "budget", "profile", "needs_thinking", "second_opinion"),
    *("deadline", "max_tokens", "token_cap", "cost_cap", "dry_run"),
)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("task", nargs="?", metavar="TASK", help="what the session is for (default: the work in progress)")
    add("--model", metavar="M", help="PROVIDER/MODEL, or a tier (default: the profile's choice)")
    add("--api-base", metavar="URL", help="a server of your own")
    add("--profile", choices=BASELINES, type=str.lower, help="the routing profile")
    add("--needs-thinking", action="store_true", help="a routing hint: never use the fast tier")
    add("--budget", type=int, metavar="N", help="the most tokens for the pack (default: the policy's)")
    add("--max-tokens", type=int, metavar="N", help="the most tokens in one reply")
    add("--token-cap", type=int, metavar="N", help="the most tokens, in and out, for the whole run")
    add("--cost-cap", type=float, metavar="USD", help="the most dollars for the whole run")
    add("--deadline", type=float, metavar="SECONDS", help="the most time for the whole run (default: 600)")
    add("--second-opinion", action="store_true", help="then ask whether the work contradicts an invariant")
    add("--stream", action=BooleanOptionalAction, help="show the work as it comes (default: at a terminal)")
    add_write_options(parser)


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    stream = WorkStream((lambda _: None) if args.json else lambda text: print(text, end="", flush=True))
    streams = sys.stdout.isatty() and not args.json if args.stream is None else args.stream

    def on_progress(line: str) -> None:
        if stream.shown:
            stream.end()
        show(line, sys.stderr)

    try:
        result = run_session(
            workspace,
            args.task,
            approval=route_of(args, workspace, "run").approval,
            on_text=stream.feed if streams else None,
            on_progress=on_progress,
            **{name: getattr(args, name) for name in _PASSED_ON},
        )
    except (ScpError, KeyboardInterrupt) as error:
        if (kept := getattr(error, "result", None)) is None:
            raise
        _show_work(args, kept, stream)
        return _stopped(kept, error)
    _show_work(args, result, stream)
    output = finish(args, workspace, result)
    return output._replace(text=f"{output.text}\n\nUsed {usage_line(result.usage or {})}.")


def _show_work(args: Namespace, result: Result, stream: WorkStream) -> None:
    """Before the receipt, and before a person is asked to approve."""
    stream.end()
    if args.json or not (stream.shown or result.work_output):
        return
    if not stream.shown:
        show(result.work_output, sys.stdout)
    print(flush=True)


def _stopped(kept: Result, error: BaseException) -> Output:
    code = CANNOT_WORK if isinstance(error, ScpError) else _INTERRUPTED
    code = PROVIDER_FAILED if isinstance(error, ProviderError) else code
    if kept.status != "rejected":
        return receipt(kept)._replace(exit_code=code)
    lines = [f"Stopped: nothing was changed (still v{kept.version})."]
    lines += [f"What arrived is kept in {kept.reply_file}"] if kept.reply_file else []
    lines += [f"Used {usage_line(kept.usage)}."] if kept.usage and kept.attempts else []
    return Output({"ok": False, **kept.stored()}, "\n".join(lines), kept.findings, code)
