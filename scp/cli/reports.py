"""What `check` and `audit` share: finding the project, and printing a report in each format."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from scp.audit.formats.github import as_annotations, step_summary
from scp.audit.formats.markdown import as_markdown
from scp.audit.formats.sarif import as_sarif
from scp.audit.formats.summary import headline
from scp.audit.formats.text import as_text
from scp.audit.location import store_to_judge
from scp.audit.report import SEVERITIES, Report
from scp.cli.inputs import workspace_of
from scp.cli.output import REJECTED, Output
from scp.cli.output_file import write_output
from scp.disk import explain_failure
from scp.engine.api import Workspace
from scp.repo.git import prefix

FORMATS = ("text", "json", "markdown", "github", "sarif")


def add_report_options(parser: ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument(
        "--format", choices=formats, type=str.lower, help="default: by the file's ending, or text"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write the report to this file")
    parser.add_argument(
        "--fail-on",
        choices=(*SEVERITIES, "never"),
        default="error",
        help="the lowest severity that exits 1 (default: error)",
    )


def workspace_to_judge(args: Namespace, base: str | None = None) -> Workspace:
    """Unlike other commands, these find a project that is damaged, or that a branch has deleted."""
    if args.store:
        return workspace_of(args)
    return Workspace(store_to_judge(Path(args.directory), args.project, base))


def report_output(
    args: Namespace,
    root: Path | None,
    report: Report,
    page: Callable[[Report], str] | None = None,
    more: Mapping[str, object] | None = None,
) -> Output:
    """`page` makes the HTML format, and `more` joins the JSON."""
    projects = {folder: replace(own, fail_on=args.fail_on) for folder, own in report._projects.items()}
    report = replace(report, fail_on=args.fail_on, _projects=projects)
    data = {**report.stored(), **(more or {})}
    writers: dict[str, Callable[[Report], str]] = {
        "text": as_text,
        "json": lambda _: json.dumps(data),
        "markdown": as_markdown,
        "github": lambda _: as_annotations(report, prefix(root)),
        "sarif": lambda _: as_sarif(report, prefix(root)),
        **({"html": page} if page else {}),
    }
    ending = Path(args.output or "").suffix.lower()[1:]
    name = args.format or {"md": "markdown", "htm": "html"}.get(ending, ending)
    text = writers.get(name, as_text)(report)
    if name == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        with explain_failure("write", summary), Path(summary).open("ab") as file:
            file.write(step_summary(report))
    if args.output and args.output != "-":
        write_output(args.output, text.rstrip("\n") + "\n", root)
        data["file"] = args.output
        text = f"{headline(report)}\nThe report is in {args.output}."
    exit_code = 0 if report.ok else REJECTED
    return Output(data, text, report.findings, exit_code, in_text=report.findings, coloured=not args.format)
