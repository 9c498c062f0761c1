#pragma once

#include <map>
#include <vector>

#include "sizing/inventory/vpa_view.hpp"
#include "sizing/settings/update_rules.hpp"
#include "sizing/update/update_backoff.hpp"

namespace plumb::sizing {

/// Checks that an evicted pod's replacement gets the new size. If it does not, the workload's
/// evictions back off exponentially.
class Replacements {
 public:
  enum class Finding : std::uint8_t { none, sized, unchanged };

  /// Resumes the pause that an earlier leader recorded with `condition`.
  void resume(const kube::VpaStatus& status);

  /// The time of the last failure that the status records.
  static std::optional<Time> last_failure_in(const kube::VpaStatus& status);

  void expect_for(const kube::PodPtr& evicted, Time now, bool joins_trial = false);
  /// Call this if the eviction failed.
  void withdraw(const kube::Pod& pod);

  /// Checks the pods that are in `after` but not in `before`.
  Finding observe(const VpaView& before, const VpaView& after, const UpdateRules& rules, Time now);

  /// Drops expired records.
  void forget_old(Time now);

  Time paused_until() const { return backoff_.paused_until(); }

  /// After a failure, only one pod is evicted until its replacement has been checked.
  bool has_failed() const { return backoff_.has_failed(); }
  bool is_expecting() const { return !expected_.empty(); }
  std::int64_t expected() const { return std::ssize(expected_); }
  bool expects_for(const kube::Pod& pod) const;

  /// A replacement has missed its place in a trial, so no other pod is evicted for one until then.
  Time trial_paused_until() const { return trial_paused_until_; }

  /// Whether the replacement of an evicted pod has yet to be created or scheduled.
  bool awaits_a_node() const { return is_expecting() || !unscheduled_.empty(); }

  /// The pod that this unscheduled one replaces, or null.
  const kube::Pod* evicted_for(const kube::Pod& replacement) const;

  /// Whether there is nothing to wait for.
  bool is_blank(Time now) const {
    return !has_failed() && !awaits_a_node() && paused_until() <= now;
  }

  /// `EvictionBackoff`, if there has been a failure.
  std::optional<kube::Condition> condition() const;

 private:
  struct Expected {
    kube::PodPtr evicted;
    Time at;
    bool joins_trial = false;
  };

  struct Superseded {
    kube::VpaPtr vpa;
    VpaSettingsPtr settings;
    kube::SizeRecordPtr sizes;
    Time at;
  };

  Finding check(const kube::Pod& pod, const Expected& expected, const VpaView& view,
                const UpdateRules& rules, Time now);

  std::optional<Finding> check_trial_place(const kube::Pod& pod, const Expected& expected,
                                           const VpaView& view, Time now);

  std::vector<Expected> expected_;
  /// Evicted pods, by the UID of a replacement that has no node yet.
  std::map<Name, kube::PodPtr> unscheduled_;
  /// Earlier versions of the VPA, which a webhook with a stale cache may still apply.
  std::vector<Superseded> superseded_;
  UpdateBackoff backoff_;
  int missed_trial_places_ = 0;
  Time trial_paused_until_;
};

}  // namespace plumb::sizing
