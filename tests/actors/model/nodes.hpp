#pragma once

#include "tests/actors/model/workload.hpp"

namespace plumb::model {

/// The nodes that workloads have to themselves. Each has room for any number of pods.
class Nodes {
 public:
  enum class State : std::uint8_t { open, cordoned, tainted };

  explicit Nodes(Store& store) : store_(store) {}

  static std::string name_of(const Workload& workload, int index);

  /// Also makes `node`, for the workloads that have none of their own.
  void add_for(const Workload& workload);
  void set(const Workload& workload, int index, State state);

  /// The node for a new pod of that replica, if any takes it. A DaemonSet's pod can go only to its
  /// own, and tolerates a cordon.
  std::optional<std::string> find_for(const Workload& workload, int replica) const;

  /// The parts of a pod's spec that choose its node.
  static Document placement_of(const Workload& workload, int replica);

 private:
  Store& store_;
  std::map<std::string, State> states_;
};

}  // namespace plumb::model
