// Checks that the metrics API is served, and has usage for pods that run.

#include <map>

#include "cli/common/human.hpp"
#include "cli/doctor/checks.hpp"
#include "kube/base/json.hpp"
#include "kube/client/failure.hpp"

namespace plumb::cli::doctor {
namespace {

/// metrics-server reads every node at least once a minute, and needs two readings of a new pod.
constexpr Duration usage_is_late_after = 3min;
/// As in the alert `PlumbRecommendationsStale`.
constexpr Duration usage_is_stale_after = 10min;
constexpr std::size_t most_namespaces_tried = 5;

/// Empty unless a pod should have usage by now.
Name long_running_pod_in(const Name& ns, Time now, Api& api) {
  Name found;
  std::ignore =
      api.list({&kube::kinds::pod, ns, "status.phase=Running"}, [&](const kube::Json& pod) {
        const auto started = pod["status"]["startTime"].time();
        for (const auto container : pod["status"]["containerStatuses"].items()) {
          if (container["ready"].flag() && started && now - *started > usage_is_late_after)
            found = pod["metadata"]["name"].name();
        }
      });
  return found;
}

/// Nothing if there is no sample.
std::optional<Time> newest_sample_in(std::string_view list) {
  std::optional<Time> newest;
  std::ignore = kube::read_json(list, [&](const kube::Json& json) {
    for (const auto item : json["items"].items()) {
      if (item["containers"].items().size() > 0)
        newest = std::max(newest, item["timestamp"].time());
    }
  });
  return newest;
}

class MetricsCheck {
 public:
  MetricsCheck(const ClusterState& cluster, const kube::Kind& kind, const sizing::Scope& scope,
               Api& api)
      : cluster_(cluster), kind_(kind), scope_(scope), api_(api) {}

  Finding judge() const {
    const auto response = discover(api_, kind_);
    if (response.is_not_found()) {
      return {Verdict::failed, fmt::format("the API {} is not installed", kind_.api_version()),
              fmt::format("Install {}", server())};
    }
    if (!response.ok()) return unanswered(response);
    if (&kind_ == &kube::kinds::external_metrics) return answered();
    // The caller's namespace may have no pods, and one namespace's nodes may be down.
    auto namespaces = cluster_.namespaces_in(scope_);
    namespaces.resize(std::min(namespaces.size(), most_namespaces_tried));
    std::optional<Finding> first_failure;
    for (const auto& ns : namespaces) {
      const auto finding = judge_usage_in(ns);
      if (finding && (finding->verdict == Verdict::passed || ns == cluster_.hints.stated_namespace))
        return *finding;
      if (!first_failure) first_failure = finding;
    }
    return first_failure.value_or(answered());
  }

 private:
  std::string_view server() const {
    return &kind_ == &kube::kinds::external_metrics ? "a metrics adapter" : "metrics-server";
  }

  Finding answered() const {
    return {Verdict::passed, fmt::format("{} answers", kind_.api_version())};
  }

  Finding unanswered(const kube::Response& response) const {
    return {Verdict::failed,
            fmt::format("{} does not answer: {}", kind_.api_version(), kube::describe(response)),
            fmt::format("Check that {} is running and that the API server reaches it: kubectl "
                        "describe apiservice {}.{}",
                        server(), kind_.version, kind_.group)};
  }

  /// Nothing if that namespace says nothing either way.
  std::optional<Finding> judge_usage_in(const Name& ns) const {
    const auto usage = api_.send({.path = kind_.path(ns), .timeout = 15s});
    if (usage.is_forbidden()) return std::nullopt;
    if (!usage.ok()) return unanswered(usage);
    const auto newest = newest_sample_in(usage.body);
    if (newest && cluster_.now - *newest < usage_is_stale_after) return answered();
    const auto pod = long_running_pod_in(ns, cluster_.now, api_);
    if (pod.empty()) return std::nullopt;
    return Finding{
        Verdict::failed,
        fmt::format("{} answers, but has no usage{} for the namespace {}, where the pod {} runs",
                    kind_.api_version(),
                    newest ? " from the last " + human(cluster_.now - *newest) : "", ns, pod),
        "Read the log of metrics-server, which probably cannot reach the kubelets. Until kubectl "
        "top pods works, recommendations stay as they are"};
  }

  const ClusterState& cluster_;
  const kube::Kind& kind_;
  const sizing::Scope& scope_;
  Api& api_;
};

}  // namespace

Findings check_metrics(const ClusterState& cluster, Api& api) {
  std::map<const kube::Kind*, sizing::Scope> sources;
  for (const auto& component : cluster.components) {
    if (const auto& recommender = component.settings().recommender) {
      sources.emplace(recommender->external_metrics ? &kube::kinds::external_metrics
                                                    : &kube::kinds::pod_metrics,
                      component.settings().scope);
    }
  }
  if (sources.empty()) sources[&kube::kinds::pod_metrics];
  Findings findings;
  for (const auto& [kind, scope] : sources)
    findings.push_back(MetricsCheck{cluster, *kind, scope, api}.judge());
  return findings;
}

}  // namespace plumb::cli::doctor
