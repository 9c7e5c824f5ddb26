"""Holding the imported rules to the instruction files that they came from."""

from scp.model.finding import Finding
from scp.model.stored import StoredState
from scp.model.warnings import as_findings
from scp.repo.instruction_files import find_changed_instructions
from scp.repo.tree import Tree


def instruction_findings(tree: Tree, state: StoredState) -> list[Finding]:
    if not state["artifacts"]:
        return []
    from scp.importers.memory.drift import find_dropped_rules

    return [*as_findings(find_changed_instructions(tree.read, state)), *find_dropped_rules(tree.read, state)]
