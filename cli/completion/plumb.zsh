#compdef plumb kubectl-plumb
_plumb() {
  local -a choices
  choices=(${(f)"$($words[1] completion words -- "${(@)words[2,CURRENT]}" 2> /dev/null)"})
  choices=("${(@)choices//:/\\:}")
  choices=("${(@)choices/$'\t'/:}")
  _describe plumb choices || _files
}
# It is either loaded from $fpath as the function itself, or sourced.
if [[ $funcstack[1] == _plumb ]]; then _plumb; else compdef _plumb plumb kubectl-plumb; fi
