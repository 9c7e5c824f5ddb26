#!/bin/sh
# A round trip through a chat window, in a temporary folder. The reply is written out here in the model's place.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
scp-continuity init --objective "Lend books"

# Paste this prompt into the chat.
scp-continuity session start --task "Cut the number of late returns" > prompt.txt

# Save the model's whole reply.
cat > reply.md <<'REPLY'
CONSISTENCY CHECK
- I will not change: the objective

(1) WORK OUTPUT
Send a reminder on day 18.

(2) STATE UPDATE PROPOSAL
```json
{"pmp_updates": [{"op": "add", "path": "/next_actions/-",
                  "value": {"text": "Send reminders", "done_when": "A member is reminded on day 18"}}]}
```
REPLY
scp-continuity session close reply.md

# The next chat, with any model, starts from there.
scp-continuity session start | grep "Send reminders"
