#pragma once

#include <vector>

#include "sizing/estimators/container_estimator.hpp"
#include "sizing/history/workload_history.hpp"
#include "sizing/inventory/vpa_view.hpp"
#include "sizing/recommender/oom_raises.hpp"

namespace plumb::sizing {

/// The usage history of one VPA's containers, and the estimator of each.
///
/// A function that returns names returns those of the containers that it changed.
class VpaHistory {
 public:
  struct Container : ContainerHistory {
    using ContainerHistory::ContainerHistory;

    /// Null until it is first needed. Use `estimator_of`.
    ContainerEstimatorPtr estimator;
    /// The memory percentile when `has_memory_risen` last looked, or as loaded from a checkpoint.
    Amount memory_percentile;
  };

  struct Estimated {
    kube::Recommendation recommendation;
    /// The containers whose estimator wants its state saved early.
    std::vector<Name> to_save;
  };

  /// `rules` must outlive it.
  explicit VpaHistory(const RecommenderRules& rules) : rules_(rules) {}

  /// Call it before anything else. Returns the previous view, which is null the first time.
  VpaViewPtr set_view(VpaViewPtr view, Time now);

  /// Adds the containers of the view's pods, and returns the recent OOM kills in their statuses.
  std::vector<Oom> track_pods(Time now);

  /// Counts the successful runs of a Job.
  std::vector<Name> count_runs();

  /// Closes the memory windows of pods that are gone.
  std::vector<Name> forget_deleted_pods(Time now);

  /// Both return false or nothing for a repeat.
  bool add(const Sample& sample);
  std::optional<OomBump> add(const Oom& oom, Time now);

  /// Adds usage that shares no sample with this history.
  void merge(const ContainerHistory& earlier);

  std::vector<Name> remove_future_times(Time now);

  /// Keeps the containers, each with an empty history.
  void forget_usage();

  /// Forgets containers that no pod has had for as long as history is kept.
  std::vector<Name> expire();

  Estimated estimate(Derivation* derivation);

  /// Whether the percentile that the memory target follows is higher than at the last call.
  bool has_memory_risen(const Name& name);

  /// Two histories with the same start cannot be added up. So this keeps one of them, and raises
  /// its open memory peaks to those of the other. Returns the time of the checkpoint's last sample.
  std::optional<Time> load(const kube::Checkpoint& checkpoint, bool replaces_ours);

  /// Nothing if the container has no history.
  std::optional<kube::SavedHistory> save(const Name& name, Time now) const;

  const VpaView& view() const { return *view_; }
  const RecommenderRules& rules() const { return rules_; }
  HistoryRules rules_for(const Name& container) const;
  const ByContainer<Container>& containers() const { return containers_; }
  Time last_observed() const { return last_observed_; }
  const OomRaises& raises() const { return raises_; }

  /// A copy without the estimators, for another VPA to inherit.
  WorkloadHistory usage() const;

 private:
  ContainerEstimator& estimator_of(Container& container) const;
  Amount memory_percentile_of(const ContainerHistory& history) const;
  std::ptrdiff_t containers_sharing_minimum(const ContainerHistory& own) const;

  const RecommenderRules& rules_;
  VpaViewPtr view_;
  Time last_observed_;
  ByContainer<Container> containers_;
  OomRaises raises_;
  Estimator estimator_{};
};

}  // namespace plumb::sizing
