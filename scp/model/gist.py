"""What a decision says and why, in a sentence or two of its record's own words."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scp.model.stored import StoredDecision, StoredRecord
from scp.text.display import clip
from scp.text.sentences import split_sentences
from scp.text.words import split_words, stop_words

_CHOICE_CHARACTERS = 260
_REASON_CHARACTERS = 200
_ENOUGH_CHARACTERS = 90
"""A shorter choice takes the next sentence too."""

_MOST_SENTENCES = 12
_MOST_ITEMS = 3
_STOPS = (".", "!", "?", "。")

_CHOSEN = (
    r"(?i)chosen (?:option|solution|alternative)s?\b(?: is)?[\s:]*"
    r"(?:[\"“](?P<quoted>[^\"“”]+)[\"”]|'(?P<single>[^']+)'|(?P<option>.{0,400}?))"
    r"[ ,.]{0,3}(?:\bbecause\b[ :,]*(?P<because>.*))?$"
)
_OPTION_LABEL = r"^(?:Option )?(?:[A-Z]|\d)(?::| [—–-]) "
_SAYS_NOTHING = (
    r"(?i)^\W*(?:tbd|tba|todo|n/?a|none|not recorded|(?:accepted|approved|proposed|rejected)\b.{0,30})?\W*$"
    r"|^\W*[{\[<].*[}\]>]\W*$|^(?:status|date|deciders?|authors?|technical story|related|issue|supersedes)\b.{0,12}:"
    r"|chosen option|.{0,60}(?:comes out best|resolves all forces\W*$)"
    r"|^(?:see|refer to|note)\b|^.{0,45}\b(?:see|described|listed|outlined|given) (?:below|above)\W*$"
    r"|^(?:it (?:is|seems)|seems)(?: to be)? the best(?: \w+)?\W*$"
    r"|^(?:what is the (?:change|issue) that|describe the context|the issue motivating this decision)"
)
_ONLY_ANNOUNCES = (
    r"(?i)^.{0,70}\b(?:following|as follows|below|these|decided)\b.{0,30}[:.]$|^\S+(?: \S+){0,3}:$"
)
_GIVES_A_REASON = r"(?i)\b(?:because|so that|in order to|to avoid|to prevent)\b"
_STATES_A_PROBLEM = (
    r"(?i)\b(?:but|however|problems?|cannot|can't|needs?|wants?|must|should|fails?|failed|lacks?|no way|hard to"
    r"|difficult|risks?|too|breaks?|broke|never|not|no)\b"
)
_DECIDES = (
    r"(?i)^(?:we|this (?:adr|rfc|record|proposal|decision|project)) "
    r"(?:will|shall|(?:have )?(?:decided|chosen?|agreed)|propose|adopt|introduce|use)"
)
_LISTS_OPTIONS = r"(?i)\b(?:discussed|considered|evaluated|weighed)\b.*\b(?:options|alternatives)\b.*:$"
_PICKS_ONE = r"(?i)\bwe(?:['’]ve| have)? (?:chosen?|picked|selected|went with|decided (?:on|to))\b"
_LEANS_BACK = (
    r"(?:It|Its|This|These|That|Those|They|Both|Neither|Such|So|Then|Also|In (?:either|both|this))\b|[a-z—–]"
)
_SUMMARY = r"^(?:summary|abstract|tl;?dr|overview|solution|outcome)$|\bdecisions?\b(?! drivers)"
_PROBLEM = r"\b(?:problems?|motivation|context|background|why)\b"


class Gist(NamedTuple):
    """Each part is one line, and is empty if the record has nothing worth saying."""

    choice: str
    """What was decided, beyond what the decision's summary says."""
    reason: str


def gist_of(record: StoredRecord) -> Gist:
    if "body" not in record and "title" not in record:
        # It was written for the gate, so its summary is all of the decision and its reasoning is short.
        given = [" ".join((text or "").split()) for text in (record.get("reasoning"), record.get("context"))]
        return Gist("", clip(next(_with_content(given), ""), 2 * _REASON_CHARACTERS))
    title = record.get("title", "")
    decided = split_sentences(record["decision"], _MOST_SENTENCES) if record["decision"] != title else []
    option, because = _find_chosen_option(decided)
    choice = option or _join_opening(decided or _find_summary(record.get("body", "")), title)
    reasons = _with_content(_find_reasons(record, decided, option, because))
    reason = next((text for text in reasons if text not in choice), "")
    reason = re.sub(r"^However, ", "", reason)
    if _adds_nothing(choice, title):
        choice = ""
    return Gist(_cut(re.sub(_OPTION_LABEL, "", choice), _CHOICE_CHARACTERS), _cut(reason, _REASON_CHARACTERS))


def record_of_brief(decision: StoredDecision) -> StoredRecord:
    """For a gist or the index, of a decision whose own record is not at hand."""
    reasoning = decision.get("rationale", "")
    return {
        "id": decision["id"],
        "decision": decision["summary"],
        "reasoning": reasoning,
        "status": decision["status"],
    }


