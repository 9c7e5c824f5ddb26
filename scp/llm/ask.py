"""One question to a model, outside any session."""

from collections.abc import Sequence
from dataclasses import dataclass

from scp.codes import Code
from scp.engine.close import save_reply
from scp.engine.workspace import Workspace
from scp.errors import ProviderError
from scp.llm.caller import Caller
from scp.llm.endpoint import endpoint_for
from scp.llm.ledger import note_spending
from scp.llm.routing import Hints, choose_model
from scp.model.canonical import JsonObject, strings
from scp.model.stored import Usage
from scp.render.tokens import estimate_tokens


@dataclass(frozen=True)
class Answer:
    text: str
    usage: Usage


def ask(
    workspace: Workspace,
    messages: Sequence[JsonObject],
    *,
    model: str | None,
    api_base: str | None = None,
) -> Answer:
    """A whole reply, or a ProviderError. Recording the answer's usage is left to whoever asked."""
    settings = workspace.store.config().settings.models
    hints = Hints(estimate_tokens("\n".join(strings(list(messages)))))
    name, _ = choose_model(settings, model, hints)
    caller = Caller(endpoint_for(name, api_base, settings), settings, project=workspace.name)
    try:
        return Answer(get_whole_reply(caller, messages, None), caller.usage)
    except (ProviderError, KeyboardInterrupt) as error:
        note_spending(workspace, caller.usage, getattr(error, "code", Code.INTERRUPTED))
        saved, _ = save_reply(workspace, caller.last.text)
        if saved and isinstance(error, ProviderError):
            error.message += f" What arrived is kept in {saved}."
        raise


def get_whole_reply(caller: Caller, messages: Sequence[JsonObject], schema: JsonObject | None) -> str:
    received = caller.call(messages, schema)
    if received.finish == "length":
        fix = "Raise max_tokens or the cap, under [models] in scp.toml."
        raise ProviderError("The reply was cut off at its token limit.", fix=fix, code=Code.TRUNCATED_REPLY)
    return received.text
