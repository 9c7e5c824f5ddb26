"""The data: state, decisions, proposals, changes, findings and journal entries. Pure."""
