#!/usr/bin/env bash
# Each shell completes with the script that the program prints for it.
source "$(dirname "$0")/common.sh"
PATH=$scratch:$PWD/cli/completion:$PATH
ln -s "$PLUMB_BUILD/plumb" "$scratch/kubectl-plumb"
for shell in bash fish zsh; do plumb completion $shell > "$scratch/$shell"; done

# Each takes the words after the program's name, of which the last is to be completed.
in_bash() {
  # shellcheck source=/dev/null
  source "$scratch/bash"
  COMP_WORDS=(plumb "$@") COMP_CWORD=$#
  _plumb plumb
  echo "${COMPREPLY[*]}"
}
in_fish() {
  # shellcheck disable=SC2016
  HOME=$scratch fish --no-config -c 'source $argv[1]; complete -C "$argv[2]"' "$scratch/fish" "plumb $*"
}
# zsh completes only on a terminal, so its side of the exchange is played here.
in_zsh() {
  zsh -fc 'compdef() { :; }; _describe() { print -rl -- ${(P)2}; }
    source $1; words=(plumb "${@:2}"); CURRENT=$#words; _plumb' zsh "$scratch/zsh" "$@"
}
in_kubectl() { kubectl __complete plumb "$@" 2> /dev/null; }

for complete in in_bash in_fish in_zsh in_kubectl; do
  has "$($complete '')" updater
  has "$($complete rec)" recommender
  lacks "$($complete rec)" updater
  has "$($complete run --certificate-)" --certificate-lifetime
  lacks "$($complete updater --)" --certificate-lifetime
  has "$($complete completion f)" fish
done
has "$(in_zsh rec)" "recommender:Recommend"

if said=$(plumb completion powershell 2>&1); then fail "an unknown shell is accepted"; fi
has "$said" "bash, fish or zsh"
