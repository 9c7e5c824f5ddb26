"""Where a project is kept: one small protocol, and the stores that meet it."""
