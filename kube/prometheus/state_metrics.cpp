#include "kube/prometheus/state_metrics.hpp"

#include "kube/prometheus/series_reading.hpp"

namespace plumb::kube {
namespace {

std::string state_selector(const PrometheusSettings& settings, std::string_view metric,
                           const PodPatterns& pods, std::vector<std::string> matchers = {}) {
  if (!pods.ns.empty()) matchers.push_back("namespace=~" + promql_string(pods.ns));
  if (!pods.pod.empty()) matchers.push_back("pod=~" + promql_string(pods.pod));
  return selector_in_cluster(settings, metric, fmt::to_string(fmt::join(matchers, ", ")));
}

void take_owner(const Series& series, const OwnerMetric& source, const OnOwner& on_owner) {
  ObjectRef owner{{}, label_value(series, "owner_kind"), label_value(series, "owner_name")};
  if (owner.kind == "<none>" || series.labels.find("owner_is_controller") == "false") owner = {};
  on_owner(label_value(series, "namespace"),
           {{}, Name{source.kind}, label_value(series, source.name_label)}, owner);
}

}  // namespace

std::vector<PrometheusQuery> owner_queries(const UsageQueries& usage, const PodPatterns& pods,
                                           const OnOwner& on_owner) {
  std::vector<PrometheusQuery> queries;
  for (const auto& source : owner_metrics) {
    const auto take = [source, on_owner](const Series& series) {
      take_owner(series, source, on_owner);
    };
    queries.push_back(
        PrometheusQuery::series(state_selector(usage.settings(), source.metric,
                                               source.kind == "Pod" ? pods : PodPatterns{pods.ns}),
                                usage.full_range(), for_each_readable(take)));
  }
  return queries;
}

std::string requests_query(const PrometheusSettings& settings, Resource resource,
                           const PodPatterns& pods) {
  const auto selector = [&](std::string_view metric) {
    return state_selector(settings, metric, pods, {"resource=" + promql_string(name_of(resource))});
  };
  const auto labels = labels_of_requests();
  return fmt::format("max by ({}, {}, {}) ({} or {})", labels.ns, labels.pod, labels.container,
                     selector(requests_metric),
                     selector("kube_pod_init_container_resource_requests"));
}

}  // namespace plumb::kube
