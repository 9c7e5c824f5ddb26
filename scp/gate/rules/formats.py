"""Only a person moves a project to a newer format, since older releases cannot open it afterwards.

Until then, the project stores nothing that those releases reject.
"""

from collections.abc import Iterator

from scp.codes import Code
from scp.gate.review import Review
from scp.model import sections as s
from scp.model.draft import Draft
from scp.model.finding import Finding

_FORMAT_2_LISTS = (s.LESSONS,)
_FORMAT_2_KEYS = ("paths", "proposed_paths", "quoted", "notes")
"""The keys of an item, a record or a request."""


def newer_keys_need_an_upgrade(review: Review) -> Iterator[Finding]:
    if review.after.get("format") != 1:
        return
    if review.draft.only_confirmed:
        message = '"confirmations" came with format 2, and this project is in format 1.'
        fix = "Leave that out, or have a person run `scp upgrade` first."
        yield Finding(code=Code.UPGRADE_NEEDED, path="/confirmations", message=message, fix=fix)
    for record in review.draft.records:
        if record.amended:
            yield Finding(
                code=Code.UPGRADE_NEEDED,
                path=f"{s.DECISIONS}/{record.id}",
                message='"amendments" came with format 2, and this project is in format 1.',
                fix="Supersede the decision, or have a person run `scp upgrade` first.",
            )
    for path, fields in _list_what_is_stored(review.draft):
        names = [key for key in _FORMAT_2_KEYS if key in fields]
        if path.startswith(_FORMAT_2_LISTS):
            names = s.segments(path)[:1]
        for name in names:
            yield Finding(
                code=Code.UPGRADE_NEEDED,
                path=path,
                message=f'"{name.removeprefix("proposed_")}" came with format 2, and this project is in format 1.',
                fix="Leave that out, or have a person run `scp upgrade` first.",
            )


def _list_what_is_stored(draft: Draft) -> Iterator[tuple[str, s.Fields]]:
    for change in draft.changes:
        if change.section in s.ITEM_SHAPES and change.after:
            yield change.path, change.after
    for record in draft.records:
        yield f"{s.DECISIONS}/{record.id}", record.stored()
    for request in draft.requests:
        yield f"{s.INVARIANTS}/{request.invariant_id}", request.stored()


def upgrades_need_a_person(review: Review) -> Iterator[Finding]:
    """It holds under every policy, and for every named agent, whatever its rights."""
    old = review.before.get("format")
    new = review.after.get("format")
    if new == old:
        return
    if review.facts.agent:
        yield Finding(
            code=Code.AGENT_NOT_ALLOWED,
            path=s.FORMAT,
            message=f"The agent {review.facts.agent} cannot upgrade the project. Only a person can.",
            fix="Ask a person to run `scp upgrade`.",
        )
        return
    yield Finding(
        code=Code.FORMAT_UPGRADED,
        severity="info",
        path=s.FORMAT,
        message=f"The project moves from format {old} to format {new}, which older releases cannot open.",
    )
    yield Finding(
        code=Code.APPROVAL_REQUIRED,
        severity="warning",
        path=s.FORMAT,
        message="A person must confirm the upgrade.",
        fix="They run `scp upgrade` at a terminal, or with --yes.",
    )
