"""A report as text, Markdown, GitHub annotations and SARIF."""
