"""Noticing that the file of an accepted, imported decision no longer says what was recorded."""

from collections import defaultdict
from collections.abc import Iterator

from scp.codes import Code
from scp.errors import InputError
from scp.importers.adr.logs import read_records
from scp.importers.adr.rewording import says_the_same
from scp.model.decision import OUTSIDE, Record
from scp.model.finding import Finding
from scp.model.sections import in_force
from scp.model.warnings import warning
from scp.repo.tree import Tree
from scp.store import history
from scp.store.protocol import Head
from scp.text.encoding import decode

_SUPERSEDE = "Restore the text, or run `scp import` on the file to record the new text as a successor."
_AMEND = "Restore the text, or run `scp import --amend` on the file. Without --amend it becomes a successor."


def source_findings(tree: Tree, store: history.Past, head: Head) -> list[Finding]:
    """Compare the imported decisions with their files."""
    imported = [item for item in in_force(head.state) if not item.get("source", OUTSIDE).startswith(OUTSIDE)]
    by_file: dict[str, list[Record]] = defaultdict(list)
    for record in history.records_of(store, head, imported).values():
        # A decision from a memory file has no hash, since such files are rewritten all the time.
        if record.source and record.source_hash:
            by_file[record.source].append(record)
    findings: list[Finding] = []
    for source, data in tree.read_each(by_file):
        findings += _compare(data, source, by_file[source], head.state["format"])
    return findings


def _compare(data: bytes | None, source: str, records: list[Record], format_: int) -> Iterator[Finding]:
    if data is None:
        names = ", ".join(record.id for record in records[:8])
        message = f"{source} is gone. The journal still holds {names}."
        fix = "If it was moved, run `scp import` on its new folder."
        yield warning(Code.SOURCE_MISSING, message, fix, file=source)
        return
    try:
        text = decode(data, source)
    except InputError as error:
        yield warning(Code.SOURCE_MISSING, error.message, error.fix, file=source, line=error.line)
        return
    if len(records) == 1 and records[0].body == text:
        return
    now = read_records(text, source)
    by_hash = {adr.text_hash: adr for adr in now}
    by_title = {adr.title: adr for adr in now}
    only_one = None if now[0].shares_file else now[0]
    for record in records:
        same = by_hash.get(record.source_hash)
        adr = same or by_title.get(record.title or "") or only_one
        is_reformatted = same is None and adr is not None and says_the_same(adr, record)
        if is_reformatted:
            same = adr
        if adr and adr.status not in (None, "accepted") and (same or adr.status != "proposed"):
            message = f"{record.id} is accepted here, but its file now says {adr.status}."
            fix = "Run `scp import` on its folder to record that."
            yield warning(Code.SOURCE_CHANGED, message, fix, file=source, line=adr.line)
        elif not same:
            yield Finding(
                code=Code.SOURCE_REWRITTEN,
                path=f"/decisions/{record.id}",
                message=f"{record.id} is accepted, and its text in {source} has been rewritten.",
                fix=_SUPERSEDE if format_ == 1 else _AMEND,
                file=source,
                line=adr.line if adr else 1,
            )
        elif is_reformatted and format_ == 1:
            message = (
                f"The file of {record.id} was only reformatted, but older releases take that for a rewrite."
            )
            fix = "If anyone runs one, restore the file. Otherwise run `scp upgrade`."
            yield Finding(
                code=Code.SOURCE_REFORMATTED, severity="info", message=message, fix=fix, file=source
            )
