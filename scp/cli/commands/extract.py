"""Extract rules, decisions and lessons from a file, from commits or from a conversation. Every item quotes its
source, and the quote is checked. This prints a prompt whose reply goes to `scp session close`. With --model it
does both."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scp.capture import material
from scp.capture.extract import Extract, prepare_extract, require_root
from scp.cli.inputs import workspace_of
from scp.cli.output import Output, show
from scp.cli.proposals import add_write_options, finish, refuse_options_without_model, route_of
from scp.codes import Code
from scp.errors import ScpError
from scp.model.finding import Finding


def configure(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("path", nargs="?", metavar="PATH", help="a text file, or a transcript (.jsonl)")
    source("--commits", metavar="RANGE", help="the messages of these commits, such as main..HEAD")
    source("--conversation", metavar="ID", help="one that the hooks have seen, or `last`")
    add = parser.add_argument
    add("--part", type=int, default=1, metavar="N", help="the part of a long source to print, or to start at")
    add("--model", metavar="M", help="PROVIDER/MODEL, or a tier, that answers each part (the llm extra)")
    add("--api-base", metavar="URL", help="a server of your own")
    add_write_options(parser)


def run(args: Namespace) -> Output:
    refuse_options_without_model(args)
    workspace = workspace_of(args)
    extract = prepare_extract(workspace, _find_material(args, require_root(workspace)))
    notices = extract.material.list_notices()
    output = _answer_parts(args, extract) if args.model else _print_part(args, extract)
    data = {**output.data, "source": extract.material.name, "parts": extract.parts}
    return output._replace(data=data, findings=[*output.findings, *notices])


def _find_material(args: Namespace, root: Path) -> material.Material:
    if args.commits is not None:
        return material.from_commits(root, args.commits)
    if args.conversation is not None and not args.conversation.endswith(".jsonl"):
        return material.from_conversation(root, args.conversation)
    return material.from_file(root, Path(args.directory, args.conversation or args.path))


def _print_part(args: Namespace, extract: Extract) -> Output:
    started = extract.start(args.part, args.agent)
    findings = list(started.findings)
    if args.part < extract.parts:
        message = f"This is part {args.part} of {extract.parts}."
        fix = f"Close its reply, then run this again with --part {args.part + 1}."
        findings.append(Finding(code=Code.MORE_PARTS, severity="warning", message=message, fix=fix))
    return Output({**started.stored(), "part": args.part}, started.prompt.text, findings)


def _answer_parts(args: Namespace, extract: Extract) -> Output:
    """A part that is rejected does not hold up the others."""
    from scp.llm.revisions import answer_session
    from scp.llm.usage import usage_line

    workspace = extract.workspace
    route = route_of(args, workspace, "extract")
    outputs: list[Output] = []
    for number, started in enumerate(extract.start_each(args.part, args.agent), args.part):
        show(f"Part {number} of {extract.parts}: calling {args.model}.", sys.stderr)
        try:
            result = answer_session(workspace, started, route, args.model, args.api_base)
        except ScpError as error:
            if outputs:
                show("\n\n".join(output.text for output in outputs), sys.stderr)
                error.fix = (
                    f"{error.fix or ''} The earlier parts are done: go on with --part {number}.".strip()
                )
            raise
        output = finish(args, workspace, result)
        title = f"Part {number}. " if extract.parts > 1 else ""
        outputs.append(
            output._replace(text=f"{title}{output.text}\n\nUsed {usage_line(result.usage or {})}.")
        )
    return _join(outputs)


def _join(outputs: list[Output]) -> Output:
    """It ends as its worst part did."""
    order = ("rejected", "pending", "deferred", "applied", "unchanged")
    worst = min(reversed(outputs), key=lambda output: order.index(str(output.data["status"])))
    return worst._replace(
        data={**worst.data, "results": [output.data for output in outputs]},
        text="\n\n".join(output.text for output in outputs),
        findings=[finding for output in outputs for finding in output.findings],
        in_text=[finding for output in outputs for finding in output.in_text],
    )
