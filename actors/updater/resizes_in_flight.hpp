#pragma once

#include <mutex>
#include <unordered_map>

#include "sizing/update/node_resizes.hpp"

namespace plumb::actors {

/// The resizes that kubelets have yet to answer, by node. Each VPA's actor reports those of its own
/// pods, and looks up those of all VPAs. Thread-safe.
class ResizesInFlight {
 public:
  /// Replaces what the VPA has reported before.
  void set(const kube::ObjectKey& vpa, std::vector<sizing::ResizeInFlight> resizes);

  std::vector<sizing::ResizeInFlight> on(const Name& node) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<kube::ObjectKey, std::vector<sizing::ResizeInFlight>> by_vpa_;
  std::unordered_map<Name, std::vector<sizing::ResizeInFlight>> by_node_;
};

}  // namespace plumb::actors
