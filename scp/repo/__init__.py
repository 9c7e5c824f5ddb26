"""The working tree: git, named commands and evidence."""
