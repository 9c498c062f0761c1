function __plumb_words
    set -l typed (commandline --tokenize --cut-at-cursor --current-process)
    set -l begun (commandline --cut-at-cursor --current-token)
    $typed[1] completion words -- $typed[2..] "$begun" 2>/dev/null
end
complete --command plumb --no-files --arguments '(__plumb_words)'
complete --command plumb --condition 'test -z (__plumb_words)[1]' --force-files
