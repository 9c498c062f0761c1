#!/usr/bin/env bash
# What can be told of the chart without a cluster. The suite Install does the rest.
source "$(dirname "$0")/common.sh"
readonly chart=deploy/helm/plumb

render() { helm template plumb $chart --namespace plumb "$@"; }

# refuses CULPRIT ARGUMENT...
refuses() {
  local said
  if said=$(render "${@:2}" 2>&1); then fail "the chart accepts ${*:2}"; fi
  has "$said" "$1"
}

helm lint --quiet --strict $chart
has "$(< $chart/Chart.yaml)" "appVersion: $PLUMB_VERSION"

scripts/render-manifest "$scratch/plumb.yaml"
diff deploy/plumb.yaml "$scratch/plumb.yaml" || fail "deploy/plumb.yaml is stale; run make manifest"
diff <(grep '^kind:' deploy/plumb.yaml | sort) \
  <({ echo 'kind: Namespace'; helm template plumb $chart --namespace plumb; } | grep '^kind:' | sort) ||
  fail "scripts/render-manifest leaves out a template"

everything=(--set "certManager.enabled=true,hostNetwork=true,debug.enabled=true,flags.v=2"
  --set "metrics.serviceMonitor.enabled=true,metrics.alerts.enabled=true"
  --set "metrics.dashboard.enabled=true")
whole=$(render "${everything[@]}")
[[ $whole == "$(render "${everything[@]}")" ]] || fail "the chart renders differently each time"
lacks "$whole" helm.sh/hook
has "$whole" 'job="plumb", namespace="plumb"'
has "$whole" 'reinvocationPolicy: IfNeeded'
has "$whole" 'dnsPolicy: ClusterFirstWithHostNet'
has "$whole" '--debug-address=127.0.0.1:'
has "$whole" 'runbook_url: docs/how-to/troubleshoot.md#plumbhasnoleader'
has "$whole" PlumbReplicasMissing

renamed=$(render "${everything[@]}" --show-only templates/monitoring.yaml \
  --set metrics.clusterLabel=site,replicas=1,metrics.alerts.runbookUrl=https://wiki.test/plumb |
  tr -s ' \n' ' ')
has "$renamed" 'by (site, job, namespace)'
has "$renamed" 'label_values(plumb_build_info, site)'
has "$renamed" 'runbook_url: https://wiki.test/plumb#plumbhasnoleader'
for gone in '(cluster' 'cluster=' docs/how-to PlumbReplicasMissing; do lacks "$renamed" "$gone"; done

has "$(render)" --debug-address=127.0.0.1:8945
for closing in hostNetwork=true debug.enabled=false metrics.port=8945; do
  lacks "$(render --set $closing)" --debug-address
done
has "$(render --set flags.debug-address=:9000)" --debug-address=:9000

# Helm reads numbers as floats, and would print this one as 1.048576e+08.
printf '%s\n' 'flags: {oom-min-bump-up-bytes: 104857600, history-cpu-metric: "a{b=\"c: d\"}"}' \
  'namespaces: ["123", "no"]' > "$scratch/values.yaml"
typed=$(render --values "$scratch/values.yaml")
has "$typed" '"--oom-min-bump-up-bytes=104857600"'
has "$typed" '"--history-cpu-metric=a{b=\"c: d\"}"'
has "$typed" '"--vpa-object-namespaces=123,no"'

lacks "$(< deploy/plumb.yaml)" external.metrics
following=$(render --set flags.storage=prometheus,flags.use-external-metrics=true \
  --set aggregateToView=false)
has "$following" external.metrics.k8s.io
has "$following" verticalpodautoscalercheckpoints
lacks "$(render --set flags.storage=prometheus,mode=recommend,aggregateToView=false)" \
  verticalpodautoscalercheckpoints

# with_gates GATES
with_gates() { render --set-json "flags={\"feature-gates\": \"$1\"}"; }
readonly patches_pods='resources: [pods], verbs: [patch]'
for gates in CPUStartupBoost=true 'InPlace=true, CPUStartupBoost = 1' AllAlpha=True; do
  has "$(with_gates "$gates")" "$patches_pods"
done
for gates in '' InPlace=true CPUStartupBoost=false,AllAlpha=true AllBeta=true; do
  lacks "$(with_gates "$gates")" "$patches_pods"
done
readonly probes='resources: [verticalpodautoscalers], verbs: [create]'
lacks "$(render --set flags.probe-webhook=false)" "$probes"
lacks "$(render --set flags.use-admission-controller-status=false)" "$probes"
has "$(render --set flags.use-admission-controller-status=false,flags.probe-webhook=true)" "$probes"

printf '%s\n' 'policies: {"123": {}, prod: {priority: 1000000, limits: {cpu: None}}, gone: null}' \
  > "$scratch/policies.yaml"
