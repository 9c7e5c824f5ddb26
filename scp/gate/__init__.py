"""The gate. It does no I/O, and it compares states instead of trusting a patch's paths.

resolve   proposal + the version it was written against -> draft (patch, normalise, diff)
rebase    draft + the current version -> draft that fits it
judge     draft + policy + facts -> findings, by the functions in `rules/`
"""
