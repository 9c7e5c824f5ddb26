"""Planning a phase: a session whose proposal is held to the completion contract."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from scp.codes import Code
from scp.engine import api
from scp.engine.start import Started
from scp.engine.view import View, current_view
from scp.engine.workspace import Workspace
from scp.errors import InputError, UsageError
from scp.model import sections as s
from scp.model.finding import Finding
from scp.model.roadmap import OBJECTIVES, Phase, find_phase, phase_meant, phase_named, phases_of
from scp.model.stored import StoredState
from scp.planning.phases import NO_PHASES, phase_graph
from scp.planning.prompts import quote_document
from scp.planning.report import MARK, title_of
from scp.planning.research import note_path, read_note, research
from scp.planning.tree import Tree
from scp.text.display import clip, one_line, stored_line
from scp.text.markdown import unescape
from scp.text.templates import fill_template

_MOST_TASKS_SHOWN = 30


@dataclass(frozen=True)
class Request:
    phase: str | None = None
    objective: str | None = None
    gaps: bool = False
    prd: str | None = None
    """The text of a requirements document."""
    research: bool = False
    skip_research: bool = False
    skip_verify: bool = False


@dataclass(frozen=True)
class Planning:
    phase: str
    route: str
    """Where its context came from: gaps, prd, skip_research, saved_research or research."""
    note: str | None
    started: Started

    def stored(self) -> Mapping[str, object]:
        return {"phase": self.phase, "route": self.route, "research": self.note}


def start_plan(workspace: Workspace, request: Request, agent: str | None = None) -> Planning:
    view = current_view(workspace)
    phase = _choose_phase(view.state, request)
    settings = view.config.settings.planning
    route, context = _gather_context(workspace, view, phase, request)
    instructions = fill_template(
        "planning/templates/plan.txt",
        least=1 if request.gaps else settings.min_tasks,
        most=settings.max_tasks,
        objectives=OBJECTIVES,
        commands=", ".join(view.config.settings.commands) or "none",
    )
    goal = "Plan the tasks that close the gaps of phase" if request.gaps else "Plan phase"
    tree = Tree(workspace.store.root, view.config.settings)
    started = api.start(
        workspace,
        one_line(f"{goal} {title_of(phase)}"),
        files=[*tree.expand(phase.files), *tree.missing(phase.files)],
        agent=agent,
        instructions=instructions,
        blocks=[_describe_phase(view.state, phase), context],
        purpose={
            "kind": "plan",
            "phase": phase.name,
            "gaps": request.gaps,
            "verify": not request.skip_verify,
        },
    )
    note = str(note_path(workspace.store, phase)) if route in ("research", "saved_research") else None
    if route == "saved_research":
        message = "The saved research is reused. `--research` makes it afresh."
        reused = Finding(code=Code.RESEARCH_REUSED, severity="info", message=message, file=note)
        started = started._replace(warnings=[*started.warnings, reused])
    return Planning(phase.name, route, note, started)


def _choose_phase(state: StoredState, request: Request) -> Phase:
    if request.phase is None:
        phase = _next_phase(state, request.gaps)
    elif request.objective or request.prd is not None:
        name = stored_line(request.phase)
        if not name or ":" in name or len(name) > 60:
            raise UsageError(
                "A phase's name has 1 to 60 characters and no colon.", fix="Use a number or a word."
            )
        phase = phase_meant(state, name) or Phase(name)
    else:
        phase = find_phase(state, request.phase)
    return replace(phase, objective=request.objective or phase.objective)


def _next_phase(state: StoredState, gaps: bool) -> Phase:
    """The first, in the order of work, that is not planned yet. For gaps, the last with finished work."""
    graph = phase_graph(state)
    by_name = {phase.name: phase for phase in graph.phases}
    ordered = [by_name[name] for batch in graph.batches for name in batch]
    if not ordered:
        raise UsageError(NO_PHASES, code=Code.NOTHING_TO_PLAN)
    if gaps:
        candidates = [phase for phase in reversed(ordered) if any(task.done for task in phase.tasks)]
    else:
        candidates = [phase for phase in ordered if not phase.is_planned]
    if candidates:
        return candidates[0]
    message = "No phase has finished work." if gaps else "Every phase is planned."
    fix = 'Name a phase, or start one with `scp plan NAME --objective "..."`.'
    raise UsageError(message, fix=fix, code=Code.NOTHING_TO_PLAN)


def _gather_context(workspace: Workspace, view: View, phase: Phase, request: Request) -> tuple[str, str]:
    """The first route that applies, and the block that it adds to the prompt."""
    if request.gaps:
        return "gaps", quote_document("GAPS THAT THE AUDIT FOUND", _list_gaps(workspace, phase))
    if request.prd is not None:
        if not request.prd.strip():
            raise InputError("The requirements document is empty.", fix="Write what the phase must deliver.")
        return "prd", quote_document("REQUIREMENTS (every one needs a task)", request.prd)
    if request.skip_research:
        return "skip_research", ""
    saved = None if request.research else read_note(note_path(workspace.store, phase))
    note = saved or research(workspace.store, view, phase)
    plain = unescape(note.removeprefix(MARK)).replace("\n\n", "\n")
    return "saved_research" if saved else "research", quote_document("RESEARCH", clip(plain, 32_000))


def _list_gaps(workspace: Workspace, phase: Phase) -> str:
    from scp.planning.coverage import audit_milestone

    actions = audit_milestone(workspace, only=phase.name).data["actions"]
    lines = [f"{one['id']} ({one['text']}): {gap}" for one in actions if one["done"] for gap in one["gaps"]]
    if not lines:
        message = f"The audit finds no gap in the finished work of phase {phase.name}."
        raise UsageError(
            message, fix="`scp audit --milestone` shows what it found.", code=Code.NOTHING_TO_PLAN
        )
    return "\n".join(map(one_line, lines))


def _describe_phase(state: StoredState, phase: Phase) -> str:
    """The phase and its tasks, for the prompt. The pack may have cut these, and has no files or estimates."""
    recorded = phase_named(state, phase.name)
    lines = [f"THE PHASE: {json.dumps(one_line(phase.name), ensure_ascii=False)}"]
    if recorded and recorded.objective and recorded.objective == phase.objective:
        lines.append(f"Its objective is recorded: {one_line(recorded.objective)}")
    else:
        lines.append(f"Record its objective. {one_line(phase.objective or '')}".strip())
    shown = [*phase.open, *(task for task in phase.tasks if task.done)][:_MOST_TASKS_SHOWN]
    for task in shown:
        fields = {
            key: value for key, value in task.item.items() if key not in ("phase", "evidence", "verified")
        }
        lines.append(f"- in {task.section}: {one_line(json.dumps(fields, ensure_ascii=False))}")
    if len(phase.tasks) > len(shown):
        lines.append(f"- ({len(phase.tasks) - len(shown)} more left out: scp show)")
    others = [other for other in phases_of(state) if other.name != phase.name and other.open]
    for name, last in ((other.name, other.open[-1]) for other in others[:12]):
        lines.append(one_line(f"Phase {name} ends with {last.name}: {clip(s.text_of(last.item), 80)}"))
    return "\n".join(lines)