policies=$(render --values "$scratch/policies.yaml" --show-only templates/policies.yaml)
has "$policies" 'name: "123"'
has "$policies" $'  limits:\n    cpu: None\n  priority: 1000000'
lacks "$policies" gone
has "$(render --set mode=recommend)" --sizing-policies=true
for without in mode=dry-run flags.sizing-policies=false mode=recommend,flags.recommender-name=b; do
  lacks "$(render --set $without)" sizingpolicies
  refuses "policies.prod would have no effect" --set $without,policies.prod.priority=1
done

moved=$(render --set flags.status-lease-name=beat,flags.admission-controller-status-lease-namespace=other)
has "$moved" $'name: plumb-lease\n  namespace: "other"'
has "$moved" 'resourceNames: ["beat"]'

has "$(< deploy/plumb.yaml)" 'aggregate-to-view: "true"'
lacks "$(render --set aggregateToView=false)" aggregate-to-view
lacks "$(render)" aggregate-to-edit

policy() { render --show-only templates/network-policy.yaml "$@"; }
has "$(policy)" 'policyTypes: [Ingress]'
has "$(policy)" $'- ports: [{protocol: TCP, port: 8000}]\n    #'
has "$(policy)" $'- ports: [{protocol: TCP, port: 8942}]\n      from:'
has "$(policy)" 'values: ["plumb"]'
has "$(policy --set networkPolicy=null)" 'values: ["plumb"]'
has "$(policy --set metrics.serviceMonitor.enabled=true)" 'values: ["plumb","monitoring"]'
has "$(policy --set-string 'networkPolicy.metricsNamespaces={123,plumb}' \
  --set metrics.serviceMonitor.enabled=true)" 'values: ["plumb","123"]'
lacks "$(policy --set debug.enabled=true)" 8945
for mode in recommend dry-run; do lacks "$(policy --set mode=$mode)" 8000; done
lacks "$(render --set networkPolicy.enabled=false)" NetworkPolicy

on_host=$(render --set hostNetwork=true)
has "$on_host" --address=127.0.0.1:8942
has "$on_host" '{path: /readyz, port: metrics, host: 127.0.0.1}'
has "$on_host" '{path: /healthz, port: metrics, host: 127.0.0.1}'
for opening in 'metricsNamespaces={a}' enabled=false; do
  lacks "$(render --set "hostNetwork=true,networkPolicy.$opening")" 127.0.0.1
done

# The credential plugin always fails, so Plumb starts but never opens a connection.
cat > "$scratch/kubeconfig" << END
current-context: none
contexts: [{name: none, context: {cluster: none, user: none}}]
clusters: [{name: none, cluster: {server: "https://127.0.0.1:1"}}]
users:
  - name: none
    user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: "false"}}
END
openssl req -x509 -newkey ed25519 -noenc -subj /CN=plumb -out "$scratch/tls.crt" \
  -keyout "$scratch/tls.key" 2> /dev/null

# start_log VALUES: starts Plumb with the chart's arguments, on free loopback ports, and stops it.
start_log() {
  local arguments line
  mapfile -t arguments < <(render --show-only templates/deployment.yaml --set "$1" |
    sed -E -n '/^ *args:/,/^ *env:/s/^ *- "?([^"]*)"?$/\1/p' |
    sed -E -e 's/^(--(debug-)?address)=.*/\1=127.0.0.1:0/' -e "s|/etc/plumb/tls|$scratch|" \
      -e 's/^--port=.*/--port=0\n--webhook-bind-address=127.0.0.1\n--webhook-drain-time=0s/')
  while read -r line; do
    echo "$line"
    if [[ $line == *'"event":"started"'* ]]; then kill $!; fi
  done < <(NAMESPACE=plumb exec plumb "${arguments[@]}" --kubeconfig="$scratch/kubeconfig" 2>&1)
}

for values in mode={full,recommend,dry-run}{,',certManager.enabled=true,debug.enabled=true'} \
  {onlyNamespace=a,'namespaces={a}','ignoredNamespaces={a}'},mode={full,dry-run}; do
  log=$(start_log "$values")
  has "$log" '"event":"stopping"'
  lacks "$log" flag_ignored
done
has "$(start_log mode=dry-run,flags.use-admission-controller-status=false)" 'has no effect'

refuses metricsNamespaces --set 'networkPolicy.metricsNamespaces={a/b}'
refuses clusterLabel --set 'metrics.clusterLabel=a) or (b'
refuses runbookUrl --set metrics.alerts.runbookUrl=wiki
refuses seedFromPrometheus --set seedFromPrometheus=prometheus:9090
refuses replicaCount --set replicaCount=2
refuses mode --set mode=off
refuses port --set webhook.port=443
refuses "must differ" --set webhook.port=8942
refuses "must differ" --set debug.enabled=true,debug.port=8000
has "$(render --set mode=recommend,metrics.port=8000,debug.port=8000)" --address=:8000
refuses namespaces --set 'namespaces={Shop}'
refuses "exclude each other" --set 'namespaces={a},onlyNamespace=b'
refuses flags.port --set flags.port=9443
refuses flags.dry-run --set flags.dry-run=true
