"""Handing each file of an import to the reader for its kind."""

from collections.abc import Sequence
from dataclasses import replace

from scp.importers.adr.file_kinds import is_a_template, reasons_to_skip
from scp.importers.adr.logs import read_records
from scp.importers.adr.record import Adr
from scp.importers.files import File
from scp.importers.memory.items import MemoryItem, Reading, Skipped
from scp.importers.memory.kinds import FOLDERS, ORDER, Kind, is_in_rule_folder, kind_of
from scp.importers.memory.packs import read_resume_pack
from scp.model import sections as s
from scp.model.decision import OUTSIDE
from scp.model.stored import StoredArtifact
from scp.progress import track
from scp.repo.instruction_files import make_stamp


def read_files(files: Sequence[File], reading: Reading) -> None:
    """Add to `reading` what the files hold, and why any is left."""
    candidates: dict[str, list[Adr]] = {}
    memory: list[tuple[Kind, File]] = []
    for file in track(files, "Reading files"):
        kind = kind_of(file.path, is_named=file.is_named)
        folders = file.source.split("/")[:-1]
        tool = next((name for name in folders if name in FOLDERS), None)
        pack = read_resume_pack(file.text, file.source) if file.is_named else None
        log = _log_entries(file) if kind == "decisions" else []
        if pack:
            reading.add(pack)
        elif tool and not file.is_named and {"milestones", "archive", "templates"} & set(folders):
            reading.skipped.append(Skipped(file.source, "it is archived, or a template"))
        elif log:
            candidates[file.source] = log
        elif kind and (file.is_named or tool or is_in_rule_folder(file.path)):
            memory.append((kind, file))
        elif kind:
            reading.skipped.append(Skipped(file.source, "it is a memory file: import it by its name"))
        elif tool and not file.is_named and not any("adr" in name or "decisions" in name for name in folders):
            reading.skipped.append(Skipped(file.source, f"it is not one of the main files of {tool}"))
        else:
            candidates[file.source] = read_records(file.text, file.source)
    _take_records(candidates, reading)
    if memory:
        _take_memory(memory, reading)


def _log_entries(file: File) -> list[Adr]:
    """A log that is only a table or a list has none."""
    return [adr for adr in read_records(file.text, file.source) if adr.shares_file or adr.number is not None]


def _take_records(candidates: dict[str, list[Adr]], reading: Reading) -> None:
    reasons = reasons_to_skip(candidates)
    for source, records in candidates.items():
        if source in reasons:
            reading.skipped.append(Skipped(source, reasons[source]))
            continue
        for record in records:
            if record.shares_file and (is_a_template(record) or record.offers_choices):
                reading.skipped.append(Skipped(source, "this entry is a template", record.line))
            else:
                reading.records.append(record)


def _take_memory(memory: list[tuple[Kind, File]], reading: Reading) -> None:
    from scp.importers.memory.placement import read_memory

    kinds = {kind for kind, _ in memory}
    decided: list[Adr] = []
    for kind, file in sorted(memory, key=lambda pair: ORDER.index(pair[0])):
        read = read_memory(file.text, file.source, kind, kinds)
        # What was left stays within reach: a session is given the parts of an artifact that bear on its task.
        artifact: StoredArtifact = {"path": file.source}
        is_empty = is_in_rule_folder(file.path) and not (read.items or read.skipped)
        if kind in ("rules", "constitution") and not is_empty:
            artifact["topics"] = [make_stamp(file.text)]
        if (read.skipped or "topics" in artifact) and not file.source.startswith(OUTSIDE):
            read.items.append(MemoryItem(s.ARTIFACTS, artifact, file.source))
        # A prompt favours the newest decisions, so the weightiest file's go last.
        decided = [*read.records, *decided]
        reading.add(replace(read, records=[]))
    reading.records += decided
