"""Starting a project from an idea document: a model drafts the state, and the gate decides on it."""

from collections.abc import Callable

from scp.codes import Code
from scp.engine import api
from scp.engine.seed import Seed
from scp.engine.start import Started
from scp.engine.workspace import Workspace
from scp.errors import NoProjectError, ScpError
from scp.file_names import STATE_FILE
from scp.gate.rules.secrets import without_credentials
from scp.llm.ledger import note_spending
from scp.llm.revisions import ask_until_accepted
from scp.llm.routing import TIERS
from scp.model.canonical import JsonObject
from scp.model.finding import Finding
from scp.model.result import Result
from scp.planning.prompts import quote_document
from scp.planning.survey import survey
from scp.reply.loose_json import scan
from scp.store.files import FileStore, project_exists
from scp.text.templates import fill_template, read_template

# A document can say what is wanted. It cannot say what is done or was decided, nor name a command to run.
_DRAFTED = (
    "objective",
    "scope",
    "constraints",
    "invariants",
    "interfaces",
    "next_actions",
    "risks",
    "open_questions",
)
_NOT_DRAFTED = {"check", "checks", "evidence", "verified"}


def draft_project(
    workspace: Workspace,
    document: str,
    create: Callable[[Seed], Result],
    *,
    model: str | None,
    api_base: str | None = None,
) -> Result:
    """Have a model draft the first state. `create` starts the project from a draft, or rejects it."""
    repository, idea = _quote_material(workspace, document)
    prompt = fill_template("planning/templates/idea.txt", repository=repository, document=idea)

    def submit(reply: str, *_: object) -> Result:
        draft, findings = _read_draft(reply)
        return Result(status="rejected", version=0, findings=findings) if findings else create(Seed(draft))

    template = "planning/templates/idea_again.txt"
    result, usage = ask_until_accepted(workspace, prompt, submit, model, api_base, template)
    note_spending(workspace, usage, "init")
    return result


def has_a_model(workspace: Workspace) -> bool:
    """Whether the settings map a model to any tier."""
    models = workspace.store.config().settings.models
    return any(getattr(models, tier) for tier in TIERS)


def start_filling_in(workspace: Workspace, document: str) -> Started:
    """Open a session whose prompt asks any model to fill in an empty project. Its reply goes to a close."""
    task = read_template("planning/templates/fill_in.txt").strip()
    return api.start(workspace, task, blocks=_quote_material(workspace, document))


def _quote_material(workspace: Workspace, document: str) -> list[str]:
    """What a model is told of the repository and of the idea."""
    store = workspace.store
    config = store.config()
    known = survey(store.root, config, ["manifest", "structure"]).text() if store.root else ""
    document = without_credentials(document, config.policy)
    return [quote_document("THE REPOSITORY", known), quote_document("THE DOCUMENT", document)]


def refuse_if_taken(workspace: Workspace) -> None:
    """Refuse a place that already has a project, before a model is paid for."""
    store = workspace.store
    if isinstance(store, FileStore):
        if store.journal.path.exists():
            raise project_exists(str(store.root))
        if (store.root / STATE_FILE).exists():
            fix = "Run `scp init` alone to adopt it, or move it away first."
            raise ScpError(
                f"{STATE_FILE} exists and would be overwritten.", fix=fix, code=Code.PROJECT_EXISTS
            )
        return
    try:
        store.load()
    except NoProjectError:
        return
    raise project_exists("that name in the database")


def _read_draft(text: str) -> tuple[JsonObject, list[Finding]]:
    text = text.rpartition("</think>")[2]
    if "{" not in text:
        return {}, [Finding(code=Code.NO_PROPOSAL, message="The reply holds no JSON object.")]
    found = scan(text, text.index("{"))
    if found.code:
        return {}, [Finding(code=found.code, message=f"The draft cannot be read: {found.problem}.")]
    draft = found.value
    extra = [key for key in draft if key not in _DRAFTED]
    for items in (draft.get("invariants"), draft.get("next_actions")):
        if isinstance(items, list):
            extra += [key for item in items if isinstance(item, dict) for key in item if key in _NOT_DRAFTED]
    problems = [f'"{key[:60]}" has no place in a first draft.' for key in dict.fromkeys(extra)]
    if not draft.get("objective"):
        problems.append('The draft has no "objective".')
    return draft, [Finding(code=Code.SCHEMA, message=problem) for problem in problems]
