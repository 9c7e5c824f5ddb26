"""A chat that never heard that the items of its earlier closes were renumbered.

Its next closeout still calls them by the IDs that it chose, in links and in prose too. So that closeout is read
on a state that has those IDs, and the rebase translates them, as it does those of another branch.
"""

from collections.abc import Collection, Mapping

from scp.engine.seen import Base
from scp.gate.diff import diff
from scp.gate.renumber import renumber
from scp.model.draft import Draft
from scp.model.ids import ids_in
from scp.model.replay import apply


def find_unheard_ids(base: Base, listed: Collection[str]) -> dict[str, str]:
    """Each given ID by the chosen one, if the IDs that a closeout lists show that its author goes by its own."""
    if base.own_work is None:
        return {}
    present = ids_in(base.state)
    given_ids = {chosen: given for chosen, given in base.own_work.renamed.items() if given in present}
    if not (given_ids.keys() - present) & set(listed):
        return {}
    # An author that has since taken up some of the given IDs has no one numbering.
    if given_ids.keys() & (present - set(given_ids.values())):
        return {}
    return given_ids


def with_chosen_ids(base: Base, given_ids: Mapping[str, str]) -> Base:
    """The base as its author numbers it."""
    work = base.own_work
    if work is None or not given_ids:
        return base
    as_given = diff(work.started_with, base.state)
    as_chosen = renumber(Draft(changes=as_given), {given: chosen for chosen, given in given_ids.items()})
    keys = {old.key: new.key for old, new in zip(as_given, as_chosen.changes, strict=True)}
    shown = {section: [keys.get(key, key) for key in held] for section, held in (base.shown or {}).items()}
    borrowed = {name: origin for name, origin in base.borrowed.items() if name not in given_ids.values()}
    borrowed |= {chosen: work.origins[given] for chosen, given in given_ids.items()}
    return base._replace(state=apply(work.started_with, as_chosen.changes), shown=shown, borrowed=borrowed)
