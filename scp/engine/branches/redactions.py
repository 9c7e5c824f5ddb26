"""Keeping a redaction's text out when an older branch is merged.

No entry holds the text. Git has the lines as they were, and comparing the two shows what was taken out.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

from scp.engine.branches.journal_lines import journal_at
from scp.engine.entries import next_head, redaction_fields
from scp.engine.workspace import Workspace
from scp.errors import DamagedError
from scp.file_names import JOURNAL_FILE, PENDING_FOLDER
from scp.model.draft import Draft
from scp.model.entry import Entry
from scp.model.proposed import Pending, Redaction
from scp.model.redactor import Redactor, find_removed_texts
from scp.repo.git import git, prefix
from scp.repo.tree import GitTree
from scp.store.graph import Graph
from scp.store.history import RESTORE
from scp.store.journal import PADDING, UNNAMED, links_of
from scp.store.pending_file import parse_pending
from scp.store.protocol import Head
from scp.store.rewriting import redact_entries, texts_between

_CARRIED = "An earlier redaction also applies to versions that this merge brings."


@dataclass
class Carried:
    """What a merge does on behalf of earlier redactions."""

    redactor: Redactor = field(default_factory=lambda: Redactor([]))
    states: dict[str, str] = field(default_factory=dict)
    """The new hash of each state that was redacted, by its old one."""


def carry_redactions(
    root: Path,
    graph: Graph,
    data: bytes,
    incoming: Iterable[str],
    read_proposals: Callable[[], list[Pending]],
) -> Carried:
    """Redact the graph's entries that were written with no knowledge of a redaction. `data` is the file."""
    if not graph.survey.redactions:
        return Carried()
    if graph.survey.unnamed:
        raise DamagedError(f"A line of {JOURNAL_FILE} is damaged: {UNNAMED}.", fix=RESTORE, file=JOURNAL_FILE)
    redactions = list(graph.survey.redactions.values())
    states = {
        old: new for entry in redactions if entry.redaction for old, new in entry.redaction.states.items()
    }
    known_to_all = set.intersection(*(graph.ancestors(tip) for tip in graph.tips()))
    unknown = [entry for entry in redactions if entry.hash not in known_to_all]
    if graph.survey.unredacted:
        unknown = redactions
    if not unknown and not any(may_hold_text(proposal, redactions) for proposal in read_proposals()):
        return Carried(states=states)

    entries = dict(graph)
    other_forms = [data.split(b"\n"), *(journal_at(root, revision) for revision in ["HEAD", *incoming])]
    redactor = find_redactor(root, entries, redactions, other_forms)
    if unknown:
        altered = redact_entries(entries, redactor, spared=_written_after(graph, unknown))
        graph.replace(altered)
        states |= {entries[name].state_hash: entry.state_hash for name, entry in altered.items()}
    return Carried(redactor, states)


def may_hold_text(proposal: Pending, redactions: Iterable[Entry]) -> bool:
    """Whether it was written on a version from before one of the redactions."""
    return any(proposal.base_version < entry.version for entry in redactions)


def find_redactor(
    root: Path,
    entries: Mapping[str, Entry],
    redactions: Collection[Entry],
    journals: Iterable[list[bytes]] = (),
) -> Redactor:
    """What the redactions took out, as far as git and these other forms of the journal show it."""
    commits = _commits_around(root, redactions)
    in_git = (journal_at(root, commit) for commit in commits)
    named = {pair for entry in redactions if entry.redaction for pair in entry.redaction.lines.items()}
    hashes = {name for name, _ in named} & entries.keys()
    forms = {name: {entries[name].digest: entries[name]} for name in hashes}
    for lines in [*journals, *in_git]:
        for entry in _entries_among(lines, hashes):
            forms[entry.hash][entry.digest] = entry
    pairs = []
    for name, by_digest in forms.items():
        # Anyone can write an altered line, so only the original and those that are named count.
        known = [entry for digest, entry in by_digest.items() if digest is None or (name, digest) in named]
        pairs += [(old, new) for old, new in permutations(known, 2) if new.digest]
    return Redactor(texts_between(pairs) | _texts_of_proposals(root, commits, redactions))


def name_altered_lines(workspace: Workspace, graph: Graph, head: Head, carried: Carried) -> Head:
    """Add an entry that names each altered line which no redaction on the head's own line names."""
    if not graph.survey.altered:
        return head
    lines = dict(graph.survey.altered)
    for entry in graph.walk(head.entry.hash, mentioning='"redaction":'):
        named = entry.redaction.lines if entry.redaction else {}
        lines = {name: digest for name, digest in lines.items() if named.get(name) != digest}
    if not lines:
        return head
    redaction = Redaction(reason=_CARRIED, lines=lines, states=carried.states)
    head = next_head(head, redaction_fields(workspace, "merge", redaction), Draft())
    graph.add(head.entry)
    return head


def _commits_around(root: Path, redactions: Iterable[Entry]) -> list[str]:
    """The commits that brought the redactions, and their parents."""
    commits = []
    for entry in redactions:
        if entry.approval:
            needle = f'-S"hash":"{entry.hash}"'
            commits += (git(root, "log", "--all", "--format=%H %P", needle, "--", JOURNAL_FILE) or "").split()
    return list(dict.fromkeys(commits))


def _texts_of_proposals(root: Path, commits: Iterable[str], redactions: Iterable[Entry]) -> set[str]:
    """A text may have stood only in a proposal that waited, and an older branch may have approved that."""
    approved = [entry.redaction for entry in redactions if entry.redaction and entry.approval]
    named = [pair for redaction in approved for pair in redaction.proposals.items()]
    if not named:
        return set()
    forms = {}
    for commit in commits:
        tree = GitTree.of_commit(root, commit, prefix(root))
        for name, data in tree.read_each(tree.under(PENDING_FOLDER)):
            with suppress(DamagedError):
                proposal = parse_pending(data or b"", name)
                forms[proposal.digest] = proposal.stored()
    return find_removed_texts((forms.get(old), forms.get(new)) for old, new in named)


def _entries_among(lines: Iterable[bytes], hashes: Collection[str]) -> Iterator[Entry]:
    for raw in lines:
        line = raw.strip(PADDING)
        links = links_of(line)
        if links and links[0] in hashes:
            with suppress(ValueError):
                yield Entry.parse(line.decode())


def _written_after(graph: Graph, redactions: Iterable[Entry]) -> set[str]:
    """The entries that follow all of these redactions. Whoever wrote the text there again meant to."""
    return set.intersection(*(graph.descendants(entry.hash) for entry in redactions))
