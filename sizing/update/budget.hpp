#pragma once

#include "sizing/update/action_tracker.hpp"

namespace plumb::sizing {

/// How many of an owner's pods are available, and how many should be.
struct Availability {
  kube::ObjectRef owner;
  std::int64_t size = 0;
  std::int64_t available = 0;

  /// Set if that would leave too few.
  std::optional<Hold> forbids_losing(std::int64_t pods, double tolerance) const;
};

/// How many more pods of one group may be disrupted now. The tolerance holds for the group, and
/// for the whole workload, which has several groups during a rollout.
///
/// A pod uses the budget from when an action is sent until its replacement is available or its
/// resize is applied. A pod that is down for any other reason uses it too.
class Budget {
 public:
  /// One for each group that the VPA controls.
  static std::vector<Budget> all_in(const VpaView& view, const ActionTracker& tracker,
                                    const UpdateRules& rules, Time now);

  const PodGroup& group() const { return group_; }
  const kube::ObjectRef& owner() const { return group_.owner; }
  const kube::ObjectRef& workload() const { return workload_->owner; }

  std::int64_t size() const { return own_.size; }
  std::int64_t available() const { return own_.available; }
  std::int64_t minimum() const { return required_; }

  /// Set if the owner would replace no pod.
  std::optional<Hold> unreplaceable() const;
  std::optional<Hold> below_minimum() const;

  /// As the owner counts it, and not in the middle of an update.
  bool is_available(const kube::Pod& pod) const;
  bool is_ready_for_min_ready_seconds(const kube::Pod& pod) const;

  /// For a Ready pod: set if the tolerance cannot spare it.
  std::optional<Hold> forbids_losing(const kube::Pod& pod) const;
  std::optional<Hold> would_fail_job(const Action& eviction) const;

  /// Counts the pod as unavailable.
  void charge(const Action& action);

  /// The oldest pod that uses the budget and is not terminating or being updated, or null.
  const kube::Pod* longest_unavailable() const;

 private:
  Budget(const PodGroup& group, const kube::VpaSpec& spec, const ActionTracker& tracker,
         const UpdateRules& rules, Time now);

  const PodGroup& group_;
  const ActionTracker& tracker_;
  const UpdateRules& rules_;
  Time now_;
  std::int64_t required_;
  std::int64_t live_ = 0;
  Availability own_;
  /// Shared by the budgets of one plan.
  std::shared_ptr<Availability> workload_;
  /// Terminating or evicted pods, which the owner may not have counted as failed yet.
  std::int64_t leaving_ = 0;
};

}  // namespace plumb::sizing
