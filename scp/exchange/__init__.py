"""Bringing memory in and handing it on: importers, Resume Packs, the pause file and savepoints."""