def _find_chosen_option(sentences: list[str]) -> tuple[str, str]:
    """The two halves of MADR's `Chosen option: "X", because Y`. Either may stand on the next line."""
    for place, sentence in enumerate(sentences[:4]):
        chosen = re.match(_CHOSEN, sentence)
        if not chosen:
            continue
        following = sentences[place + 1 :]
        option = chosen["quoted"] or chosen["single"] or chosen["option"] or " ".join(following[:1])
        because = chosen["because"]
        if because is not None and because[-1:] in ("", ":"):
            because = f"{because} {_join_items(following)}".strip()
        return re.sub('"{2,}', '"', option), because or ""
    return "", ""


def _join_items(sentences: list[str]) -> str:
    """The first items of a list, up to a full stop."""
    items = []
    for sentence in sentences[:_MOST_ITEMS]:
        items.append(sentence.rstrip(",;"))
        if sentence.endswith(_STOPS):
            break
    return "; ".join(items)


def _join_opening(sentences: list[str], title: str) -> str:
    """The first sentences that say more than the title. One that opens a list brings its items."""
    opening = ""
    for sentence in _from_the_choice(list(_with_content(sentences))):
        if re.match(_ONLY_ANNOUNCES, sentence):
            if opening.endswith(_STOPS):
                break
            continue
        if not opening and _adds_nothing(sentence, title):
            continue
        is_full = len(opening) >= _ENOUGH_CHARACTERS or len(opening + sentence) > _CHOICE_CHARACTERS
        if len(opening) > _CHOICE_CHARACTERS or (is_full and opening.endswith(_STOPS)):
            break
        if opening and not opening.endswith((*_STOPS, ":", ";", ",")):
            opening += ";"
        opening = f"{opening} {sentence}".strip()
    return opening


def _from_the_choice(sentences: list[str]) -> list[str]:
    """Leave out what leads up to it. Options that were only weighed must not pass for the choice."""
    if sentences and re.search(_LISTS_OPTIONS, sentences[0]):
        return list(filter(re.compile(_PICKS_ONE).search, sentences))[:1]
    for place, text in enumerate(sentences[:6]):
        if re.match(_DECIDES, text) and not re.match(_ONLY_ANNOUNCES, text):
            return sentences[place:]
    return sentences


def _find_summary(body: str) -> list[str]:
    """For a record with no section that is called its decision."""
    summary = split_sentences(_find_section(body, _SUMMARY), _MOST_SENTENCES)
    return summary or [sentence for sentence in _prose(body, 60) if re.match(_DECIDES, sentence)]


def _find_reasons(record: StoredRecord, decided: list[str], option: str, because: str) -> Iterator[str]:
    """Sentences that may be the reason, the likeliest first."""
    body = record.get("body", "")
    yield because
    yield from (sentence for sentence in _prose(record.get("reasoning", ""), 4) if not sentence.endswith(":"))
    if option:
        weighed = _prose(_find_section(body, rf"(?<!\w){re.escape(option)}(?!\w)"))
        merits = [re.sub(r"^Good,? because ", "", text) for text in weighed if text.startswith("Good")]
        yield "; ".join(merit.rstrip(".") for merit in merits[:2])
    yield from filter(_shows_a_reason, _standing_alone(decided[:8]))
    context = _prose(record.get("context") or _find_section(body, _PROBLEM))
    yield from filter(re.compile(_STATES_A_PROBLEM).search, _standing_alone(context))
    yield from _standing_alone(_prose(_find_section(body, "^decision drivers$")))
    # A list's short item, such as a name, is no reason.
    yield from (text for text in _standing_alone(context) if text.endswith(_STOPS) or text.count(" ") > 3)
    yield from context
    yield from filter(_shows_a_reason, _standing_alone(_prose(body, 60)))


def _standing_alone(sentences: list[str]) -> list[str]:
    """Those that make sense without their neighbours."""
    return [text for text in sentences if not (re.match(_LEANS_BACK, text) or text.endswith(("?", ":", ";")))]


def _shows_a_reason(sentence: str) -> bool:
    """Whether it gives one, and early enough that the cut leaves it."""
    kept = sentence if len(sentence) <= _REASON_CHARACTERS else sentence[: _REASON_CHARACTERS // 2]
    return re.search(_GIVES_A_REASON, kept) is not None


def _find_section(body: str, pattern: str) -> str:
    """What stands under the first subheading that holds the pattern, up to the next one of its level."""
    for heading in re.finditer(r"\n(#{2,6}) +(?:\d[\d.]* +)?(.{1,200})", body):
        if re.search(pattern, heading[2].strip(), re.IGNORECASE):
            return re.split(rf"\n#{{1,{len(heading[1])}}} ", body[heading.end() :], maxsplit=1)[0]
    return ""


def _prose(text: str, most: int = _MOST_SENTENCES) -> list[str]:
    return split_sentences(text, most, headings=False)


def _adds_nothing(text: str, title: str) -> bool:
    own, known = ({word[:5] for word in split_words(each.casefold())} for each in (text, title))
    return own - stop_words("duplicates") <= known


def _with_content(sentences: Iterable[str]) -> Iterator[str]:
    return (sentence for sentence in sentences if not re.match(_SAYS_NOTHING, sentence))


def _cut(text: str, limit: int) -> str:
    """At the end of a word."""
    text = re.sub(r"\s*\((?:see|as \w+) (?:below|above)\)", "", text)
    if len(text) <= limit:
        return text
    words = text[: limit - 1].rpartition(" ")[0].rstrip(",;:—( ")
    return f"{words}…" if len(words) > limit // 2 else clip(text, limit)
