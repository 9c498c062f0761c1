#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

/// A recommender for this namespace alone, which its VPAs must name.
const Replica& start_own_recommender(Scenario& it, sandbox::Flags flags) {
  flags["recommender-name"] = flags["vpa-object-namespace"] = it.ns().str();
  return it.start({Command::recommender, flags});
}

std::size_t usage_reads(const Replica& replica) {
  return replica.requests([](const AuditEntry& entry) { return entry.group == "metrics.k8s.io"; })
      .size();
}

/// Returns a VPA that was made after the only read of usage that there will be.
Document autoscale_after_the_only_read(Scenario& it, bool memory_saver) {
  const Workload early{.name = "early", .usage = steady_usage};
  const Workload web{.usage = steady_usage};
  const Autoscaler autoscaler{.recommender = it.ns().str()};
  it.deploy(early);
  it.deploy(web);
  it.autoscale(early, autoscaler);
  const auto& replica = start_own_recommender(
      it, {{"recommender-interval", "1h"}, {"memory-saver", fmt::to_string(memory_saver)}});
  it.await_target(steady_target, early.name);

  it.autoscale(web, autoscaler);
  wait_until("the new VPA has a status",
             [&] { return !condition_of(it.vpa(), "RecommendationProvided").empty(); });
  it.admin().patch(it.path(kinds::vpa, early.name), members(R"("spec": {"resourcePolicy":
      {"containerPolicies": [{"containerName": "*", "maxAllowed": {"cpu": "100m"}}]}})"));
  it.await_target("100m/628694953", early.name);

  auto vpa = memory_saver ? it.vpa() : it.await_recommendation();
  expect_equal("reads of usage", usage_reads(replica), 1);
  return vpa;
}

void new_autoscaler_starts_from_usage_already_seen(Scenario& it) {
  const auto vpa = autoscale_after_the_only_read(it, false);
  expect_equal("the target", describe(recommended(vpa, "target")), steady_target);
}

void memory_saver_keeps_no_usage_in_advance(Scenario& it) {
  const auto vpa = autoscale_after_the_only_read(it, true);
  expect_equal("RecommendationProvided", condition_of(vpa, "RecommendationProvided"), "False");
}

constexpr std::string_view external_metrics_rights = R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: external-metrics}
rules: [{apiGroups: [external.metrics.k8s.io], resources: ["*"], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: external-metrics}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: external-metrics}
subjects: [{kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}]
)";

void external_metrics_replace_the_metrics_api(Scenario& it) {
  auto& cluster = it.cluster();
  cluster.control_plane.apply({cluster.scratch.write("external.yaml", external_metrics_rights)});
  const Workload web{
      .containers = {{}, {}},
      .usage = steady_usage,
      .annotations = {{fmt::format("{}.second", sandbox::usage_annotation), "cpu=1"}}};
  it.deploy(web);
  it.autoscale(web, {.recommender = it.ns().str()});
  const auto& replica = start_own_recommender(
      it, {{"use-external-metrics", "true"},
           {"external-metrics-cpu-metric", std::string{sandbox::external_metric.cpu}},
           {"external-metrics-memory-metric", std::string{sandbox::external_metric.memory}},
           {"container-name-label", "container"}});
  it.await_target(steady_target);
  expect_equal("the second target", describe(recommended(it.vpa(), "target", 1)), "1168m/");
  expect_equal("reads of metrics.k8s.io", usage_reads(replica), 0);
}

/// An hour, up to now, in which a pod that has since gone had the steady usage.
std::string past_usage(const Name& ns) {
  const auto end = std::chrono::floor<std::chrono::seconds>(sandbox::now()).time_since_epoch();
  std::string text;
  const auto add_series = [&](const std::string& series, double first, double step) {
    for (int minute = 0; minute <= 60; ++minute) {
      text += fmt::format("{} {} {}\n", series, first + step * minute,
                          (end - std::chrono::minutes{60 - minute}).count());
    }
  };
  const auto container = fmt::format(
      R"({{job="kubernetes-cadvisor",namespace="{}",pod_name="web-gone",name="first"}})", ns);
  add_series("container_cpu_usage_seconds_total" + container, 1000, 30);
  add_series("container_memory_working_set_bytes" + container, 524288000, 0);
  add_series(fmt::format(R"(up{{job="kubernetes-pods",kubernetes_namespace="{}",)"
                         R"(kubernetes_pod_name="web-gone",pod_label_app="web"}})",
                         ns),
             1, 0);
  return text + "# EOF\n";
}

void prometheus_supplies_the_history(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch, past_usage(it.ns())};
  const auto address = prometheus.url();

  const Workload without_usage;
  it.deploy(without_usage);
  it.autoscale(without_usage, {.recommender = it.ns().str()});
  const auto& replica = start_own_recommender(it, {{"storage", "prometheus"},
                                                   {"prometheus-address", address},
                                                   {"history-length", "2h"},
                                                   {"history-resolution", "5m"}});
  it.await_target(steady_target);
  const auto reads = usage_reads(replica);
  wait_until("three intervals have passed", [&] { return usage_reads(replica) >= reads + 3; });
  expect_equal("checkpoints", it.admin().get(kinds::checkpoint.path(it.ns()))["items"].size(), 0);
}

}  // namespace

void add_usage_source_cases(Suite& suite) {
  suite.add("ANewVpaStartsFromUsageAlreadySeen", new_autoscaler_starts_from_usage_already_seen);
  suite.add("MemorySaverKeepsNoUsageInAdvance", memory_saver_keeps_no_usage_in_advance);
  suite.add("ExternalMetricsReplaceTheMetricsApi", external_metrics_replace_the_metrics_api);
  suite.add("PrometheusSuppliesTheHistoryInsteadOfCheckpoints", prometheus_supplies_the_history);
}

}  // namespace plumb::e2e
