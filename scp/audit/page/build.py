"""Putting the page together. The project's text reaches it only as JSON, which its script shows as text."""

import base64
import hashlib
import json
import re
from pathlib import Path

from scp.audit.audit import Audit
from scp.audit.page.data import page_data
from scp.audit.report import Report

_FOLDER = Path(__file__).parent


def as_html(audit: Audit, milestone: str | None, report: Report) -> str:
    style, page = _read("page.css"), _read("page.html")
    script = "".join(map(_read, ("parts.js", "figures.js", "views.js", "page.js")))
    data = json.dumps({**page_data(audit, report), "milestone": milestone}, separators=(",", ":"))
    values = {
        "POLICY": f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; img-src data:",
        "STYLE": style,
        "SCRIPT": script,
        "DATA": data.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026"),
    }
    return re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], page)


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
