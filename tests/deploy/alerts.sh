#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"
readonly files=deploy/helm/plumb/files

promtool test rules tests/deploy/alerts_test.yaml
while read -r alert; do
  has "$(< tests/deploy/alerts_test.yaml)" "\"$alert\""
  has "$(< $files/alerts.yaml)" "runbook_url: docs/how-to/troubleshoot.md#${alert,,}"
  has "$(< docs/how-to/troubleshoot.md)" "### $alert"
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

# Replica a counts 2 in a new series and 1 in an old one, and b 1 since a restart. What c counted
# before it was first scraped is no news.
for counter in vpa_updater_{evicted,in_place_updated}_pods_total plumb_oom_kills_total; do
  query=$(grep -oP "\"expr\": .*$counter.*\"" $files/dashboard.json)
  query=${query//\$job/plumb}
  query=${query//\$cluster/}
  query=${query//\$namespace/}
  cat > "$scratch/events.yaml" << END
tests:
  - interval: 1m
    input_series:
      - {series: 'plumb_build_info{job="plumb", instance="a"}', values: 1 1 1}
      - {series: 'plumb_build_info{job="plumb", instance="b"}', values: 1 1 1}
      - {series: '$counter{job="plumb", instance="a", vpa_name="new"}', values: _ 2 2}
      - {series: '$counter{job="plumb", instance="a", vpa_name="old"}', values: 5 5 6}
      - {series: '$counter{job="plumb", instance="a", vpa_name="idle"}', values: 7 7 7}
      - {series: '$counter{job="plumb", instance="b"}', values: 9 0 1}
      - {series: '$counter{job="plumb", instance="c"}', values: _ _ 50}
    promql_expr_test:
      - {${query//\$__interval/2m}, eval_time: 2m, exp_samples: [{labels: '{}', value: 4}]}
END
  promtool test rules "$scratch/events.yaml"
done
