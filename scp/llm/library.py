"""Importing litellm without what it does to a process by default."""

import logging
import os
import sys
import threading
from importlib import import_module
from typing import Any

from scp.codes import Code
from scp.errors import ProviderError, how_to_install

# DEV mode loads a .env file, and JSON_LOGS takes over the root logger and the exception hooks.
_WHILE_IMPORTING = {"LITELLM_MODE": "PRODUCTION", "JSON_LOGS": ""}
# Without these it downloads tables, some at import and some on first use.
_BUNDLED_TABLES = ("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS")
_lock = threading.Lock()


def load_litellm() -> Any:
    """A host that imported litellm itself keeps its own set-up of it."""
    with _lock:
        library: Any = import_module("litellm") if sys.modules.get("litellm") else _first_import()
    library.suppress_debug_info = True
    return library


def _first_import() -> Any:
    before = {name: os.environ.get(name) for name in _WHILE_IMPORTING}
    os.environ.update(_WHILE_IMPORTING)
    for name in _BUNDLED_TABLES:
        os.environ.setdefault(name, "True")
    try:
        litellm: Any = import_module("litellm")
    except ImportError as error:
        raise ProviderError(
            f"Calling a model needs the llm extra ({error.name or 'litellm'} is not installed).",
            fix=how_to_install("llm"),
            code=Code.MISSING_EXTRA,
        ) from None
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
    litellm.disable_hf_tokenizer_download = True
    _tidy_loggers()
    return litellm


def _tidy_loggers() -> None:
    for name, logger in list(logging.root.manager.loggerDict.items()):
        if not isinstance(logger, logging.Logger):
            continue
        if name.startswith("LiteLLM"):
            if not os.environ.get("LITELLM_LOG"):
                # It logs whole prompts, and errors in which a provider quotes the key.
                logger.handlers = []
                logger.setLevel(logging.CRITICAL + 1)
        elif name != "httpx":
            # httpx logs each address, which can hold a key, so it keeps litellm's redacting filter.
            logger.filters = [one for one in logger.filters if not type(one).__module__.startswith("litellm")]
