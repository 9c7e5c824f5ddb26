"""The state stays whole, small and in its owner's shape."""

from collections.abc import Iterator
from itertools import islice

from scp.codes import Code
from scp.gate.review import Review
from scp.model import sections as s
from scp.model.finding import Finding
from scp.text.display import clip, count


def unseen_items_stay(review: Review) -> Iterator[Finding]:
    """A model that rewrites a list cannot have meant to drop or change what its prompt left out."""
    lost: dict[str, list[str]] = {}
    for section, key in review.facts.unseen:
        lost.setdefault(section, []).append(clip(key, 40))
    for section, keys in lost.items():
        items = count(len(keys), "item")
        yield Finding(
            code=Code.UNSEEN_ITEM_REMOVED,
            path=section,
            message=f"This removes or overwrites {items} that the prompt left out: {', '.join(keys[:8])}.",
            fix=f"Do not replace the list or use an index. Append at {section}/-, and name an item by its ID.",
        )


def pinned_text_fits_the_budget(review: Review) -> Iterator[Finding]:
    budget = review.config.policy.budget
    if not any(review.under(s.OBJECTIVE, *s.PINNED)):
        return
    from scp.render.budget import pinned_tokens
    from scp.render.oversize import advise_on_size

    size = pinned_tokens(review.after)
    if size > budget and size > pinned_tokens(review.before):
        message = (
            f"Objective, scope, constraints and invariants grow to about {size} tokens, past the pack's "
            f"budget of {budget}. Of these, a pack cuts only preferences."
        )
        yield Finding(code=Code.OVER_BUDGET, message=message, fix=advise_on_size(review.after))


def extensions_meet_their_schema(review: Review) -> Iterator[Finding]:
    schema = review.config.extensions_schema
    if schema is None or not any(review.under(s.EXTENSIONS)):
        return
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # An empty registry keeps a $ref from reaching the network.
    checker = jsonschema.FormatChecker()
    validator = jsonschema.validators.validator_for(schema)(
        schema, registry=Registry(), format_checker=checker
    )
    fix = f"Meet the schema in {review.config.policy.extensions_schema}."
    try:
        for error in islice(validator.iter_errors(review.after["extensions"]), 20):
            path = "/".join([s.EXTENSIONS, *map(str, error.absolute_path)])
            yield Finding(
                code=Code.SCHEMA, path=path, message=f"{path}: {clip(error.message, 300)}.", fix=fix
            )
    except (Unresolvable, RecursionError):
        message = "The schema for extensions has a $ref that loops or points outside its own file."
        yield Finding(
            code=Code.SCHEMA, path=s.EXTENSIONS, message=message, fix="Put its definitions under $defs."
        )
