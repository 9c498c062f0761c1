#pragma once

#include <memory>
#include <vector>

#include "kube/api/checkpoint.hpp"
#include "kube/api/hpa.hpp"
#include "kube/api/pod.hpp"
#include "kube/api/server.hpp"
#include "kube/api/vpa.hpp"
#include "kube/api/workload.hpp"
#include "kube/base/cluster_size.hpp"
#include "sizing/base/samples.hpp"
#include "sizing/inventory/node_pool.hpp"
#include "sizing/limits/namespace_limits.hpp"
#include "sizing/settings/vpa_settings.hpp"

namespace plumb::sizing {

/// The pods of one direct owner, which replace each other and share a disruption budget.
struct PodGroup {
  kube::ObjectRef owner;
  /// How many pods the owner means to run, if that is known.
  std::optional<std::int64_t> wanted_pods;
  /// The VPA that sizes these pods, which may be another one; empty if none does.
  Name controlled_by;
  std::vector<kube::PodPtr> pods;
  /// Null for a custom owner, and for one that is gone.
  kube::WorkloadPtr workload;

  const kube::PodPolicy& pod_policy() const;

  /// From when the owner counts the pod as available. Nothing while it is not Ready.
  std::optional<Time> available_from(const kube::Pod& pod) const;
};

/// An HPA on a VPA's target, on an owner of that, or on something that the target owns.
struct ScalingHpa {
  kube::HpaPtr hpa;
  /// False if one of the two autoscalers has pods that the other has not.
  bool scales_same_pods = true;

  bool operator==(const ScalingHpa&) const = default;
};

/// In a dry run, what Plumb would have stored.
struct Assumed {
  kube::Recommendation recommendation;
  std::vector<kube::Condition> conditions;
  kube::SizeRecordPtr sizes;
};

/// Everything about one VPA at one moment, as the caches have it. It may lag the cluster.
struct VpaView {
  /// Its spec has the feature gates applied.
  kube::VpaPtr vpa;
  VpaSettingsPtr settings = default_vpa_settings();
  /// Why the VPA cannot be used as it is written.
  Name problem;
  /// The target's selector, in the text form.
  Name selector;
  /// An older VPA with the same target.
  Name older_vpa;
  std::vector<PodGroup> groups;
  /// How many pods the target means to run, if that is known.
  std::optional<std::int64_t> wanted_pods;
  std::shared_ptr<const NamespaceLimits> limits;
  /// The target's history, one for each container. Another VPA's is used if it has more samples.
  std::vector<kube::CheckpointPtr> checkpoints;
  /// The VPA's own checkpoints that still have an earlier target's history, or an earlier part of
  /// this one's.
  std::vector<kube::CheckpointPtr> earlier_checkpoints;

  /// Another VPA that sizes pods which this one would.
  Name outranked_by;
  /// The largest nodes that the pods may use. Null if there are no pods.
  std::shared_ptr<const NodeRooms> rooms;
  /// Larger nodes that some of the pods run on, although no new pod may.
  NodeRooms rooms_in_use;
  /// In the order of their names.
  std::vector<ScalingHpa> hpas;
  std::shared_ptr<const Assumed> assumed;
  /// Set only for a VPA that has proportional rules, or learns them. A count that no rule uses is
  /// as of the last read of usage, or later.
  std::shared_ptr<const ClusterSize> cluster_size;
  kube::ServerFeatures server;
  /// Of the target's pod template; for a custom target, of the newest pod's owner.
  std::uint32_t template_hash = 0;
  /// Each stays set after it has ended.
  kube::PausePtr namespace_pause;
  kube::PausePtr cluster_pause;
  /// Whether this installation stores the VPA's proven sizes, and so applies every rule for
  /// decreases.
  bool keeps_sizes = false;
  /// Null until a checkpoint has it.
  kube::SizeRecordPtr sizes;
  /// The target, or for a custom target the newest pod's owner. Null if that has no known template.
  kube::WorkloadPtr template_owner;

  const kube::ObjectKey& key() const { return vpa->meta.key; }
  bool controls(const PodGroup& group) const { return group.controlled_by == key().name; }

  template <class Visitor>
  void for_each_pod(const Visitor& visit) const {
    for (const auto& group : groups) {
      for (const auto& pod : group.pods) visit(*pod);
    }
  }

  template <class Visitor>
  void for_each_controlled_pod(const Visitor& visit) const {
    for (const auto& group : groups) {
      if (!controls(group)) continue;
      for (const auto& pod : group.pods) visit(*pod);
    }
  }

  /// The pauses of the VPA, its namespace and the cluster. Null for one that does not last.
  std::array<const kube::Pause*, 3> pauses_at(Time now) const;
  /// The first of those, or null.
  const kube::Pause* pause_at(Time now) const;
  /// Null unless one lasts.
  const kube::Pin* pin_at(Time now) const;
  bool is_paused_or_pinned(Time now) const { return pause_at(now) || pin_at(now); }

  /// The time before which usage does not count. The epoch unless a person has asked for that.
  Time forgotten_before(Time now) const {
    const auto asked = settings->recommender.forget_before;
    return asked <= now ? asked : Time{};
  }

  /// Null if there is none.
  const kube::Checkpoint* checkpoint_of(const Name& container) const;

  std::size_t pod_count() const;
  bool has_started_pods() const;
  bool has_container(const Name& name) const;

  /// The best guess at what the next pod will be like; null if there is none.
  const kube::Pod* newest_pod() const;
};

using VpaViewPtr = std::shared_ptr<const VpaView>;

inline PodId id_of(const kube::Pod& pod) { return kube::pod_id(pod.meta.key.name.view()); }

/// How far a view may be behind the API server before Plumb stops allowing for that.
inline constexpr Duration longest_cache_lag = 15min;

/// Tells whether the view has a pod.
class PodIds {
 public:
  explicit PodIds(const VpaView& view);
  bool operator()(PodId pod) const;

 private:
  std::vector<PodId> ids_;
};

inline Time start_of(const kube::Pod& pod) { return pod.started.value_or(pod.meta.created); }

/// The OOM kill in the container's status.
Oom oom_of(const kube::Pod& pod, const kube::Container& container);

}  // namespace plumb::sizing
