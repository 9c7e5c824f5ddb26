"""Quotes that are checked and shown, and that the state has no place for.

An item of a plain-text list has no fields, and format 1 has no quotes. The journal keeps the proposal as sent.
"""

from collections.abc import Sequence

from pydantic import ValidationError

from scp.model import sections as s
from scp.model.draft import Draft
from scp.model.proposal import Operation
from scp.model.quotes import CheckedQuote
from scp.model.state import Quote
from scp.render.lines import quote_text


def lift_quotes(operations: Sequence[Operation]) -> tuple[list[Operation], list[CheckedQuote]]:
    """The operations with `{"text", "quoted"}` as plain text where a list holds only that, and those quotes."""
    lifted = [_lift_quote(operation) for operation in operations]
    return [operation for operation, _ in lifted], [quote for _, quote in lifted if quote]


def drop_quotes(draft: Draft, quotes: Sequence[CheckedQuote]) -> tuple[Draft, list[CheckedQuote]]:
    """The draft as format 1 stores it. A request's reason takes its quote, so that a reviewer still sees it."""
    changes = []
    for change in draft.changes:
        if change.brings_a_quote:
            after = {field: value for field, value in change.after.items() if field != "quoted"}
            change = change.model_copy(update={"after": after})
        changes.append(change)
    requests = []
    for request in draft.requests:
        if request.quoted:
            reason = f"{request.reason} (Quoted {quote_text(request.quoted.stored())})"
            request = request.model_copy(update={"quoted": None, "reason": reason})
        requests.append(request)
    records = [record.model_copy(update={"quoted": None}) for record in draft.records]
    draft = draft.model_copy(update={"changes": changes, "records": records, "requests": requests})
    return draft, [quote._replace(is_stored=quote.path.startswith(s.INVARIANTS)) for quote in quotes]


def _lift_quote(operation: Operation) -> tuple[Operation, CheckedQuote | None]:
    section = operation.path.rpartition("/")[0]
    match operation.value:
        case {"text": str(text), "quoted": quoted, **rest} if (
            s.is_list(section) and s.holds_text(section) and not rest
        ):
            try:
                quote = Quote.model_validate(quoted)
            except ValidationError:
                # The list then refuses the whole value.
                return operation, None
            lifted = CheckedQuote(section, text.strip(), quote.from_, quote.text, is_stored=False)
            return operation.model_copy(update={"value": text}), lifted
    return operation, None
