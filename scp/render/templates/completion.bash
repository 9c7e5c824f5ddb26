_scp_continuity() {
    local words
    words=$(scp-continuity completion bash --after "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
    COMPREPLY=($(compgen -W "$words" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _scp_continuity scp scp-continuity
