- id: scp-check
  name: scp check
  description: Holds what is staged to the project's journal, state and invariants.
  entry: scp-continuity check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
