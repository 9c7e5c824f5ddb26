"""Tying imported rules to their files' words: a quote for each, and finding those that a file no longer states."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from posixpath import basename

from scp.codes import Code
from scp.importers.memory.items import MemoryItem
from scp.importers.memory.wording import split_sentences
from scp.model import sections as s
from scp.model.decision import OUTSIDE
from scp.model.finding import Finding
from scp.model.redactor import MARKER
from scp.model.stored import StoredState
from scp.model.warnings import warning
from scp.repo.instruction_files import read_instructions, stamp_of
from scp.text.display import clip
from scp.text.outline import plain, tidy
from scp.text.quoting import Wording

_ADOPTION = re.compile(r"Keep to what (.*) set out")
_REMEDIES = {s.INVARIANTS: "run `scp invariant retire {} --reason WHY`", s.LESSONS: "run `scp remove {}`"}


def add_quotes(items: Sequence[MemoryItem], texts: Mapping[str, str]) -> list[MemoryItem]:
    """Give each rule the longest part of it that stands unbroken in its file. `texts` has the files by source."""
    files = {source: Wording(texts[source]) for source in {item.source for item in items if item.force}}
    quoted = []
    for item in items:
        if item.force and not item.source.startswith(OUTSIDE):
            text = s.text_of(item.value)
            parts = sorted([text, text.partition(": ")[2], *_split_parts(text)], key=len, reverse=True)
            found = (part for part in parts if files[item.source].holds(Wording(part)))
            item = replace(item, quote=next(found, ""))
        quoted.append(item)
    return quoted


def find_dropped_rules(read: Callable[[str], bytes | None], state: StoredState) -> Iterator[Finding]:
    """An item is compared while it quotes an imported file, or cites the decision of an import."""
    watched = {
        f"file:{artifact['path']}": artifact["path"] for artifact in filter(stamp_of, state["artifacts"])
    }
    adoptions = {item["id"]: _ADOPTION.fullmatch(item["summary"]) for item in state["decisions"]}

    @cache
    def read_letters(path: str) -> list[str]:
        """The file's letters and digits, with and without its markup. Empty if it is gone."""
        text = read_instructions(read, path)
        if text is None:
            return []
        text = re.sub(r"(?m)^[ \t>]*\d+[.)] ", "", tidy(text))
        return [_letters(text), _letters("".join(map(plain, re.split(r"\n(?:\s*[-*+] |\n)", text))))]

    def find_files(item: s.Fields) -> list[str]:
        if "quoted" in item:
            source = item["quoted"]["from"]
            return [watched[source]] if source in watched else []
        adoption = adoptions.get(item.get("decision", ""))
        names = set(adoption[1].split(", ")) if adoption else set()
        paths = [artifact["path"] for artifact in state["artifacts"] if basename(artifact["path"]) in names]
        return paths if names == set(map(basename, paths)) else []

    for section, remedy in _REMEDIES.items():
        for item in s.objects(state, section):
            paths = find_files(item)
            texts = [text for path in paths for text in read_letters(path)]
            # The file may still have what was redacted here.
            pieces = item.get("quoted", item)["text"].split(MARKER)
            parts = [_letters(part) for piece in pieces for part in _split_parts(piece)]
            if texts and not all(any(part in text for text in texts) for part in parts):
                message = f'{item["id"]} is no longer in {clip(" or ".join(paths), 100)}: "{clip(item["text"], 100)}"'
                fix = (
                    f"If it no longer holds, {remedy.format(item['id'])}. "
                    f"If the rules now live here alone, `scp remove {shlex.quote(paths[0])}` ends the comparing."
                )
                finding = warning(Code.RULE_DROPPED, message, fix, file=paths[0])
                yield finding.model_copy(update={"path": f"{section}/{item['id']}"})


def _split_parts(rule: str) -> list[str]:
    """A rule may be joined from its globs, a heading, a lead-in and list items, which stand apart in the file."""
    rule = re.sub(r"^In [^ ]*[*/].*?: ", "", rule)
    return [part for sentence in split_sentences(rule) for part in re.split("[:;] ", sentence)]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
