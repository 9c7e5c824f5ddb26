"""JSON in its stored form: one spelling for hashing, and a strict reader."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

JsonObject = dict[str, Any]
"""An object whose shape is not ours, or not checked yet. The shapes that we define are in `stored.py`."""

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


class RepeatedKeyError(ValueError):
    """An object gives one key twice, so it has two meanings."""


def canonical(value: object) -> str:
    return _ENCODER.encode(value)


def canonical_bytes(value: object) -> bytes:
    return canonical(value).encode(errors="surrogatepass")


def digest(value: object) -> str:
    return hashlib.sha256(canonical_bytes(value)).hexdigest()


def state_hash(state: Mapping[str, object]) -> str:
    return digest({key: value for key, value in state.items() if key != "head"})


def byte_size(value: object) -> int:
    return len(canonical_bytes(value))


def same(left: object, right: object) -> bool:
    """JSON equality: unlike Python's, it tells 1 from true."""
    return left is right or (left == right and canonical(left) == canonical(right))


def loads(text: str) -> Any:
    """Parse JSON, raising ValueError for a repeated key or a number that JSON cannot hold."""
    try:
        return json.loads(
            text, object_pairs_hook=_unique, parse_constant=_finite, parse_float=_finite, strict=False
        )
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _unique(pairs: list[tuple[str, Any]]) -> JsonObject:
    result = dict(pairs)
    if len(result) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise RepeatedKeyError(f'the key "{key[:60]}" is given twice')
            seen.add(key)
    return result


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:20]} is not a number that JSON can hold")
    return number


def nested_deeper(value: object, limit: int) -> bool:
    """Whether containers are nested more than `limit` deep. It goes level by level, so a loop cannot trap it."""
    level = [value]
    for _ in range(max(limit, 0) + 1):
        containers = {id(item): item for item in level if isinstance(item, dict | list | tuple)}
        if not containers:
            return False
        level = []
        for container in containers.values():
            level += container.values() if isinstance(container, dict) else container
    return True


def strings(value: object) -> Iterator[str]:
    """Every string in a JSON value, keys included."""
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            stack += item.keys()
            stack += item.values()
        elif isinstance(item, list | tuple):
            stack += item
