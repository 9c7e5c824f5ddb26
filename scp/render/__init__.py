"""Text made from the state: the pack, decision records, the changelog and prompts. Pure."""
