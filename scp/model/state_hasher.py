"""Hashing many large states, each of which differs a little from the one before."""

import hashlib
from collections.abc import Iterator, Mapping

from scp.model.canonical import canonical_bytes

_STRETCH = 200


class StateHasher:
    """It gives what `state_hash` does. A stretch of a list that the last state had is not encoded again."""

    def __init__(self) -> None:
        # By the identity of its items. The items are held too, so that no others take their place in memory.
        self._stretches: dict[tuple[int, ...], tuple[list[object], bytes]] = {}
        self._earlier = self._stretches

    def hash(self, state: Mapping[str, object]) -> str:
        self._earlier = self._stretches
        self._stretches = {}
        total = hashlib.sha256()
        for piece in self._encode({key: value for key, value in state.items() if key != "head"}):
            total.update(piece)
        return total.hexdigest()

    def _encode(self, value: object) -> Iterator[bytes]:
        if isinstance(value, dict) and value:
            for place, key in enumerate(sorted(value)):
                yield (b"," if place else b"{") + canonical_bytes(key) + b":"
                yield from self._encode(value[key])
            yield b"}"
        elif isinstance(value, list) and value:
            for start in range(0, len(value), _STRETCH):
                items = value[start : start + _STRETCH]
                identity = tuple(map(id, items))
                self._stretches[identity] = self._earlier.get(identity) or (
                    items,
                    canonical_bytes(items)[1:-1],
                )
                yield b"," if start else b"["
                yield self._stretches[identity][1]
            yield b"]"
        else:
            yield canonical_bytes(value)
