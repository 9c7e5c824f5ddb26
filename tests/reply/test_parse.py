import json

import pytest

from scp.reply.parse import parse_reply
from tests.kit import add, patch, reply

PROPOSAL = patch(add("/risks/-", "Damp"))
TEXT = json.dumps(PROPOSAL)
OTHER = json.dumps(patch(add("/risks/-", "Mice")))


@pytest.mark.parametrize(
    "style",
    ["({n}) {NAME}", "## {n}. {Name}", "**{NAME}:**", "### {Name}", "{n}) {name}:", "**({n}) {NAME}**",
     "=== {NAME} ===", "Section {n}: {Name}", "<{tag}>", "## 📦 {Name}", "{n}. **{Name}**", "# {Name} (as asked)"],
)  # fmt: skip
def test_heading_styles(style):
    def heading(n, name):
        return style.format(n=n, NAME=name.upper(), Name=name.title(), name=name, tag=name.replace(" ", "_"))

    parsed = parse_reply(
        f"{heading(1, 'work output')}\n  Done.\n\n{heading(2, 'state update proposal')}\n{TEXT}"
    )
    assert (parsed.work_output, parsed.proposal) == ("  Done.", PROPOSAL)


ONE_MEANING = {
    "bare": TEXT,
    "fenced": f"```json\n{TEXT}\n```",
    "tildes": f"STATE UPDATE PROPOSAL\n~~~\n{TEXT}\n~~~",
    "no closing fence": f"STATE UPDATE PROPOSAL\n```json\n{TEXT}",
    "on the heading's line": f"WORK OUTPUT: Done.\nSTATE UPDATE PROPOSAL: {TEXT}",
    "among prose": f"Here it is:\n```json\n{TEXT}\n```\nUse {{name}} or [1].",
    "the proposal first": f"STATE UPDATE PROPOSAL\n{TEXT}\nWORK OUTPUT\n{OTHER}",
    "twice the same": f"STATE UPDATE PROPOSAL\n{TEXT}\nAgain:\n{TEXT}",
    "all in a fence": f"````markdown\n{reply(PROPOSAL)}````",
    "a draft in thought": f"<thinking>\nSTATE UPDATE PROPOSAL\n{OTHER}\n</thinking>{TEXT}",
    "a thought that the template opened": f"{OTHER}\n</think>\n{TEXT}",
    "trailing commas": '{"pmp_updates": [{"op": "add", "path": "/risks/-", "value": "Damp",},],}',
    "comments": '{ // why\n"pmp_updates": [ /* one */ {"op": "add", "path": "/risks/-", "value": "Damp"}] # end\n}',
    "Python": repr(PROPOSAL),
    "bare keys": '{pmp_updates: [{op: "add", path: "/risks/-", value: "Damp"}]}',
    "a list as a string": json.dumps({"pmp_updates": json.dumps(PROPOSAL["pmp_updates"])}),
    "only the operations": json.dumps(PROPOSAL["pmp_updates"]),
    "both sections in one object": json.dumps({"work_output": "Done.", "state_update_proposal": PROPOSAL}),
    "the proposal as a string": json.dumps({"WORK OUTPUT": "Done.", "STATE UPDATE PROPOSAL": TEXT}),
    "copied from a web page": reply(PROPOSAL).replace(" ", "\xa0"),
    "copied from a terminal": reply(PROPOSAL).replace("(2)", "\x1b[1m(2)").replace("[\n", "[\x1b[0m\n"),
    "words after the heading": reply(PROPOSAL).replace("PROPOSAL", "PROPOSAL for v6"),
    "after a long rule": "-" * 200 + "\n" + reply(PROPOSAL),
    "a later number": f"## 4. State Update Proposal (JSON, as the contract in the prompt asks)\n{TEXT}",
    "fences inside a Markdown block": reply(PROPOSAL, "```markdown\n# Use\n```bash\nmake\n```\n```"),
    "CR alone": "\ufeff" + reply(PROPOSAL).replace("\n", "\r"),
}


@pytest.mark.parametrize("text", ONE_MEANING.values(), ids=ONE_MEANING)
def test_what_has_one_meaning_is_read(text):
    assert parse_reply(text).proposal == PROPOSAL


REFUSED = {
    "empty": ("", "no_proposal"),
    "prose": ("All done, {name}.", "no_proposal"),
    "a sample in the work alone": (f"WORK OUTPUT\n{TEXT}", "no_proposal"),
    "a heading inside a fence": (f"WORK OUTPUT\n````\n{reply(PROPOSAL)}````", "no_proposal"),
    "words under the heading": ("STATE UPDATE PROPOSAL\nNothing changes.", "no_proposal"),
    "two proposals": (f"STATE UPDATE PROPOSAL\n{TEXT}\nor\n{OTHER}", "ambiguous_proposal"),
    "two sections": (f"STATE UPDATE PROPOSAL\n{TEXT}\nSTATE UPDATE PROPOSAL\n{OTHER}", "ambiguous_proposal"),
    "two with no heading": (f"{TEXT}\n{OTHER}", "ambiguous_proposal"),
    "a stray brace": (
        f'STATE UPDATE PROPOSAL\n{TEXT},"new_decisions": [{{"id": "D9"}}]}}',
        "ambiguous_proposal",
    ),
    "a part in a block of its own": (
        f"{TEXT}\n**new_decisions:**\n```json\n[{{}}]\n```",
        "ambiguous_proposal",
    ),
    "cut off": (TEXT[:-1], "truncated_reply"),
    "a second one cut off": (f"STATE UPDATE PROPOSAL\n{TEXT}\n{OTHER[:30]}", "truncated_reply"),
    "cut off at the heading": ("WORK OUTPUT\nx\nSTATE UPDATE PROPOSAL\n```json\n", "truncated_reply"),
    "cut off in thought": (f"<think>{TEXT}", "truncated_reply"),
    "a missing comma": ('{"pmp_updates": [] "changelog": []}', "invalid_json"),
    "an ellipsis": ('STATE UPDATE PROPOSAL\n{"pmp_updates": [...]}', "invalid_json"),
    "NaN": ('{"pmp_updates": [NaN]}', "invalid_json"),
    "a repeated key": ('{"changelog": [], "changelog": []}', "schema"),
    "deep": ('{"changelog": ' + "[" * 100_000, "too_large"),
    "huge": ("é" * (4 * 2**20 + 1), "too_large"),
}


@pytest.mark.parametrize(("text", "code"), REFUSED.values(), ids=REFUSED)
def test_what_has_two_meanings_or_is_cut_off_is_refused(text, code):
    assert parse_reply(text).problem.code == code


def test_the_work_output_comes_back_intact():
    work = f"# A\n\n    in  \nWork output is below.\n```\n<think>x</think>\nWORK OUTPUT\n{OTHER}\n```\n</b> "
    assert parse_reply(reply(PROPOSAL, work + "\nEnd")).work_output == work + "\nEnd"


def test_strings_are_never_repaired():
    value = "a // b, /* c */ ,] 'd' True # e ``` \\ \""
    assert parse_reply(reply(patch(add("/risks/-", value)))).proposal["pmp_updates"][0]["value"] == value
    assert parse_reply(repr(patch(add("/risks/-", value)))).proposal["pmp_updates"][0]["value"] == value


def test_work_that_looks_like_a_heading_or_follows_the_proposal_is_kept():
    work = "* State update proposal: the JSON part\n<reasoning>a template</reasoning>\nEnd"
    assert parse_reply(reply(PROPOSAL, work) + "Migrate first.").work_output == f"{work}\n\nMigrate first."
