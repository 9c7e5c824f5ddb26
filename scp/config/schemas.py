"""The published JSON Schemas, generated from the models."""

from scp.config.policy import Policy
from scp.config.settings import Settings
from scp.model.base import Frozen
from scp.model.canonical import JsonObject
from scp.model.decision import Record
from scp.model.proposal import Proposal
from scp.model.proposed import EntryModel, Pending
from scp.model.state import ITEM_MODELS, State

MODELS: dict[str, type[Frozen]] = {
    "state": State,
    "proposal": Proposal,
    "decision": Record,
    "journal-entry": EntryModel,
    "pending": Pending,
    "settings": Settings,
    "policy": Policy,
}
_MAY_BE_SINGLE = (
    "pmp_updates",
    "new_decisions",
    "changelog",
    "invariant_change_request",
    "amendments",
    "confirmations",
)


def json_schema(name: str) -> JsonObject:
    """A model's schema, widened to the short forms that the engine reads before it validates."""
    schema = MODELS[name].model_json_schema()
    if name == "state":
        for title in {model.__name__ for model in ITEM_MODELS.values()}:
            item = schema["$defs"][title]
            item["required"] = [key for key in item["required"] if key != "id"]
            schema["$defs"][title] = _either({"type": "string", "minLength": 1}, item)
    if name == "proposal":
        for key in _MAY_BE_SINGLE:
            many = schema["properties"][key]
            schema["properties"][key] = _either(many, many["items"], {"type": "null"})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _either(*forms: JsonObject) -> JsonObject:
    return {"anyOf": list(forms)}
