"""Find any item by its words, a decision by its whole record, and sections of registered artifacts."""

from argparse import ArgumentParser, Namespace

from scp.cli.inputs import workspace_of
from scp.cli.output import Output
from scp.engine import api
from scp.render.posing import quote_if_posing
from scp.text.display import clip, one_line


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="words, a question or a task")
    parser.add_argument("--limit", type=int, default=5, metavar="N", help="the most results (default: 5)")
    parser.add_argument("--semantic", action="store_true", help="search by meaning too (the semantic extra)")


def run(args: Namespace) -> Output:
    workspace = workspace_of(args)
    view = api.view(workspace)
    text = " ".join(args.text)
    hits = api.search(workspace, view, text, limit=args.limit, semantic=args.semantic)
    lines = []
    for hit in hits:
        status = f"superseded by {hit.superseded_by}" if hit.superseded_by else hit.status
        lines.append(
            f"{one_line(hit.name)}  {one_line(hit.title)}  ({', '.join(filter(None, [status, hit.date]))})"
        )
        if hit.excerpt:
            lines.append(f"    {quote_if_posing(clip(one_line(hit.excerpt), 160))}")
    return Output(
        {"results": [hit.stored() for hit in hits]}, "\n".join(lines) or "Nothing matches.", view.findings
    )
