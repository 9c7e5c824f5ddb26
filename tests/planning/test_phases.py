import pytest
from hypothesis import given
from hypothesis import strategies as st

from scp.errors import ScpError
from scp.model.sections import empty_state
from scp.planning.phases import phase_graph
from tests.kit import codes, tracked_bytes
from tests.planning.world import action, started


def graph_of(*actions, **state):
    return phase_graph({**empty_state(), "next_actions": list(actions), **state})


def reference_batches(size, edges):
    """By longest paths, relaxed until nothing moves. None if that never happens, as in a cycle."""
    depth = [0] * size
    for _ in range(size + 1):
        deeper = [max([0, *(depth[a] + 1 for a, b in edges if b == node)]) for node in range(size)]
        if deeper == depth:
            return [[str(n) for n in range(size) if depth[n] == level] for level in range(max(depth) + 1)]
        depth = deeper
    return None


@given(st.data(), st.integers(1, 14), st.booleans())
def test_batches_agree_with_a_reference_ordering(data, size, acyclic):
    order = data.draw(st.permutations(range(size)))
    pairs = data.draw(st.lists(st.tuples(st.integers(0, size - 1), st.integers(0, size - 1)), max_size=30))
    edges = {(order[a], order[b]) for a, b in pairs if (a < b if acyclic else a != b)}
    # Two actions a phase, so that phases can loop while no action does.
    actions = [action(n, str(n)) for n in order]
    actions += [action(100 + n, str(n), after=[a for a, b in edges if b == n]) for n in order]
    if (expected := reference_batches(size, edges)) is None:
        with pytest.raises(ScpError, match="wait for each other"):
            graph_of(*actions)
    else:
        assert graph_of(*actions).batches == expected


def test_a_cycle_between_phases_is_an_error_that_names_its_actions(root, scp):
    started(root, action(1, "1"), action(2, "2", after=[1]), action(3, "1", after=[2]))
    ran = scp("preview", "phases", "--json")
    assert (ran.code, codes(ran.json)) == (1, ["phase_cycle"])
    assert "A3 needs A2" in ran.out and "A2 needs A1" in ran.out


def test_a_dependency_passes_through_an_action_in_no_phase():
    assert graph_of(action(1, "b"), action(2, None, after=[1]), action(3, "a", after=[2])).edges == [
        ("b", "a")
    ]


def test_spellings_of_a_phase_are_one_phase():
    assert graph_of(action(1, "10"), action(2, "2"), action(3, "Phase 02")).batches == [["2", "10"]]


@pytest.mark.parametrize(
    ("second", "coupled"),
    [
        ({"files": ["./src/a.py"]}, True),
        ({"files": ["src/"]}, True),
        ({"files": ["**/*.py"]}, True),
        ({"text": "Tidy src/a.py"}, True),
        ({"text": "Use what Phase 1 builds"}, True),
        ({"text": "Use what A1 builds"}, True),
        ({"text": "Wait 1 day for phase 12 and phase 1.5"}, False),
        ({"files": ["src/ab.py", "*.py"]}, False),
        ({"files": ["src/a.py"], "after": [1]}, False),
        ({"files": ["src/a.py"], "after": [3]}, False),
    ],
)
def test_hidden_couplings(second, coupled):
    graph = graph_of(action(1, "1", files=["src/a.py"]), action(2, "2", **second), action(3, "3", after=[1]))
    assert [pair["phases"] for pair in graph.couplings] == ([["1", "2"]] if coupled else [])
    assert graph.stored()["hidden_coupling_count"] == coupled


def test_a_name_stays_text_in_mermaid_and_markdown():
    report = graph_of(action(1, '"] --> x\n```<b>')).report()
    assert report.mermaid == 'graph LR\n    p0["#34;#93; --#62; x #96;#96;#96;#60;b#62;"]'
    assert report.markdown().count("```") == 2 and "<b>" not in report.markdown()


@pytest.mark.parametrize("mode", [["phase", "1"], ["phases"], ["milestone"]])
def test_previews_change_nothing_and_write_only_their_own_markdown(root, scp, mode):
    started(root, action(1, "1", files=["library/loans.py"]))
    before = tracked_bytes(root)
    assert scp("preview", *mode).code == 0
    assert scp("preview", *mode, "-o", "project_state.json").code == 4
    assert tracked_bytes(root) == before
    assert [scp("preview", *mode, "-o", "out/preview.md").code for _ in range(2)] == [0, 0]
    assert (root / "out/preview.md").read_text() == scp("preview", *mode, "--format", "markdown").out


def test_a_project_without_phases_is_told_how_to_get_one(project, scp):
    for mode in ("phases", "milestone"):
        assert "scp plan NAME" in scp("preview", mode).out


def test_a_phase_is_found_by_its_number_unless_two_have_it(root, scp):
    names = ["01-loans", "1.5 Fines", "10 Desk", "2 Web", "2 App"]
    started(root, *(action(number, name) for number, name in enumerate(names, 1)))
    assert scp("preview", "phase", "1").out.startswith("Phase 01-loans")
    assert scp("plan", "1", "--objective", "Lend", "--json").json["phase"] == "01-loans"
    assert codes(scp("preview", "phase", "2", "--json").json) == ["unknown_phase"]
