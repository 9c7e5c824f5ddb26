"""Checking what a program passes to the library, so that a mistake gets a clear error."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import wraps
from inspect import iscoroutinefunction, signature
from numbers import Integral, Real
from os import PathLike
from types import EllipsisType
from typing import Any, ParamSpec, TypeVar

from scp.engine.api import Seed
from scp.errors import UsageError
from scp.model.inherited import INHERITED_ID
from scp.model.review import Rule
from scp.model.state import State
from scp.text.display import clip, one_line

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_NAME = 200
_TEXT = (str, "text")
_WHOLE_NUMBER = (Integral, "a whole number")
_FUNCTION = (Callable, "a function")
_KINDS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("task", "text", "reason", "answer", "agent", "name", "base"), _TEXT),
    **dict.fromkeys(("url", "model", "api_base", "item_id"), _TEXT),
    **dict.fromkeys(("limit", "at", "old", "new", "version"), _WHOLE_NUMBER),
    **dict.fromkeys(("callback", "on_result", "on_text", "on_answer"), _FUNCTION),
    "budget": (Real, "a number of tokens"),
    "location": (str | PathLike, "a path or a URL"),
    "root": (str | PathLike | EllipsisType | None, "a path"),
    "state": (Mapping | State, "a dict"),
    "policy": (str | PathLike | Mapping, "a name or a dict"),
}
"""An argument's name means the same in every call of the library."""


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Refuse an argument of the wrong type. None passes where the annotation allows it."""
    expected = signature(function)
    optional = {name for name, one in expected.parameters.items() if "None" in str(one.annotation)}

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        for name, value in expected.bind(*arguments, **options).arguments.items():
            if value is not None or name not in optional:
                _check_argument(name, value)
        return function(*arguments, **options)

    return call


def _check_argument(name: str, value: object) -> None:
    if name == "files":
        check_files(value)
    if name not in _KINDS:
        return
    kind, wanted = _KINDS[name]
    if not isinstance(value, kind) or isinstance(value, bool):
        raise UsageError(f"`{name}` must be {wanted}, not {type(value).__name__}.")


def check_files(files: object) -> None:
    if (
        isinstance(files, str | Mapping)
        or not isinstance(files, Collection)
        or not all(isinstance(file, str | PathLike) for file in files)
    ):
        raise UsageError("`files` must be a list of paths.", fix='Give, say, ["src/app.py"].')


def check_user(user: str | None) -> None:
    """An empty name must not pass for the service's own."""
    if user is None:
        return
    if not (isinstance(user, str) and user.strip() and user.isprintable() and len(user) <= _LONGEST_NAME):
        raise UsageError(
            f"A user's name is one line of text, of 1 to {_LONGEST_NAME} characters.",
            fix='Give one such as "user-17".',
        )


def check_rules(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    if not isinstance(rules, Iterable):
        raise UsageError("`rules` must be a list of functions.", fix="Put the rule in a list.")
    listed = tuple(rules)
    if not all(callable(rule) and not iscoroutinefunction(rule) for rule in listed):
        fix = "The gate calls it while it holds the project's lock, so it cannot be async."
        raise UsageError("A rule must be a plain function from a review to findings.", fix=fix)
    return listed


def as_id(given: str) -> str:
    """As the command line takes it: `d8` is D8. An inherited ID keeps its origin, and a reference its hash."""
    text = clip(one_line(given), 80)
    if INHERITED_ID.fullmatch(text):
        return text
    name, at, rest = text.partition("@")
    return f"{name.upper()}{at}{rest}"


def as_seed(state: Mapping[str, Any] | State | None) -> Seed | None:
    if state is None:
        return None
    return Seed(state.stored() if isinstance(state, State) else dict(state))
