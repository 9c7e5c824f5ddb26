"""Write the pack, the decisions and the changelog again from the journal. Your own files are never replaced."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scp.cli.inputs import workspace_of
from scp.cli.output import Output
from scp.model.result import Result
from scp.model.text import count
from scp.store.documents import render_all


def configure(parser: ArgumentParser) -> None:
    """It has no options of its own."""


def run(args: Namespace) -> Output:
    store = workspace_of(args).store
    with store.locked():
        head = store.load()
        files, warnings = render_all(store, head, store.root or Path(args.directory).resolve())
    data = {**Result(status="unchanged", version=head.version).stored(), "files": files}
    lines = [
        f"Rendered v{head.version}: {count(len(files), 'file')} changed.",
        *(f"  {name}" for name in files[:20]),
    ]
    return Output(data, "\n".join(lines), [*head.notices, *warnings])
