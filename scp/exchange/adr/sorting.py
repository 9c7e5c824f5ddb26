"""Telling records from the templates, indexes and notes that lie beside them."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from scp.exchange.adr.fields import PROSE
from scp.exchange.adr.record import Adr
from scp.exchange.adr.titles import FOLDER_PAGES, file_name_says, stem_of
from scp.exchange.outline import words

RECORD_FOLDER = re.compile(r"(?i)(?:.*[-_. ])?(?:adrs?|decisions|decision[-_ ]?(?:records?|logs?))")

_TEMPLATE_WORDS = r"(?:template|skeleton|blank|boilerplate|vorlage|plantilla|modèle|模板|テンプレート)"
_FILLER = (
    r"(?:m?adrs?|architectur\w+|decisions?|records?|x+|n+|y+|mm|dd|new|short|long|full|minimal|bare|md|v|the|an?"
    r"|for|example|sample|title)"
)
_TEMPLATE = re.compile(
    rf"(?:{_FILLER} )*{_TEMPLATE_WORDS}(?: {_FILLER})*|\w+ adr template|(?:adr )?(?:x{{3,}}|n{{3,}})(?: .*)?"
)
_BLANK_TITLE = re.compile(
    r"(?:(?:adr\W*)?(?:x{3,}|n{3,}|number(?=[.:])|[nx](?=[.:]))\b.*|(?:adr\W*)?(?:\{.*\}|<.*>|\[[^\]]*\])"
    r"|(?:(?:short|brief|adr|decision|your|the) )*title(?: of .*| goes here| here)?)",
    re.IGNORECASE,
)
_GUIDE = re.compile(
    r"(?:adrs? )?(?:toc|summary|contents|process|contributing|guide(?:lines)?|changelog|licen[sc]e|notice|glossary"
    r"|about|overview|list|index|readme)(?: \w\w)*"
)
_LANGUAGE = r"(?:zh|cn|ja|jp|ko|kr|de|fr|es|pt|ru|it|nl|pl|tr|uk|vi|en)(?:[-_][A-Za-z]{2,4})?"


def reasons_to_skip(files: Mapping[str, Sequence[Adr]]) -> dict[str, str]:
    """Why each file that holds no record is left. A number alone makes a record only among other records."""
    homes = {
        _home(source) for source, read in files.items() if _has_the_shape(read[0]) and not _is_blank(read[0])
    }
    reasons = {source: _reason(source, read, homes, files) for source, read in files.items()}
    return {source: reason for source, reason in reasons.items() if reason}


def is_a_template(record: Adr) -> bool:
    """For one entry of a log."""
    return bool(_BLANK_TITLE.fullmatch(record.title) or _TEMPLATE.fullmatch(words(record.title)))


def _reason(
    source: str, read: Sequence[Adr], homes: Collection[str], all_files: Collection[str]
) -> str | None:
    record, path, named = read[0], PurePosixPath(source), file_name_says(source)
    is_numbered = named.number is not None or named.date is not None
    if not record.body.strip():
        return "it is empty"
    if _TEMPLATE.fullmatch(words(stem_of(source))) or words(path.parent.name) in ("template", "templates"):
        return "it is a template"
    if original := _original(source, all_files):
        return f"it translates {PurePosixPath(original).name}"
    if record.shares_file:
        has_content = any("decision" in entry.labels or "context" in entry.labels for entry in read)
        is_a_list = _is_a_guide(path) and (not has_content or any(map(_is_numbered, all_files)))
        return "it is an index or a guide" if is_a_list else None
    if _is_a_guide(path) and not (path.stem.lower() in FOLDER_PAGES and (is_numbered or _is_whole(record))):
        return "it is an index or a guide"
    if _is_blank(record):
        return "it is a template"
    if (
        is_numbered
        and not record.status
        and _GUIDE.fullmatch(words(named.title))
        and "decision" not in record.labels
    ):
        return "it is an index or a guide"
    is_among_records = _home(source) in homes or RECORD_FOLDER.fullmatch(PurePosixPath(_home(source)).name)
    if _has_the_shape(record) or (
        is_among_records and (is_numbered or record.labels & {"decision", "status", "context"})
    ):
        return None
    return "it has no status, decision or number that would make it a record"


def _is_numbered(source: str) -> bool:
    return file_name_says(source).number is not None


def _is_a_guide(path: PurePosixPath) -> bool:
    return bool(_GUIDE.fullmatch(words(path.name.partition(".")[0]))) and not path.name[0].isdigit()


def _home(source: str) -> str:
    path = PurePosixPath(source)
    return str(path.parent.parent if path.stem.lower() in FOLDER_PAGES else path.parent)


def _is_whole(record: Adr) -> bool:
    return bool(
        record.status
        and "decision" in record.labels
        and not record.offers_choices
        and not RECORD_FOLDER.fullmatch(stem_of(record.source))
    )


def _has_the_shape(record: Adr) -> bool:
    prose = record.labels & set(PROSE)
    is_numbered = record.number is not None
    return bool(
        (record.is_marked and (is_numbered or record.status or "decision" in prose))
        or (record.status and (prose or is_numbered))
        or ("decision" in prose and len(prose) > 1)
    )


def _is_blank(record: Adr) -> bool:
    has_no_facts = not (record.status and record.dates)
    return (has_no_facts and is_a_template(record)) or (
        record.offers_choices and not record.dates and not record.number
    )


def _original(source: str, all_files: Collection[str]) -> str | None:
    """The file that this one translates: 0001-x.md for 0001-x.ja.md or ja/0001-x.md."""
    guesses = (
        re.sub(rf"[._-]{_LANGUAGE}(?=\.\w+$)", "", source),
        re.sub(rf"(?<=[._-]){_LANGUAGE}(?=\.\w+$)", "en", source),
        re.sub(rf"(?<=/){_LANGUAGE}/", "", source),
        re.sub(rf"(?<=/){_LANGUAGE}/", "en/", source),
    )
    found = [guess for guess in guesses if guess != source and guess in all_files]
    return found[0] if found else None
