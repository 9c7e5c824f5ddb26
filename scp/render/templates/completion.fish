for name in scp scp-continuity
    complete -c $name -a '(scp-continuity completion fish --after (commandline -opc)[2..-1] 2>/dev/null)'
end
