#pragma once

#include "cli/common/kubectl_flags.hpp"
#include "cli/common/snapshot.hpp"
#include "cli/common/subject.hpp"
#include "sizing/base/condition_state.hpp"

namespace plumb::cli {

/// What all pods request of the nodes.
struct NodeFill {
  PerResource<Amount> requested;
  PerResource<Amount> allocatable;

  double share(Resource resource) const;
  Resource fullest() const {
    return share(Resource::cpu) >= share(Resource::memory) ? Resource::cpu : Resource::memory;
  }
};

/// The workloads of a report or an export, as the API server has them.
struct Fleet {
  Snapshot snapshot;
  std::vector<Subject> subjects;
  std::vector<Uncovered> uncovered;
  /// Only for the whole cluster.
  std::optional<NodeFill> nodes;
};

struct FleetRequest {
  /// The label to group by. Empty for the namespace.
  std::string group_label;
  /// If so, each workload without a VPA gets one that is made up.
  bool has_prometheus = false;
  std::function<Settings(const sizing::StatedFlags&)> settings_for;
  /// As in `SnapshotRequest`.
  decltype(SnapshotRequest::on_object) on_object;
};

Result<Fleet> read_fleet(Cluster& cluster, Console& console, const FleetRequest& request);

}  // namespace plumb::cli
