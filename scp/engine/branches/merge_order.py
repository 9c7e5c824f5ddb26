"""Deciding which side of a fork is the trunk's. It goes first, so the IDs that it has published never change."""

from functools import cache, partial

from scp.engine.branches.journal_lines import WholeJournal
from scp.file_names import JOURNAL_FILE
from scp.repo import branches
from scp.store.journal import tips_of


def in_merge_order(journal: WholeJournal, trunk: str | None) -> list[str]:
    """The entry to build on, then the tips to bring in."""
    root, graph = journal.root, journal.graph
    line_at = cache(partial(_line_at, journal))

    def lines_of(ref: str) -> list[list[str]]:
        """The ref's line of descent when it was last sound, by each of git's two memories."""
        memories = branches.earlier_commits(root, ref, JOURNAL_FILE)
        lines = []
        for commits in memories:
            for commit in commits:
                if line_at(commit):
                    lines.append(line_at(commit))
                    break
        return lines

    published = [line for ref in branches.trunk_refs(root, trunk) for line in lines_of(ref)]
    witnesses = [set(line) for line in [*published, *lines_of("HEAD")]]
    tips = graph.tips()
    descents = {tip: set(graph.line_of_descent(tip)) for tip in tips}
    # A merge between two other branches may have put the trunk's own entries second.
    for line in published:
        if not any(line[-1] in descent for descent in descents.values()):
            descents[line[-1]] = set(line)
    first = max(descents, key=lambda name: [len(descents[name] & witness) for witness in witnesses])
    return [first, *(tip for tip in tips if tip != first)]


def _line_at(journal: WholeJournal, commit: str) -> list[str]:
    """A commit's line of descent, as far as this journal has it. Empty if the commit left a fork unsettled."""
    graph = journal.graph
    parents = dict(journal.parents_at(commit))
    tips = tips_of(parents)
    if len(tips) != 1 or _took_one_side(journal, commit):
        return []
    name = tips[0]
    while name not in graph:
        earlier = parents.pop(name, None)
        if not earlier:
            return []
        name = earlier[0]
    return graph.line_of_descent(name)


def _took_one_side(journal: WholeJournal, commit: str) -> bool:
    if branches.commit_of(journal.root, f"{commit}^2") is None:
        return False
    kept = journal.parents_at(commit).keys()
    return any(journal.parents_at(f"{commit}^{side}").keys() - kept for side in (1, 2))
