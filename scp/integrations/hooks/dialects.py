"""Each host's words for the same few answers."""

Reply = dict[str, object]

_NEEDS_A_PERSON = (
    "This command approves a protected change to the project's memory, which only a person may do."
)


def inject(host: str, text: str) -> Reply:
    if host == "cursor":
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def keep_working(host: str, reason: str) -> Reply:
    return {"followup_message": reason} if host == "cursor" else {"decision": "block", "reason": reason}


def object_to(host: str, file: str | None) -> Reply:
    """Deny an edit of `file` or, with none, hold an approval for a person."""
    if file:
        decision = "deny"
        reason = (
            f"{file} belongs to the project's memory, which is never edited directly. Send the change with the "
            "scp_propose tool, or with `scp-continuity session close`. After a git merge, run `scp-continuity merge`."
        )
    elif host in ("claude", "gemini"):
        decision, reason = "ask", _NEEDS_A_PERSON
    else:
        # These hosts cannot ask: they would simply run the command.
        decision = "deny"
        reason = f"{_NEEDS_A_PERSON} Leave the proposal pending, and ask the user to approve it in their own terminal."
    if host == "cursor":
        return {"permission": decision, "agent_message": reason, "user_message": reason}
    if host == "gemini":
        return {"decision": decision, "reason": reason, **({"systemMessage": reason} if not file else {})}
    verdict = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}
