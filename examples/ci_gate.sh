#!/bin/sh
# Set up the CI gate in a temporary repository, then run its check on an honest branch and a tampered one.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
commit() { git add -A && git -c user.name=Example -c user.email=example@example.com commit -q -m "$1"; }

git init -q -b main
echo '{"objective": "Lend books", "invariants": ["A loan lasts 21 days"]}' > project_state.json
scp-continuity init
scp-continuity install github
commit "Start the project's memory"

git switch -q -c feature
scp-continuity add risk "Reminders may go unread"
commit "Note a risk"
# The workflow runs this check on each pull request, against its base.
scp-continuity check --base main

sed 's/21 days/90 days/' project_state.json > edited && mv edited project_state.json
commit "Change an invariant by hand"
status=0
scp-continuity check --base main || status=$?
echo "The tampered branch exits with $status."
test "$status" = 1
