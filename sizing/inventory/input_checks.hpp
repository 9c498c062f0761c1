#pragma once

#include <map>

#include "sizing/inventory/inventory.hpp"

namespace plumb::sizing {

/// The one place where the times and amounts that nodes and metrics report are checked.
class InputChecks {
 public:
  /// Both are static text, and labels of a metric.
  struct Fault {
    std::string_view input;
    std::string_view reason;

    auto operator<=>(const Fault&) const = default;
  };

  struct Tally {
    std::int64_t count = 0;
    /// The first of them.
    kube::ObjectKey pod;
    std::string detail;
  };

  /// A pod loses an OOM kill that is dated in the future, and its other such times become `now`.
  /// An eviction loses the containers whose time or usage cannot be true.
  kube::Change check(kube::Change change, const Inventory& inventory, Time now);

  /// Drops samples from the future, and amounts that the container cannot have used.
  void check(std::vector<kube::ContainerUsage>& usage, const Inventory& inventory, Time now);

  std::map<Fault, Tally> take_faults() { return std::exchange(faults_, {}); }

 private:
  using ContainerKey = std::pair<kube::ObjectKey, Name>;

  void note(Fault fault, const kube::ObjectKey& pod, std::string detail);
  bool rejects(std::string_view input, const kube::ObjectKey& pod, Time time, Time now);
  kube::PodPtr check_pod(const kube::PodPtr& pod, Time now);
  kube::PressureEvictionPtr check_eviction(kube::PressureEviction eviction,
                                           const Inventory& inventory, Time now);
  void check_amounts(kube::ContainerUsage& sample, const kube::Pod& pod, const kube::Node* node,
                     const std::map<ContainerKey, Time>& over_before);

  std::map<Fault, Tally> faults_;
  /// Since which sample each container has used more CPU than its limit allows. A kubelet can be
  /// told not to enforce CPU limits, so use that lasts is believed.
  std::map<ContainerKey, Time> over_cpu_limit_;
};

}  // namespace plumb::sizing
