#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"
readonly files=deploy/helm/plumb/files

promtool test rules tests/deploy/alerts_test.yaml
while read -r alert; do
  has "$(< tests/deploy/alerts_test.yaml)" "\"$alert\""
done < <(sed -n 's/.*- alert: //p' $files/alerts.yaml)

# The dashboard's queries are checked as recording rules.
{
  echo 'groups: [{name: dashboard, rules: ['
  grep -oP '"expr": "(\\.|[^"\\])*"' $files/dashboard.json |
    sed -E 's/\$__(rate_)?interval/5m/g' | nl | sed -E 's/ *([0-9]+)\t(.*)/{record: r\1, \2},/'
  echo ']}]'
} > "$scratch/dashboard.yaml"
checked=$(promtool check rules "$scratch/dashboard.yaml")
has "$checked" "SUCCESS: $(grep -c '"expr"' $files/dashboard.json) rules"
