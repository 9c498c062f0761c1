#pragma once

#include "sizing/inventory/pod_owners.hpp"
#include "sizing/past/past_workload.hpp"

namespace plumb::sizing {

/// Gives each series from Prometheus to the VPAs whose pod it is about. Most such pods are gone. A
/// VPA gets those that its target owned. If no workload that exists owned a pod, its labels decide.
class PastUsage final : public kube::PastUsageReceiver {
 public:
  using FindOwners = std::function<PodOwners(const Name& ns)>;
  /// A pod that only its labels connect to a workload may have any name.
  enum class Pods : bool { all, named_after_targets };

  PastUsage(std::vector<PastWorkloadBuilder> wanted, const FindOwners& owners_in);

  std::vector<kube::NamespaceToRead> namespaces(Pods pods) const;

  void add_owner(const Name& ns, const kube::ObjectRef& child,
                 const kube::ObjectRef& owner) override;
  void add_labels(const kube::ObjectKey& pod, kube::StringMap labels, Time last_seen) override;
  bool add_usage(const kube::UsageSeries& series) override;
  void finish(const Name& ns) override;

  /// Empty unless the VPA's namespace is finished.
  PastWorkload take(const kube::ObjectKey& vpa) { return std::move(finished_[vpa]); }

 private:
  struct Namespace {
    PodOwners owners;
    /// By the VPA's target.
    std::unordered_multimap<kube::ObjectRef, PastWorkloadBuilder> builders;
    /// By pod: the labels that were seen last, and when.
    std::unordered_map<Name, std::pair<kube::StringMap, Time>> labels;
    /// By pod, once it has had a series.
    std::unordered_map<Name, std::vector<PastWorkloadBuilder*>> receivers;

    std::vector<PastWorkloadBuilder*> find_receivers(const Name& pod);
  };

  Namespace* find(const Name& ns);

  std::map<Name, Namespace> namespaces_;
  std::unordered_map<kube::ObjectKey, PastWorkload> finished_;
};

}  // namespace plumb::sizing
