# shellcheck shell=bash
_plumb() {
  mapfile -t COMPREPLY < <("$1" completion words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null |
    cut -f 1)
}
complete -o default -F _plumb plumb kubectl-plumb
