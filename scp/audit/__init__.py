"""The CI gate and the audit. They judge a project as it is, and never mend or write it."""
