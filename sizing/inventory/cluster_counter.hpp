#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "kube/api/object.hpp"
#include "kube/base/cluster_size.hpp"
#include "sizing/settings/vpa_settings.hpp"

namespace plumb::sizing {

/// Counts nodes, cores, pods and containers, and knows which VPAs have a rule on each count.
class ClusterCounter {
 public:
  /// `old` is null for a new object, and `fresh` is null for a deleted one.
  void replace(const kube::Node* old, const kube::Node* fresh);
  void replace(const kube::Pod* old, const kube::Pod* fresh);

  /// For a pod in an ignored namespace. The inventory does not store its old version.
  void set_ignored(const kube::ObjectKey& key, const kube::Pod* pod);
  /// Only their keys are set.
  std::vector<kube::PodPtr> ignored_pods() const;

  /// Whether every object of the kind is being counted. Until then its counts are unknown.
  void set_complete(const kube::Kind& kind, bool is_complete);

  void follow(const kube::ObjectKey& key, const VpaSettings& settings);

  ClusterSize size() const;

  /// Null for a VPA that neither has a rule nor learns one.
  std::shared_ptr<const ClusterSize> size_for(const kube::ObjectKey& vpa) const;

  /// The VPAs with a rule on a count that has changed since the last call.
  std::vector<kube::ObjectKey> take_affected();

  /// All VPAs that have a rule or learn one, if any count has changed since the last call.
  std::vector<kube::ObjectKey> take_outdated();

 private:
  void add_pod(std::int64_t containers, int sign);

  std::int64_t nodes_ = 0;
  Amount cpu_;
  std::int64_t pods_ = 0;
  std::int64_t containers_ = 0;
  bool has_all_nodes_ = false;
  bool has_all_pods_ = false;
  /// How many containers each has.
  std::unordered_map<kube::ObjectKey, std::int64_t> ignored_;
  /// The counts that each VPA's rules use.
  std::map<kube::ObjectKey, PerUnit<bool>> followers_;
  ClusterSize announced_;
  ClusterSize announced_to_all_;
};

}  // namespace plumb::sizing
