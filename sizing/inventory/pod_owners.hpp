#pragma once

#include <unordered_set>

#include "sizing/inventory/owner_tree.hpp"

namespace plumb::sizing {

/// Finds the owners of one namespace's pods, also of those that are gone. Prometheus does not know
/// API groups, so the references here have none.
class PodOwners {
 public:
  PodOwners() = default;
  explicit PodOwners(const OwnerTree& tree);

  static kube::ObjectRef without_group(const kube::ObjectRef& ref) {
    return {{}, ref.kind, ref.name};
  }

  /// `owner` is empty for an object without a controller. The first real owner stays.
  void add(const kube::ObjectRef& child, const kube::ObjectRef& owner);

  /// The nearest first. Where no record names an owner, the pod's name decides among the workloads
  /// that exist.
  std::vector<kube::ObjectRef> ancestors_of(const Name& pod) const;

  bool exists(const kube::ObjectRef& workload) const { return workloads_.contains(workload); }

 private:
  void climb(std::vector<kube::ObjectRef>& chain) const;
  std::optional<kube::ObjectRef> workload_named_in(std::string_view pod) const;
  std::optional<kube::ObjectRef> workload_with_cut_name(std::string_view stem) const;

  std::unordered_map<kube::ObjectRef, kube::ObjectRef> owners_;
  std::unordered_set<kube::ObjectRef> workloads_;
  /// The workloads whose pods' names may have been cut.
  std::vector<kube::ObjectRef> long_named_;
};

/// How the names of a built-in workload's pods begin.
std::string pod_name_prefix(const Name& workload);

}  // namespace plumb::sizing
