"""What a subheading under What Was Done says of the work beneath it. Other tools put unfinished work there too."""

import re
from typing import TYPE_CHECKING

from scp.model import sections as s

if TYPE_CHECKING:
    from scp.handoffs.resume_pack.pack import Entry

_WORDS = {
    s.BLOCKED: r"blocked|blockers?|stuck|on hold",
    s.DOING: r"in[ -]progress|ongoing|under ?way|wip|(?:part(?:ial)?ly|half)[ -]\w+",
    s.NEXT: r"(?:not|\w+n['’]t)(?: yet)?(?: \w+)?(?: yet)?|unfinished|incomplete|to[ -]?dos?|to be \w+|remaining"
    r"|outstanding|pending|planned|deferred|postponed|skipped|left|open|next(?: steps| up)?",
    s.DONE: r"done|completed?|finished|shipped|merged|fixed|added|built|implemented|did|earlier|summary",
}
_NO_LIST = r"tomorrow|later|future|someday|maybe|ideas?|backlog|cancell?ed|dropped|abandoned|failed|reverted"
"""Such work is not done, and may not be planned either."""


def list_for(entry: "Entry") -> str | None:
    """The state's list for an entry of What Was Done. None under a subheading such as "Tomorrow"."""
    # As in "* Not done yet: fines". It must be all of the opening, since "Open API spec: written" is done.
    opening, colon, _ = entry.whole.partition(":")
    for section in (s.BLOCKED, s.DOING, s.NEXT) if colon else ():
        if re.fullmatch(rf"(?:still )?(?:{_WORDS[section]})", opening, re.IGNORECASE):
            return section
    if entry.under is None:
        return s.DONE
    above = entry.under.whole[:200]
    # The first such word decides, as in "Not done" and "Fixed the remaining bugs".
    for word in re.finditer(r"\b\w", above):
        for place, words in (*_WORDS.items(), (None, _NO_LIST)):
            if re.match(rf"(?:{words})\b(?![.-]\w)", above[word.start() :], re.IGNORECASE):
                return place
    # A subheading such as "Backend" only groups what the section's own heading calls done.
    return s.DONE
