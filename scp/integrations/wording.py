"""What a tool-using agent is told. Hooks use this, so it imports nothing heavy."""

from pathlib import Path


def wording(name: str) -> str:
    return (Path(__file__).parent / "texts" / name).read_text(encoding="utf-8").strip()
