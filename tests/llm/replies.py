"""What the scripted model says."""

import json

from tests.kit import add, patch, replace, reply

START = patch(add("/status/doing/-", {"id": "A3"}))
SILENT = patch(replace("/invariants/I3/text", "A loan lasts 28 days"))
WORK = "Renewals extend the due date."
GOOD, BAD = reply(START, WORK), reply(SILENT, WORK)
REPAIRED = json.dumps(START)


def configure(root, text):
    (root / "scp.toml").write_text(text, encoding="utf-8")
