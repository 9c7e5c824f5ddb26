# >>> scp check @NAME@ (delete these lines to remove it)
if [ -e @FOLDER@/.scp/journal.jsonl ] || [ -e @FOLDER@/project_state.json ] || [ -e @FOLDER@/scp.toml ]; then
    "$(command -v scp-continuity || printf %s @PROGRAM@)" check --staged -C ./@FOLDER@ || exit 1
fi
# <<< scp check @NAME@
