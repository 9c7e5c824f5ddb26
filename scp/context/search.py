"""Searching every item of a project, and the sections of its registered artifacts."""

from collections.abc import Collection
from typing import NamedTuple, cast

from scp.codes import Code
from scp.context.cache import AMONG, ARTIFACT, Cache, Passage
from scp.context.citations import find_ids
from scp.context.index import with_index
from scp.context.ranking import score_words
from scp.context.source import Source
from scp.context.terms import query_words
from scp.errors import ScpError, UsageError, how_to_install
from scp.model.shown import ShownHit
from scp.text.display import clip, visible

_EXCERPT_CHARACTERS = 600


class Hit(NamedTuple):
    """An item, or a section of an artifact, whose `id` is then `path:line` and whose status is `artifact`."""

    id: str
    kind: str
    title: str
    status: str
    date: str | None
    source: str | None
    score: float
    excerpt: str
    superseded_by: str | None = None

    @property
    def name(self) -> str:
        """What a list calls it. An item with no ID goes by its kind."""
        return self.kind if self.id == self.title else self.id

    def stored(self) -> ShownHit:
        """Its words are for a reader, and not the stored text."""
        shown = self._replace(id=visible(self.id), title=visible(self.title), excerpt=visible(self.excerpt))
        return cast(ShownHit, shown._asdict())


def search(
    source: Source,
    text: str,
    *,
    limit: int = 5,
    kinds: Collection[str] = (),
    semantic: bool = False,
) -> list[Hit]:
    """The best hits first. An item that is named by its ID leads, and a superseded one follows its successor."""
    if limit < 1:
        raise UsageError("The limit must be at least 1.")
    if not text.strip():
        return []
    limit = min(limit, 100_000)

    def use(cache: Cache) -> list[Hit]:
        scores = score_words(cache, text, score_by_meaning(cache, text) if semantic else None)
        best = max(scores.values(), default=0.0)
        named = filter(None, map(cache.find, find_ids(text[:4000])))
        ranked = [*((number, best) for number, _ in named), *scores.items()]
        if kinds:
            rows = cache.rows(f"SELECT number FROM passages WHERE kind IN {AMONG}", list(kinds))
            wanted = {number for [number] in rows}
            ranked = [(number, score) for number, score in ranked if number in wanted]
        ranked = ranked[: 2 * limit]
        passages = cache.passages([number for number, _ in ranked])
        hits: dict[int, Hit] = {}
        for found, score in ranked:
            for number, passage in (cache.last_successor(found, passages[found]), (found, passages[found])):
                hits.setdefault(number, _hit(passage, score, excerpt_of(cache, number, passage, text)))
        return list(hits.values())[:limit]

    return with_index(source, use)


def score_by_meaning(cache: Cache, text: str) -> dict[int, float]:
    try:
        from scp.context.semantic import fuse_scores
    except ImportError:
        fix = how_to_install("semantic")
        raise ScpError(
            "Search by meaning needs the semantic extra.", fix=fix, code=Code.SEMANTIC_UNAVAILABLE
        ) from None
    return fuse_scores(cache, text)


def excerpt_of(cache: Cache, number: int, passage: Passage, query: str) -> str:
    """An item's gist and reason, or the part of a section that answers the query."""
    if passage.kind != ARTIFACT:
        return clip(" ".join(filter(None, [passage.gist, passage.reason])), _EXCERPT_CHARACTERS)
    [[body]] = cache.rows("SELECT body FROM bodies WHERE number = ?", number)
    return _find_stretch(body, query)


def _hit(passage: Passage, score: float, excerpt: str) -> Hit:
    return Hit(
        passage.id,
        passage.kind,
        passage.title,
        passage.status,
        passage.date,
        passage.source,
        float(f"{score:.4g}"),
        excerpt,
        passage.superseded_by,
    )


def _find_stretch(body: str, query: str) -> str:
    """The stretch of a section that holds the most of the query's words."""
    stems = [word[:6] for word in query_words(query)]
    width = _EXCERPT_CHARACTERS // 2

    def count_stems(start: int) -> int:
        stretch = body[start : start + width].lower()
        return sum(stem in stretch for stem in stems)

    start = max(range(0, max(len(body) - width, 1), width // 2), key=count_stems)
    if start:
        # Go back to the start of the line or sentence, if that is near.
        start = max(body.rfind("\n", 0, start), body.rfind(". ", 0, start), start - 100) + 1
    return clip(body[start:].strip(), _EXCERPT_CHARACTERS)
