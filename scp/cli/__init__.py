"""The command line: parse, call a room, print. It holds no rules."""
