#pragma once

#include "kube/prometheus/usage_queries.hpp"

// The queries for what kube-state-metrics knows of pods, also of those that are gone.
namespace plumb::kube {

/// A metric that names the owners of one kind.
struct OwnerMetric {
  std::string_view metric;
  std::string_view kind;
  std::string_view name_label;
};

inline constexpr std::array<OwnerMetric, 3> owner_metrics{
    {{"kube_pod_owner", "Pod", "pod"},
     {"kube_replicaset_owner", "ReplicaSet", "replicaset"},
     {"kube_job_owner", "Job", "job_name"}}};

/// Neither has a group. `owner` is empty for an object without a controller. It runs as
/// `PrometheusQuery::OnSeries` does.
using OnOwner = std::function<void(const Name& ns, const ObjectRef& child, const ObjectRef& owner)>;

/// One for each of `owner_metrics`.
std::vector<PrometheusQuery> owner_queries(const UsageQueries& usage, const PodPatterns& pods,
                                           const OnOwner& on_owner);

inline constexpr std::string_view requests_metric = "kube_pod_container_resource_requests";

/// The labels of the series that `requests_query` gives.
inline ContainerLabels labels_of_requests() { return {"namespace", "pod", "container"}; }

/// Gives cores or bytes for each container that has a request, native sidecars included.
std::string requests_query(const PrometheusSettings& settings, Resource resource,
                           const PodPatterns& pods);

}  // namespace plumb::kube
