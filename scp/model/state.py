"""The project state, as `project_state.json` stores it."""

import re
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BeforeValidator, Field, field_validator, model_validator

from scp.limits import QUOTE_CHARACTERS
from scp.model import sections as s
from scp.model.base import (
    ActionId,
    AmendmentMark,
    Date,
    DecisionId,
    Format,
    Frozen,
    Hash,
    InvariantId,
    LessonId,
    Many,
    ProjectPath,
    QuestionId,
    RiskId,
    Text,
)
from scp.model.stored import (
    DecisionStatus,
    LessonKind,
    StoredCheck,
    StoredDecision,
    StoredInvariant,
    StoredQuote,
)

Phase = Annotated[Text, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]


class Check(Frozen):
    """Holds the code to an invariant: a pattern forbidden or required `in` files, or a named command."""

    forbid: str | None = None
    require: str | None = None
    in_: Many[ProjectPath] = Field(default=[], alias="in")
    run: Text | None = None

    @field_validator("forbid", "require")
    @classmethod
    def _is_a_pattern(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"the pattern is not a regular expression ({error})") from None
        return pattern

    @model_validator(mode="after")
    def _is_one_usable_check(self) -> Self:
        pattern = self.forbid or self.require
        if sum(part is not None for part in (self.forbid, self.require, self.run)) != 1:
            raise ValueError('a check has exactly one of "forbid", "require" and "run"')
        if not (self.run or pattern) or bool(pattern) != bool(self.in_):
            raise ValueError('"forbid" and "require" need a pattern and files "in"; "run" takes no files')
        return self

    def stored(self) -> StoredCheck:
        return cast(StoredCheck, super().stored())


class Quote(Frozen):
    """Words of the source that an item comes from. The engine sets `unverified` if that was out of reach."""

    from_: Text = Field(alias="from")
    text: Text = Field(max_length=QUOTE_CHARACTERS)
    unverified: Literal[True] | None = None

    @field_validator("from_")
    @classmethod
    def _names_a_source(cls, source: str) -> str:
        if not re.fullmatch(r"(?:file|commit|conversation):.{1,500}", source):
            raise ValueError("a source is file:PATH, commit:SHA or conversation:ID")
        return source

    def stored(self) -> StoredQuote:
        return cast(StoredQuote, super().stored())


class Invariant(Frozen):
    """A rule that changes only by request, with a decision and an approval. `paths` are the files it governs."""

    id: InvariantId
    text: Text
    decision: DecisionId | None = None
    checks: Many[Check] = []
    paths: Many[ProjectPath] = []
    quoted: Quote | None = None

    def stored(self) -> StoredInvariant:
        stored = cast(StoredInvariant, super().stored())
        if self.checks:
            stored["checks"] = [check.stored() for check in self.checks]
        return stored


class Decision(Frozen):
    """A decision in brief. The journal holds its full record; an imported one names its `source`."""

    id: DecisionId
    summary: Text
    rationale: str = ""
    status: DecisionStatus = "accepted"
    supersedes: Many[DecisionId] = []
    superseded_by: DecisionId | None = None
    topics: Many[Text] = []
    paths: Many[ProjectPath] = []
    source: Text | None = None
    quoted: Quote | None = None
    amended: AmendmentMark | None = None

    def stored(self) -> StoredDecision:
        return cast(StoredDecision, super().stored())


class Action(Frozen):
    """Work, with `notes` on where it stands. `check` names a command that must pass; the engine sets `verified`."""

    id: ActionId | None = None
    text: Text
    done_when: Text | None = None
    check: Text | None = None
    depends_on: Many[ActionId] = []
    phase: Phase | None = None
    files: Many[ProjectPath] = []
    estimate: Text | None = None
    notes: Text | None = None
    reason: Text | None = None
    evidence: Many[Text] = []
    verified: list[Text] = []
    quoted: Quote | None = None


class Artifact(Frozen):
    """A spec or schema whose relevant sections are loaded on demand."""

    path: ProjectPath
    topics: Many[Text] = []
    quoted: Quote | None = None


class Risk(Frozen):
    id: RiskId
    text: Text
    quoted: Quote | None = None


class Question(Frozen):
    id: QuestionId
    text: Text
    owner: Text | None = None
    target_date: Date | None = None
    quoted: Quote | None = None


class Lesson(Frozen):
    """What the work has taught: a trap, an approach that failed, or what a person told the agent to do or stop."""

    id: LessonId
    text: Text
    kind: LessonKind = "gotcha"
    paths: Many[ProjectPath] = []
    topics: Many[Text] = []
    quoted: Quote | None = None


class Scope(Frozen):
    in_: list[Text] = Field(default=[], alias="in")
    out: list[Text] = []


class Constraints(Frozen):
    hard: list[Text] = []
    prefs: list[Text] = []


class Status(Frozen):
    done: list[Action] = []
    doing: list[Action] = []
    blocked: list[Action] = []


class State(Frozen):
    """The canonical truth of a project. The first five keys are set by the engine."""

    format: Format = 1
    version: int = Field(default=1, ge=0)
    head: Hash | None = None
    updated: str | None = None
    name: str | None = None
    objective: str = ""
    scope: Scope = Field(default_factory=Scope)
    constraints: Constraints = Field(default_factory=Constraints)
    invariants: list[Invariant] = []
    decisions: list[Decision] = []
    status: Status = Field(default_factory=Status)
    next_actions: list[Action] = []
    interfaces: dict[str, list[Text]] = {}
    artifacts: list[Artifact] = []
    risks: list[Risk] = []
    open_questions: list[Question] = []
    lessons: list[Lesson] = []
    extensions: dict[str, Any] = {}


ITEM_MODELS: dict[str, type[Frozen]] = {
    s.INVARIANTS: Invariant,
    s.DECISIONS: Decision,
    **dict.fromkeys(s.ACTIONS, Action),
    s.ARTIFACTS: Artifact,
    s.RISKS: Risk,
    s.QUESTIONS: Question,
    s.LESSONS: Lesson,
}
"""What validates an item of each section."""
