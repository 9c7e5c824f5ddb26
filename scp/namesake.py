"""PyPI's `scp` is one file, `scp.py`, which this package hides. Its names still import through ours."""

import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

_ITS_NAMES = {
    "SCPClient",
    "SCPException",
    "SCP_COMMAND",
    "put",
    "get",
    "asbytes",
    "asunicode",
    "asunicode_win",
}


def lookup(name: str) -> object:
    if name in _ITS_NAMES and hasattr(module := _hidden_module(), name):
        return getattr(module, name)
    raise AttributeError(f"module 'scp' has no attribute {name!r}")


@cache
def _hidden_module() -> ModuleType | None:
    for folder in (Path(__file__).parent.parent, *map(Path, filter(None, sys.path))):
        spec = spec_from_file_location("_scp_over_ssh", folder / "scp.py")
        if (folder / "scp.py").is_file() and spec and spec.loader:
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
    return None
