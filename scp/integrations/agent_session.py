"""The text that a session starts with, for an agent that has tools."""

from scp.engine import api
from scp.model import sections as s
from scp.render.findings import findings_text
from scp.render.layout import TITLES, heading_of
from scp.render.lines import item_line
from scp.render.pack import PLAIN_TITLE, last_line
from scp.render.prompt import contract_additions
from scp.text.display import clip, visible
from scp.text.templates import read_template

_INVARIANTS = heading_of(s.INVARIANTS)
_MOST_ACTIONS = 3


def session_text(started: "api.Started", *more_rules: str) -> str:
    rules = [read_template("integrations/templates/rules.txt").strip(), *more_rules]
    additions = contract_additions(started.briefing.view.state["format"])
    if additions:
        rules.append(f"- {additions.strip()}")
        rules.append(f"- {read_template('integrations/templates/correction.txt').strip()}")
    return "\n\n".join([pack_text(started), "\n".join(rules), ids_text(started)])


def pack_text(started: "api.Started") -> str:
    briefing = started.briefing
    later = [number for number in briefing.pack.headings if number > _INVARIANTS]
    if any(map(s.is_correction, briefing.pack.selection.get(s.LESSONS, []))):
        # What a person has said comes right after what binds, where no host cuts it.
        later.sort(key=lambda number: number != heading_of(s.LESSONS))
    rest = "".join(briefing.pack.headings[number] for number in later)
    parts = [f"{binding_text(briefing)}{rest}{last_line(briefing.view.state)}", *briefing.blocks]
    if started.warnings:
        parts.append(f"WARNINGS\n{clip(findings_text(started.warnings), 1000)}")
    return visible("\n\n".join(part.strip() for part in parts if part))


def binding_text(briefing: "api.Briefing") -> str:
    """The pack's first four sections. The invariants lead, since a host that cuts long text keeps its start."""
    headings = briefing.pack.headings
    _, _, invariants = headings[_INVARIANTS].partition("\n")
    rest = "".join(headings[number] for number in range(1, _INVARIANTS))
    return visible(f"{PLAIN_TITLE}{_INVARIANTS}) {TITLES[_INVARIANTS]}\n{invariants}{rest}")


def work_text(started: "api.Started") -> str:
    """The work in progress, for a text that has no room for the pack's status."""
    doing = started.briefing.view.state["status"]["doing"]
    lines = [f"- {clip(item_line(s.DOING, action, brief=True), 200)}" for action in doing[-_MOST_ACTIONS:]]
    if len(doing) > len(lines):
        lines.append(f"- ({len(doing) - len(lines)} more left out: scp show)")
    return "\n".join(["In progress:", *lines]) if lines else ""


def ids_text(started: "api.Started") -> str:
    ids = started.briefing.view.free_ids()
    return f"Next free IDs: {ids.peek('D')}, {ids.peek('A')}\nSession ID: {started.session}"
