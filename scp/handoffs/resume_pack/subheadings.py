"""What a subheading under What Was Done says of the work beneath it. Other tools put unfinished work there too."""

import re
from typing import TYPE_CHECKING

from scp.model import sections as s

if TYPE_CHECKING:
    from scp.handoffs.resume_pack.pack import Entry

# The first that fits counts: "Not done" and "Partly done" come before "Done".
_WORDS = {
    s.BLOCKED: r"blocked|blockers?|stuck|on hold",
    s.DOING: r"in[ -]progress|ongoing|under ?way|wip|(?:part(?:ial)?ly|half)[ -]\w+",
    s.NEXT: r"(?:not|\w+n['’]t)(?: yet)?(?: \w+)?(?: yet)?|unfinished|incomplete|to[ -]?dos?|to be \w+|remaining"
    r"|outstanding|pending|planned|deferred|postponed|skipped|left|open|next(?: steps| up)?",
    s.DONE: r"done|completed?|finished|shipped|merged|fixed|earlier",
}


def list_for(entry: "Entry") -> str | None:
    """The state's list for an entry of What Was Done. None if its subheading does not say, as in "Tomorrow"."""
    # As in "* Not done yet: fines". It must be all of the opening, since "Open API spec: written" is done.
    opening, colon, _ = entry.whole.partition(":")
    for section in (s.BLOCKED, s.DOING, s.NEXT) if colon else ():
        if re.fullmatch(rf"(?:still )?(?:{_WORDS[section]})", opening, re.IGNORECASE):
            return section
    if entry.under is None:
        return s.DONE
    for section, words in _WORDS.items():
        if re.search(rf"\b(?:{words})\b(?!\.\w)", entry.under.whole, re.IGNORECASE):
            return section
    # A line such as "We did this today:" only introduces the list.
    return None if entry.under.is_heading else s.DONE
