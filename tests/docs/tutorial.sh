#!/usr/bin/env bash
# Follows the tutorial as a reader would: starts the sandbox, and runs each `sh` block of the page.
source "$(dirname "$0")/../deploy/common.sh"
readonly page=docs/getting-started/first-vpa.md

# blocks LANGUAGE
blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$page"; }

coproc sandbox { exec plumb-sandbox up; }
trap 'kill "$sandbox_PID"; wait; rm -rf "$scratch"' EXIT
while read -r -u "${sandbox[0]}" line && [[ $line != Ctrl-C* ]]; do
  [[ $line != export\ * ]] || echo "$line" >> "$scratch/commands"
done
grep -qs KUBECONFIG= "$scratch/commands" || fail "the sandbox did not start"

blocks sh >> "$scratch/commands"
bash -euo pipefail "$scratch/commands" | tee "$scratch/output"

# The sample tables of the VPA and its pods show the amounts that the reader will see.
amounts=$(blocks text | grep '^web' | grep -oE '\b[0-9]+(m|Mi)\b' | sort -u)
for amount in $amounts; do has "$(< "$scratch/output")" "$amount"; done
