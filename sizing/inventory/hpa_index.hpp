#pragma once

#include "sizing/inventory/owner_tree.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// The HorizontalPodAutoscalers of one namespace, by name and by target.
class HpaIndex {
 public:
  /// Null removes the HPA. Returns the previous one.
  kube::HpaPtr set(const Name& name, const kube::HpaPtr& hpa);

  /// Those that scale the owner, one of its ancestors, or anything below it.
  std::vector<ScalingHpa> around(const kube::ObjectRef& owner, const OwnerTree& tree) const;

  /// Whether an HPA scales a custom object that is not known to own anything.
  bool has_unknown_custom_target(const OwnerTree& tree) const;

  const std::unordered_map<Name, kube::HpaPtr>& all() const { return by_name_; }
  bool empty() const { return by_name_.empty(); }

 private:
  std::unordered_map<Name, kube::HpaPtr> by_name_;
  std::unordered_multimap<kube::ObjectRef, kube::HpaPtr> by_target_;
};

}  // namespace plumb::sizing
