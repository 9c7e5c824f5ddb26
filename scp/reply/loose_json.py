"""JSON as models write it: comments, trailing commas, bare keys, Python literals and stray quotes.

Nothing is ever completed. Repair libraries close open brackets, which turns a cut-off proposal into a
different, valid one.
"""

import json
import re
from typing import Any, NamedTuple

from scp.codes import Code
from scp.limits import NESTING, PROPOSAL_BYTES
from scp.model.canonical import RepeatedKeyError, loads
from scp.text.display import TERMINAL_CODE

_TOKEN = re.compile(
    rf"""(?P<skip>\s+|{TERMINAL_CODE.pattern}|(?://|\#)[^\n]*|/\*.*?\*/)
      |(?P<string>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')
      |(?P<number>-?[0-9][0-9.eE+-]*)
      |(?P<word>[A-Za-z_]\w*)
      |(?P<mark>[{{}}\[\],:])""",
    re.VERBOSE | re.DOTALL,
)
_UNFINISHED = re.compile(r"""["']|/\*|[-/]\Z|(?:`{1,}|~{3,})\s*\Z""")
_LITERALS = {
    "True": "true",
    "False": "false",
    "None": "null",
    "true": "true",
    "false": "false",
    "null": "null",
}
_PYTHON_ESCAPE = re.compile(r"""\\x([0-9a-fA-F]{2})|\\U([0-9a-fA-F]{8})|\\.|\"""", re.DOTALL)
_REST_OF_A_STRING = re.compile(r'[^\n]*"[,}\] ]*+')


class Scan(NamedTuple):
    """The value that starts at some place in a text, or the `code` and `problem` that say why there is none."""

    end: int
    value: Any = None
    code: Code | None = None
    problem: str = ""
    stray_quote: int | None = None
    """Where a quote ends a string that seems to go on."""


def scan(text: str, start: int) -> Scan:
    """Read the object or array that opens at `start`."""
    found = _Scanner(text, start, mends=False).run()
    if found.stray_quote is None:
        return found
    mended = _Scanner(text, start, mends=True).run()
    if mended.code == Code.TOO_LARGE:
        return found
    return mended


class _Scanner:
    """Turns loose JSON into strict JSON, a token at a time."""

    def __init__(self, text: str, start: int, *, mends: bool) -> None:
        self._text = text
        self._place = start
        self._mends = mends
        self._pieces: list[str] = []
        self._open: list[str] = []
        """The brackets that are not closed yet."""
        self._string_end: int | None = None
        """Where the last piece ends, if it is a string."""
        self._stray_quote: int | None = None

    def run(self) -> Scan:
        found = self._read()
        if self._stray_quote is None or found.code == Code.TOO_LARGE:
            return found
        # After a stray quote, strings and brackets change places, so any other verdict would mislead.
        problem = "a quote ends a string, and no comma or bracket follows"
        return found._replace(
            value=None, code=Code.INVALID_JSON, problem=problem, stray_quote=self._stray_quote
        )

    def _read(self) -> Scan:
        text = self._text
        while self._open or not self._pieces:
            token = _TOKEN.match(text, self._place)
            self._watch_for_a_stray_quote(token)
            if token is None:
                return self._fail()
            self._take(token)
            if len(self._open) > NESTING:
                return Scan(len(text), code=Code.TOO_LARGE, problem=f"it is nested more than {NESTING} deep")
            if len(self._pieces) > PROPOSAL_BYTES:
                return Scan(len(text), code=Code.TOO_LARGE, problem="it is larger than 1 MB")
        return _load(" ".join(self._pieces), self._place)

    def _fail(self) -> Scan:
        text = self._text
        if self._place == len(text) or _UNFINISHED.match(text, self._place):
            return Scan(len(text), code=Code.TRUNCATED_REPLY, problem="it ends before its brackets close")
        return Scan(self._place, code=Code.INVALID_JSON, problem=f"{text[self._place]!r} is out of place")

    def _take(self, token: re.Match[str]) -> None:
        pieces = self._pieces
        piece = token[0]
        self._place = token.end()
        if token.lastgroup == "skip":
            return
        self._string_end = None
        if token.lastgroup == "string":
            piece, self._place = self._mend(token) or (piece, self._place)
            pieces.append(_as_json_string(piece))
            self._string_end = self._place
            return
        if piece in ("{", "["):
            self._open.append(piece)
        elif piece in ("}", "]"):
            self._open.pop()
            if pieces[-1] == "," and pieces[-2] not in ("{", "[", ","):
                pieces.pop()
        elif piece == ":" and pieces[-1].isidentifier():
            pieces[-1] = f'"{pieces[-1]}"'
        pieces.append(_LITERALS.get(piece, piece))

    def _mend(self, token: re.Match[str]) -> tuple[str, int] | None:
        in_list = self._open[-1] == "["
        is_a_value = in_list or self._pieces[-1] == ":"
        if self._mends and is_a_value and token[0].startswith('"'):
            from scp.reply.quotes import mend_string

            return mend_string(self._text, token.start(), in_list=in_list)
        return None

    def _watch_for_a_stray_quote(self, token: re.Match[str] | None) -> None:
        if self._stray_quote is not None:
            return
        if self._string_end is not None and not self._may_follow_a_string(token):
            self._stray_quote = self._string_end - 1
        elif self._pieces and self._follows_bare_words():
            self._stray_quote = self._text.rfind('"', 0, self._place + 1)

    def _may_follow_a_string(self, token: re.Match[str] | None) -> bool:
        if token is None:
            is_a_string = self._text.startswith(("'", '"'), self._place)
            return not is_a_string and self._fail().code == Code.TRUNCATED_REPLY
        if token.lastgroup != "skip":
            return token[0] in (",", ":", "}", "]")
        # In `"see "#12" now"`, what looks like a comment is the rest of the string.
        is_in_a_string = token.start() == self._string_end or token[0].count('"') % 2 == 1
        return not (is_in_a_string and _REST_OF_A_STRING.fullmatch(token[0]))

    def _follows_bare_words(self) -> bool:
        """As in `"a 14", not 16"`, where a comma after the first stray quote hides it."""
        return self._text.startswith('"', self._place) and self._pieces[-1][-1].isalnum()


def _load(strict_json: str, end: int) -> Scan:
    try:
        return Scan(end, loads(strict_json))
    except RepeatedKeyError as error:
        return Scan(end, code=Code.SCHEMA, problem=str(error))
    except json.JSONDecodeError as error:
        near = error.doc[max(error.pos - 30, 0) : error.pos + 30]
        return Scan(end, code=Code.INVALID_JSON, problem=f"{error.msg.lower()} near `{near}`")
    except ValueError as error:
        return Scan(end, code=Code.INVALID_JSON, problem=str(error))


def unwrap(value: Any) -> Any:
    """The object or list that a string holds and nothing else; any other value as it is."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.startswith(("{", "[")):
        found = scan(text, 0)
        if found.code is None and found.end == len(text):
            return found.value
    return value


def _as_json_string(literal: str) -> str:
    def convert(match: re.Match[str]) -> str:
        digits = match[1] or match[2]
        if digits and literal[0] == "'" and int(digits, 16) <= 0x10FFFF:
            return json.dumps(chr(int(digits, 16)))[1:-1]
        return {"\\'": "'", '"': '\\"'}.get(match[0], match[0])

    return f'"{_PYTHON_ESCAPE.sub(convert, literal[1:-1])}"'
