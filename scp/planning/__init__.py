"""Phases, previews, plans, coverage and tool advice: code over the state, the journal and git."""
