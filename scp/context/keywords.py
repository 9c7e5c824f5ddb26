"""Ranking by keywords: the index's passages, or a short list of texts that is not worth an index."""

import math
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from scp.context.cache import Cache
from scp.context.terms import TOKENIZER, match_expression, query_words, searchable
from scp.text.display import without_surrogates


class Word(NamedTuple):
    """One word of a query, as the index knows it."""

    text: str
    titles: frozenset[int]
    """The passages that have it in their title or their topics."""
    rarity: float
    """Among titles: near 1 if one has it, and near 0 if all do."""


def score_texts(cache: Cache, query: str, *, prefixes: bool = True, limit: int = -1) -> dict[int, float]:
    """The best passages' numbers, with their BM25 scores."""
    expression = match_expression(query, prefixes=prefixes)
    if not expression:
        return {}
    return dict(
        cache.rows(
            "SELECT rowid, -bm25(words, 4, 4, 1) FROM words WHERE words MATCH ? ORDER BY 2 DESC LIMIT ?",
            expression,
            limit,
        )
    )


def look_up_words(cache: Cache, query: str) -> list[Word]:
    [[total]] = cache.rows("SELECT count(*) + 1 FROM passages")
    words = []
    for text in query_words(query):
        rows = cache.rows("SELECT rowid FROM titles WHERE titles MATCH ?", match_expression(text))
        rarity = math.log(total / max(len(rows), 1)) / math.log(max(total, 2))
        words.append(Word(text, frozenset(number for [number] in rows), rarity))
    return words


def rank(query: str, texts: Sequence[str]) -> list[tuple[int, float]]:
    """The place and score of each text that matches, best first."""
    expression = match_expression(query)
    if not expression or not texts:
        return []
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, content='', tokenize='{TOKENIZER}')")
        rows = ((place, searchable(without_surrogates(text))) for place, text in enumerate(texts))
        database.executemany("INSERT INTO texts(rowid, text) VALUES (?, ?)", rows)
        found = "SELECT rowid, -bm25(texts) FROM texts WHERE texts MATCH ? ORDER BY 2 DESC, 1"
        return database.execute(found, (expression,)).fetchall()
