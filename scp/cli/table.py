"""Every command, grouped by what a person is doing. A command's module is imported only when it runs."""

GROUPS = {
    "Every day": {
        "session start": "Print the prompt that starts a session",
        "session close": "Gate a model's reply and record its proposal",
        "status": "Show where the project stands",
        "review": "Show the proposals that wait for a person",
        "approve": "Apply a pending proposal",
    },
    "Set up": {
        "init": "Start a project here",
        "demo": "Watch the gate at work in a temporary project",
        "template": "Print a blank pack, a blank decision or the closeout prompt",
        "schema": "Print the JSON Schema of a stored format",
        "completion": "Print a shell completion script",
    },
    "Look things up": {
        "show": "Print the state, or one item in full",
        "why": "Tell the history and the reasons behind an ID",
        "log": "List the versions",
        "diff": "Show what changed between two versions",
    },
    "Change the state yourself": {
        "add": "Add an action, a risk, a question or another item",
        "done": "Mark an action as done",
        "decide": "Record a decision",
        "invariant": "Add, change or retire an invariant",
        "reject": "Refuse a pending proposal",
        "revert": "Undo one version",
    },
    "Repair": {
        "reconcile": "Put a hand edit of the state through the gate, or drop it",
        "render": "Write the pack, the decisions and the changelog again",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
FIRST_WORDS = {name.split()[0] for name in COMMANDS}
VALUE_OPTIONS = ("-C", "--store", "--project", "--agent")
"""The options that may stand before a command and take a value."""


def module_name(command: str) -> str:
    return "scp.cli.commands." + command.replace(" ", "_").replace("import", "import_")


def split_command(argv: list[str]) -> tuple[str | None, list[str]]:
    """The command that the arguments name, and the arguments without it."""
    place = 0
    while place < len(argv) and argv[place].startswith("-"):
        place += 2 if argv[place] in VALUE_OPTIONS else 1
    for length in (2, 1):
        if len(words := argv[place : place + length]) == length and " ".join(words) in COMMANDS:
            return " ".join(words), [*argv[place + length :], *argv[:place]]
    return None, argv[place:]
