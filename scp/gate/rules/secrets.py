"""No credential in a well-known format, or in one that the policy adds, is written where git will keep it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from scp.codes import Code
from scp.config.basics import Basics
from scp.model.canonical import strings
from scp.model.redactor import MARKER

if TYPE_CHECKING:
    from scp.config.policy import Policy
    from scp.gate.review import Review
    from scp.model.finding import Finding


class _Format(NamedTuple):
    marks: str
    """Every match holds one of these words. Looking for them is many times faster than the pattern."""
    pattern: str


_FORMATS = {
    "an AWS access key": _Format("AKIA ASIA", r"(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
    "a GitHub token": _Format(
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}"
    ),
    "a GitLab token": _Format("glpat-", r"glpat-[\w-]{20,}"),
    "a model provider's key": _Format(
        "sk- hf_", r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{24,}|[A-Za-z0-9]{32,})|hf_[A-Za-z0-9]{34,}"
    ),
    "a Slack token": _Format(
        "xox hooks.slack.com",
        r"xox[abeprs]-[\w-]{20,}|hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/\w{20,}",
    ),
    "a Stripe key": _Format("k_live_", r"[sr]k_live_[A-Za-z0-9]{20,}"),
    "a Google API key": _Format("AIza", r"AIza[\w-]{35}"),
    "a package registry's token": _Format("npm_ pypi-AgE", r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}"),
    "a SendGrid key": _Format("SG.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    "a signed web token": _Format("eyJ", r"eyJ[\w-]{10,2000}+\.eyJ[\w-]{10,4000}+\.[\w-]{20,}"),
    "a private key": _Format(
        "-----BEGIN",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?:\s|\\n)*+[A-Za-z0-9+/=:,\s\\-]{16,}",
    ),
    "a password in a URL": _Format("://", r"://[^\s:/@]{0,100}+:(?P<password>[^\s@/]{3,200}+)@(?=[\w\[])"),
}
_CREDENTIAL = "|".join(
    f"(?P<f{n}>{'' if pattern[0] in ':-' else '(?<![A-Za-z0-9])'}(?:{pattern}))"
    for n, (_, pattern) in enumerate(_FORMATS.values())
)
_MARKS = [(mark, pattern) for marks, pattern in _FORMATS.values() for mark in marks.split()]
_ESCAPE = re.compile(r"\\u[0-9a-f]{4}")
_PLACEHOLDER = r"(?i)example|placeholder|redacted|your[_-]|change.?me|dummy|xxxx|\*\*\*|(.)\1{9}"
_STAND_IN_PASSWORD = r"(?i)[<{$%\[].*|\.+|(?:my|db|the)?.?(?:pass(?:word|wd)?|pwd|secret)|postgres"


def credentials(text: str, policy: Policy | Basics) -> Iterator[tuple[str, re.Match[str]]]:
    """Each credential in the text, after the name of its kind."""
    for match in re.finditer(_CREDENTIAL, text) if _may_hold_one(text) else ():
        value = match["password"] or match[0]
        stands_in = re.search(_PLACEHOLDER, value) or (
            match["password"] and re.fullmatch(_STAND_IN_PASSWORD, value)
        )
        if not stands_in and not any(value in allowed for allowed in policy.allowed_secrets):
            yield next(kind for n, kind in enumerate(_FORMATS) if match[f"f{n}"]), match
    for kind, pattern in policy.secret_patterns.items():
        for match in re.finditer(pattern, text):
            if match[0] and not any(match[0] in allowed for allowed in policy.allowed_secrets):
                yield kind, match


def _may_hold_one(text: str) -> bool:
    return any(mark in text and re.search(pattern, text) for mark, pattern in _MARKS)


def no_credentials_reach_git(review: Review) -> Iterator[Finding]:
    from scp.model.finding import Finding

    draft = review.draft
    places: list[tuple[str | None, object]] = [
        (change.path, [change.section, change.key if change.kind == "added" else None, change.after])
        for change in draft.changes
    ]
    places += [(f"/decisions/{record.id}", record.stored()) for record in draft.records]
    places += [(None, [draft.notes, [ask.reason for ask in draft.requests], review.facts.also_stored])]
    reported = set()
    for path, value in places:
        for kind, match in credentials("\0 ".join(strings(value)), review.config.policy):
            if match[0] not in reported:
                reported.add(match[0])
                yield Finding(
                    code=Code.SECRET,
                    path=path,
                    message=f"{path or 'The proposal'} holds what looks like {kind}, and git would keep it.",
                    fix="Say where the credential is kept instead, and revoke it if it is real. If it is none, "
                    "list it in the policy's allowed_secrets.",
                )


def without_credentials(text: str, policy: Policy | Basics) -> str:
    # An escape that we have written ends in a letter or a digit, which would hide the start of a credential.
    masked = _ESCAPE.sub(lambda escape: f"{escape[0][:-1]}§", text)
    spans = sorted(_secret_span(match) for _, match in credentials(masked, policy))
    pieces = []
    place = 0
    for start, end in spans:
        # A policy's pattern may overlap one of ours.
        if start >= place:
            pieces += [text[place:start], MARKER]
        place = max(place, end)
    return "".join([*pieces, text[place:]])


def _secret_span(match: re.Match[str]) -> tuple[int, int]:
    return match.span("password") if match.groupdict().get("password") else match.span()


def redact_finding(finding: Finding, policy: Policy) -> Finding:
    """Findings quote the text that they are about, and logs keep findings."""
    quoting = {name: getattr(finding, name) for name in ("message", "path", "before", "after")}
    return finding.model_copy(
        update={name: text and without_credentials(text, policy) for name, text in quoting.items()}
    )
