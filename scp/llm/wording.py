"""The texts that only a managed run or a second opinion sends."""

from pathlib import Path
from string import Template


def worded(name: str, **values: object) -> str:
    text = (Path(__file__).parent / "templates" / name).read_text(encoding="utf-8")
    return Template(text).substitute(values)
