"""Calling a model: routing, retries, caps, the run-and-repair loop. Only `library` imports litellm."""
