# shellcheck shell=bash
# Sourced by each test of this folder, which then runs at the top of the project.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$PLUMB_BUILD:${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH:$PWD/.tools/bin
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "FAILED: $*" >&2; exit 1; }

# has TEXT WORDS, lacks TEXT WORDS
has() { [[ $1 == *"$2"* ]] || fail "line ${BASH_LINENO[0]}: '$2' is not in: $1"; }
lacks() { [[ $1 != *"$2"* ]] || fail "line ${BASH_LINENO[0]}: '$2' is in: $1"; }
