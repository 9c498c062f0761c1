#pragma once

#include <map>
#include <unordered_map>

#include "sizing/inventory/vpa_view.hpp"
#include "sizing/update/action.hpp"
#include "sizing/update/resize_changes.hpp"

namespace plumb::sizing {

/// Well beyond any request's deadline: a request without effect by then has failed.
inline constexpr Duration doubt_lasts = 2min;

/// Tracks one VPA's evictions and resizes until the caches show them, and backs off after failures.
///
/// Everything else is read from the pods themselves, which is why a new leader can carry on with
/// the budget that the old one had partly used.
class ActionTracker {
 public:
  struct RetryBackoff {
    int failures = 0;
    Time until;
    std::optional<Hold> cause;
  };

  struct Entry {
    /// While an action uses the budget: the pod as it was before.
    kube::PodPtr acted_on;
    UpdateMethod method = UpdateMethod::eviction;
    /// Which change of the pod shows that the cache has caught up.
    enum class CacheChange : std::uint8_t { deletion, new_size, any } awaited = CacheChange::any;
    bool awaits_reply = false;
    /// As `Action::disrupts`.
    bool disrupts = false;
    /// Set while the action may or may not have happened.
    std::optional<Time> in_doubt_since;
    /// When this updater sent the present resize, or first saw it.
    std::optional<Time> resizing_since;
    /// A size that the API server will not resize this pod to.
    Changes refused;
    /// Why it refused. The back-off may have a later cause.
    std::optional<Hold> refusal;
    /// As in `Action`, from the last resize that was accepted.
    Changes withheld;
    /// The status of the previous resize, and until when an older kubelet may still show it.
    kube::ResizeState earlier_answer = kube::ResizeState::none;
    Time earlier_answer_lasts_until;
    /// How many resizes have been sent to confirm the present limit, and when the last was.
    int confirmations = 0;
    Time last_confirmation;
    RetryBackoff backoff;

    bool has_sent_restart() const {
      return acted_on && disrupts && method == UpdateMethod::in_place;
    }

    bool met_memory_in_use() const {
      return backoff.cause && std::holds_alternative<holds::MemoryInUse>(*backoff.cause);
    }
  };

  /// Completes the actions that the view now shows, and forgets pods that are gone.
  void observe(const VpaView& view, Time now);

  void note_sent(const Action& action, Time now);
  void note_outcome(const Action& action, const Outcome& answer, const UpdateRules& rules,
                    Time now);

  /// The API server has a later version of this pod than the cache has. Until the cache catches up
  /// the pod counts as unavailable, since an earlier leader may have evicted it.
  void note_stale(const kube::PodPtr& cached);

  /// Empty for a pod without one.
  const Entry& entry(const kube::Pod& pod) const;

  /// True even if the cache does not show the eviction yet.
  bool is_being_evicted(const kube::Pod& pod) const;
  /// When an eviction was last accepted, or may have been. The epoch if there was none.
  Time last_eviction() const { return last_eviction_; }
  /// When this updater last saw a resize end that restarts a container, by its own clock.
  Time last_restart() const { return last_restart_; }

  /// The kubelet's status for the resize that is now in the pod's spec.
  kube::ResizeState answer_to_resize(const kube::Pod& pod, Time now) const;

  /// Applies to the whole workload, whose pods are likely to fail alike.
  const RetryBackoff& backoff(UpdateMethod method) const {
    return backoffs_[static_cast<std::size_t>(method)];
  }

  /// For an owner without a replica count: the group's size as it was when its disruption began.
  std::int64_t frozen_size(const kube::ObjectRef& owner) const;

  /// Whether it has no state that still matters.
  bool is_blank(Time now) const;

 private:
  struct GroupSize {
    std::int64_t pods = 0;
    Time frozen_until;
  };

  /// A resize that RBAC forbids counts as postponed at first, and as refused after a minute.
  Outcome with_rbac_grace_period(const Action& action, Outcome outcome, Time now);
  void freeze(const kube::ObjectRef& owner, Time now);
  void update_frozen_size(const PodGroup& group, Time now);

  /// By the pod's UID.
  std::unordered_map<Name, Entry> entries_;
  std::array<RetryBackoff, 2> backoffs_;
  std::optional<Time> resizes_forbidden_since_;
  Time last_eviction_;
  Time last_restart_;
  std::int64_t restarts_under_way_ = 0;
  /// For owners without a replica count.
  std::map<kube::ObjectRef, GroupSize> sizes_;
};

}  // namespace plumb::sizing
