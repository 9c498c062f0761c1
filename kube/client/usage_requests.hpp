#pragma once

#include <vector>

#include "kube/api/usage.hpp"
#include "kube/client/json_splitter.hpp"
#include "kube/client/request.hpp"

namespace plumb::kube {

/// Decodes the list of `metrics.k8s.io`, which has no pages, as it arrives. Read what it has
/// gathered only after the response has come.
class PodMetricsReader final : public BodySink {
 public:
  PodMetricsReader();

  Result<> consume(std::string_view chunk) override { return splitter_.feed(chunk); }

  std::vector<ContainerUsage> take() { return std::move(usage_); }

  /// A pod that cannot be read is left out.
  const std::optional<Error>& first_unreadable() const { return first_unreadable_; }

 private:
  JsonSplitter splitter_;
  std::vector<ContainerUsage> usage_;
  std::optional<Error> first_unreadable_;
};

/// The answer about a single pod of `metrics.k8s.io`.
Result<std::vector<ContainerUsage>> parse_pod_metrics(std::string_view body);

/// Asks for one external metric of one pod. `selector` is that of the pod's workload.
std::string external_metric_path(std::string metric, const ObjectKey& pod, const Name& selector);

/// Adds the answer to what `usage` already says of that pod.
Result<> parse_external_metrics(std::string_view body, const ObjectKey& pod, Resource resource,
                                std::string_view container_label,
                                std::vector<ContainerUsage>& usage);

}  // namespace plumb::kube
