#include "sizing/update/budget.hpp"

#include <algorithm>
#include <tuple>

#include "kube/api/kinds.hpp"

namespace plumb::sizing {

std::optional<Hold> Availability::forbids_losing(std::int64_t pods, double tolerance) const {
  const auto allowed_down =
      std::max<std::int64_t>(1, static_cast<std::int64_t>(static_cast<double>(size) * tolerance));
  if (available - pods >= size - allowed_down) return std::nullopt;
  return holds::ToleranceUsed{owner, size, allowed_down};
}

std::vector<Budget> Budget::all_in(const VpaView& view, const ActionTracker& tracker,
                                   const UpdateRules& rules, Time now) {
  const auto workload = std::make_shared<Availability>(
      Availability{view.vpa->spec.target.value_or(kube::ObjectRef{})});
  std::vector<Budget> budgets;
  budgets.reserve(view.groups.size());
  for (const auto& group : view.groups) {
    Budget budget{group, view.vpa->spec, tracker, rules, now};
    budget.workload_ = workload;
    workload->available += budget.available();
    // A Job that has failed still wants pods.
    if (!std::ranges::all_of(group.pods, &kube::Pod::has_finished)) workload->size += budget.size();
    if (view.controls(group)) budgets.push_back(std::move(budget));
  }
  // The ReplicaSets of a rollout add up to more than is wanted, or less if one can create no pod.
  const auto is_replica_set = [](const PodGroup& group) {
    return kube::builtin_kind(group.owner) == &kube::kinds::replica_set;
  };
  if (view.wanted_pods && std::ranges::all_of(view.groups, is_replica_set))
    workload->size = *view.wanted_pods;
  return budgets;
}

Budget::Budget(const PodGroup& group, const kube::VpaSpec& spec, const ActionTracker& tracker,
               const UpdateRules& rules, Time now)
    : group_(group),
      tracker_(tracker),
      rules_(rules),
      now_(now),
      required_(spec.min_replicas.value_or(rules.min_replicas)),
      own_{group.owner} {
  for (const auto& pod : group.pods) {
    live_ += pod->is_live() ? 1 : 0;
    own_.available += is_available(*pod) ? 1 : 0;
    const auto& entry = tracker.entry(*pod);
    const bool is_evicted =
        entry.acted_on && entry.method == UpdateMethod::eviction && !entry.in_doubt_since;
    leaving_ += pod->meta.deleting || is_evicted ? 1 : 0;
  }
  // Pods on tainted nodes count as available, so they must count in the size too.
  const auto wanted = group.wanted_pods.value_or(0) + group.pod_policy().misscheduled_pods;
  own_.size = std::max({wanted, tracker.frozen_size(group.owner), live_});
}

bool Budget::is_ready_for_min_ready_seconds(const kube::Pod& pod) const {
  const auto from = group_.available_from(pod);
  return from && (group_.pod_policy().min_ready == 0s || *from <= now_);
}

bool Budget::is_available(const kube::Pod& pod) const {
  const auto& entry = tracker_.entry(pod);
  if (!pod.is_live() || !is_ready_for_min_ready_seconds(pod) || entry.acted_on) return false;
  if (!is_resizing(pod) && !entry.resizing_since) return true;
  // A stuck resize must not block the rest of the group for ever.
  using enum kube::ResizeState;
  const auto answer = tracker_.answer_to_resize(pod, now_);
  if (answer == deferred) return !restart_is_pending(pod);
  if (answer == error && !restart_is_pending(pod)) return true;
  if (answer == infeasible || answer == unknown) return true;
  return now_ - std::max(entry.resizing_since.value_or(Time{}), pod.resize_since) >
         rules_.in_progress_timeout;
}

const kube::Pod* Budget::longest_unavailable() const {
  const auto rank = [](const kube::Pod& pod) {
    return std::tuple{stuck_from(pod), pod.meta.key.name.view()};
  };
  const kube::Pod* longest = nullptr;
  for (const auto& pod : group_.pods) {
    // Until the kubelet reports on a resize, nothing says how old it is.
    const bool is_just_resized = pod->ready_since && pod->resize == kube::ResizeState::none;
    if (!pod->is_live() || is_available(*pod) || is_just_resized || tracker_.entry(*pod).acted_on)
      continue;
    if (!longest || rank(*pod) < rank(*longest)) longest = pod.get();
  }
  return longest;
}

std::optional<Hold> Budget::unreplaceable() const {
  const bool is_gone = !group_.wanted_pods && kube::builtin_kind(group_.owner);
  if (is_gone || group_.wanted_pods == 0) return holds::OwnerNotReplacing{group_.owner};
  return std::nullopt;
}

std::optional<Hold> Budget::below_minimum() const {
  if (live_ >= required_) return std::nullopt;
  if (size() >= required_) return holds::ToleranceUsed{owner(), size(), size() - required_ + 1};
  return holds::TooFewReplicas{size(), required_, owner()};
}

/// The budget also applies to a Ready pod that counts as unavailable, since it still serves.
std::optional<Hold> Budget::forbids_losing(const kube::Pod& pod) const {
  const std::int64_t lost = is_available(pod) ? 1 : 0;
  if (auto hold = own_.forbids_losing(lost, rules_.tolerance)) return hold;
  return workload_->forbids_losing(lost, rules_.tolerance);
}

std::optional<Hold> Budget::would_fail_job(const Action& eviction) const {
  const auto spare = group_.workload ? group_.workload->spare_failures : std::nullopt;
  // The last retry is kept for a failure of the Job's own.
  if (!spare || leaving_ + 1 < *spare) return std::nullopt;
  return holds::JobWouldFail{group_.owner, eviction.other_mode_would_help};
}

void Budget::charge(const Action& action) {
  const std::int64_t lost = is_available(*action.pod) ? 1 : 0;
  own_.available -= lost;
  workload_->available -= lost;
  leaving_ += action.method == UpdateMethod::eviction ? 1 : 0;
}

}  // namespace plumb::sizing
