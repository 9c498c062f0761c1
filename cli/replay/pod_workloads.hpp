#pragma once

#include <set>

#include "cli/common/prometheus_reader.hpp"
#include "sizing/inventory/pod_owners.hpp"

namespace plumb::cli {

/// Finds the workload of each container in Prometheus, by the owners in kube-state-metrics.
class PodWorkloads {
 public:
  struct Member {
    /// `NAMESPACE/KIND/NAME/CONTAINER`
    std::string workload;
    Name pod;
    bool is_job = false;
  };

  /// Fails if Prometheus knows the owner of no pod.
  static Result<PodWorkloads> read(PrometheusReader& reader, const kube::PodPatterns& pods);

  /// `container` is `NAMESPACE/POD/CONTAINER`. A pod without an owner is a workload of its own.
  Member find(std::string_view container);

  /// A line for each reason why `find` has left pods apart.
  std::vector<std::string> warnings() const;

 private:
  std::map<Name, sizing::PodOwners> owners_;
  /// The kinds whose metric has a series, and those at the top of a pod's owners.
  std::set<Name> kinds_with_metric_;
  std::set<Name> kinds_found_;
  std::set<kube::ObjectKey> without_owner_;
};

}  // namespace plumb::cli
