"""One line for each item of the pack. It never spans lines, and never starts as an invariant or a heading does."""

from collections.abc import Sequence
from functools import cache
from typing import cast

from scp.model import sections as s
from scp.model.gist import Gist, gist_of, record_of_brief
from scp.model.stored import StoredAction, StoredDecision, StoredQuote
from scp.render.style import NEWEST, Style
from scp.text.display import clip, count, one_line, stored_line, visible

BRIEF_TEXT = 200
GIST_MARK = " — "
DETAIL_LABELS = {
    "done_when": "Done when",
    "check": "Check",
    "reason": "Reason",
    "depends_on": "After",
    "phase": "Phase",
    "notes": "Notes",
    "owner": "Owner",
    "target_date": "Target",
    "kind": "Kind",
    "paths": "Paths",
    "topics": "Topics",
}
"""The fields that follow an item's text in brackets, in any section whose model has them."""


def item_line(
    section: str, item: str | s.Fields, *, brief: bool = False, clips: bool = True, style: Style = NEWEST
) -> str:
    """An item as the pack shows it: `A3: Add renewals (Done when: a loan can be renewed)`.

    `brief` is the prompt's form, which sums up the evidence and, with `clips`, cuts long text short.
    """
    show = clip_line if brief and clips and section not in s.BINDING else style.line
    if isinstance(item, str):
        return style.quote(show(item))
    line = show(s.text_of(item))
    if "id" in item:
        line = f"{item['id']}: {line}"
    else:
        line = style.quote(line)
    if item.get("rationale"):
        line += f" — because {show(item['rationale'])}"
    if section == s.DECISIONS:
        details = _status_details(cast(StoredDecision, item))
    elif section == s.DONE:
        details = _evidence_details(cast(StoredAction, item), brief)
    else:
        details = _field_details(section, item)
    for label, value in details.items():
        if value:
            # A glob that is cut short would name other files.
            shown = style.line(value) if label == DETAIL_LABELS["paths"] else show(value)
            line += f" ({label}: {shown})"
    return line


def prompt_lines(section: str, item: str | s.Fields) -> set[str]:
    """The ways in which a prompt may show an item: whole, or clipped."""
    clipped = item_line(section, item, brief=True)
    if "…" not in clipped:
        return {clipped}
    return {clipped, item_line(section, item, brief=True, clips=False)}


def gist_line(decision: StoredDecision, gist: Gist | None, *, clips: bool) -> str:
    """An imported decision in its record's own words: `D4: Queues — We use RQ. Why: It needs only Redis.`"""
    choice, reason = gist or gist_of(record_of_brief(decision))
    if clips:
        # The two share their room.
        choice = _cut_short(choice, max(BRIEF_TEXT - len(reason), BRIEF_TEXT // 2))
        reason = _cut_short(reason, max(BRIEF_TEXT - len(choice), BRIEF_TEXT // 2))
    if choice and reason and not choice.endswith((".", "!", "?", "…", "。")):
        choice += "."
    said = " ".join(filter(None, [choice, reason and f"Why: {reason}"]))
    summary = clip_line(decision["summary"]) if clips else one_line(decision["summary"])
    return f"{decision['id']}: {summary}{GIST_MARK if said else ''}{one_line(said)}"


def paths_note(left_out: int, globs: Sequence[str], more_globs: int = 0) -> str:
    """Stands for the scoped invariants that a pack leaves out."""
    listed = one_line(", ".join(globs)) or "other files"
    if more_globs:
        listed += f" and {count(more_globs, 'more glob')}"
    return f"({left_out} more left out, for {listed}: scp context --file PATH)"


def _cut_short(text: str, limit: int) -> str:
    """At the end of a sentence if that keeps half of the room, and otherwise after a word."""
    if len(text) <= limit:
        return text
    sentences, stop, _ = text[: limit + 1].rpartition(". ")
    if len(sentences) >= limit // 2:
        return sentences + stop.rstrip()
    words = text[:limit].rpartition(" ")[0] or text[:limit]
    return f"{words.rstrip(',;:')}…"


def paths_detail(item: s.Fields) -> str:
    """The item's paths as they follow its text, if it has any."""
    paths = s.paths_of(item)
    return f" ({DETAIL_LABELS['paths']}: {one_line(', '.join(paths))})" if paths else ""


def quote_detail(item: s.Fields) -> str:
    """The item's quote as it follows its text, if it has one. A true quote proves nothing about that text."""
    if "quoted" not in item:
        return ""
    return f" (Quoted {quote_text(item['quoted'], s.text_of(item))})"


def quote_text(quote: StoredQuote, beside: str = "") -> str:
    """`from file:AGENTS.md: "Use tabs"`. Words that are the same as those `beside` them are not repeated."""
    source = one_line(quote["from"]) + (", unverified" if quote.get("unverified") else "")
    words = one_line(quote["text"])
    if words == one_line(beside):
        return f"from {source}"
    return f'from {source}: "{words}"'


def clip_line(text: str) -> str:
    start = stored_line(text)[: 2 * BRIEF_TEXT]
    # The cut may part a joiner from the text that needed it.
    return visible(clip(visible(start), BRIEF_TEXT))


def _status_details(decision: StoredDecision) -> dict[str, str]:
    if decision["status"] == "accepted":
        return {}
    if "superseded_by" in decision:
        return {"Status": f"{decision['status']} by {decision['superseded_by']}"}
    return {"Status": decision["status"]}


def _evidence_details(action: StoredAction, brief: bool) -> dict[str, str]:
    verified = action.get("verified", [])
    unverified = [piece for piece in action.get("evidence", []) if piece not in verified]
    if not verified and not unverified:
        return {} if brief else {"Unverified": "no evidence"}
    if brief:
        return {"Evidence": "verified" if verified else "unverified"}
    return {"Verified": ", ".join(verified), "Unverified": ", ".join(unverified)}


def _field_details(section: str, item: s.Fields) -> dict[str, str]:
    details = {}
    for field in _detail_fields(section):
        value = item.get(field, "")
        if (field, value) == ("kind", "gotcha"):
            continue
        details[DETAIL_LABELS[field]] = ", ".join(value) if isinstance(value, list) else value
    return details


@cache
def _detail_fields(section: str) -> list[str]:
    # An extension has no shape, and is shown as an action would be.
    shape = s.ITEM_SHAPES.get(section, StoredAction)
    return [field for field in DETAIL_LABELS if field in shape.__annotations__]
