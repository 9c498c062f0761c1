#pragma once

#include <unordered_map>
#include <vector>

#include "sizing/inventory/owner_tree.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// The checkpoints of one namespace, by the VPA that writes them and by the workload that they are
/// about.
class CheckpointIndex {
 public:
  /// A null checkpoint has been deleted. Returns the one that it replaces.
  kube::CheckpointPtr set(const Name& name, const kube::CheckpointPtr& checkpoint);

  /// For a VPA that was deleted or has a new target. Sets its old target on those of its
  /// checkpoints that name no target.
  void keep_target_of(const kube::Vpa& vpa);

  /// Whether one of the VPA's checkpoints names a target other than the current one.
  bool has_earlier_target(const kube::Vpa& vpa) const;

  void describe(VpaView& view) const;

  const std::unordered_map<Name, kube::CheckpointPtr>& all() const { return by_name_; }

 private:
  std::unordered_map<Name, kube::CheckpointPtr> by_name_;
  std::unordered_multimap<Name, kube::CheckpointPtr> by_vpa_;
  std::unordered_multimap<kube::ObjectRef, kube::CheckpointPtr> by_target_;
};

}  // namespace plumb::sizing
