"""Wiring the check into git and GitHub. This is the one part of the room that writes files."""
