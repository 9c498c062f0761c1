#include "sizing/update/reverts.hpp"

#include <algorithm>
#include <unordered_set>

#include "sizing/status/status.hpp"

namespace plumb::sizing {
namespace {

/// A size that is undone later costs a pod one update in that time, which needs no back-off.
constexpr Duration size_is_watched_for = 1h;
constexpr Duration shortest_trial = 1min;

Changes spec_of(const kube::Pod& pod) {
  Changes all;
  all.reserve(pod.containers.size());
  for (std::size_t index = 0; index < pod.containers.size(); ++index)
    all.push_back({index, pod.containers[index].spec});
  return all;
}

}  // namespace

void Reverts::resume(const kube::VpaStatus& status) { backoff_.resume(status, "ResizeBackoff"); }

std::optional<kube::Condition> Reverts::condition() const {
  return backoff_.condition("ResizeBackoff", holds::SizeUndone::reason,
                            "something else undid a pod's new size, so updates pause");
}

void Reverts::note_sent(const Action& action, Time now) {
  const bool is_eviction = action.method == UpdateMethod::eviction;
  if (!is_eviction && action.changes.empty()) return;
  given_.erase(action.pod->meta.uid);
  const bool is_update = action.ended_boosts.empty() && !action.confirms_limit;
  if (is_update && backoff_.has_failed() && !trial_ && now >= backoff_.paused_until())
    trial_ = {action.pod->meta.uid, now};
}

void Reverts::note_outcome(const Action& action, const Outcome& outcome, Time now) {
  const auto& uid = action.pod->meta.uid;
  if (outcome.type != Outcome::Type::accepted) {
    if (trial_ && trial_->pod == uid) trial_.reset();
  } else if (action.method == UpdateMethod::in_place && !action.changes.empty()) {
    given_[uid] = {action.changes, now, outcome.generation};
  }
}

void Reverts::watch_new_pods(const VpaView& before, const VpaView& after, Time now) {
  std::unordered_set<Name> known;
  before.for_each_pod([&](const kube::Pod& pod) { known.insert(pod.meta.uid); });
  for (const auto& group : after.groups) {
    for (const auto& pod : group.pods) {
      if (after.controls(group) && !known.contains(pod->meta.uid))
        given_[pod->meta.uid] = {spec_of(*pod), now, pod->meta.generation, true};
    }
  }
}

bool Reverts::observe(const VpaView& view, Time now) {
  bool has_failed = false;
  auto earlier = std::exchange(given_, {});
  view.for_each_pod([&](const kube::Pod& pod) {
    auto node = earlier.extract(pod.meta.uid);
    if (!node || !pod.is_live()) return;
    auto& given = node.mapped();
    const bool differs = differs_from_spec(pod, given.size);
    given.was_seen |= !differs || (given.generation > 0 && pod.meta.generation >= given.generation);
    if (differs && given.was_seen) {
      longest_kept_ = std::max(longest_kept_, now - given.at);
      has_failed |= backoff_.note_failure(given.at, now);
    } else {
      given_.insert(std::move(node));
    }
  });
  if (has_failed) trial_.reset();
  if (trial_ && now >= end_of_trial()) {
    backoff_.note_success(trial_->began);
    trial_.reset();
  }
  return has_failed;
}

/// Whatever undoes sizes may do so on a timer.
std::optional<Time> Reverts::end_of_trial() const {
  if (!trial_) return std::nullopt;
  return trial_->began +
         std::clamp<Duration>(2 * longest_kept_, shortest_trial, size_is_watched_for);
}

void Reverts::forget_old(Time now) {
  std::erase_if(given_, [&](const auto& one) { return now - one.second.at > size_is_watched_for; });
  backoff_.forget_old(now);
}

}  // namespace plumb::sizing
