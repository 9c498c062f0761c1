#include "sizing/update/action_tracker.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// A group that has not regained its size by then has really shrunk.
constexpr Duration freeze_lasts = 1h;
constexpr Duration longest_wait_after_refusal = 1h;
constexpr Duration longest_wait_after_failure = 5s;
constexpr Duration kubelet_answers_within = 10s;
constexpr Duration rbac_grace_period = 1min;

bool has_caught_up(const ActionTracker::Entry& entry, const kube::Pod& pod) {
  using enum ActionTracker::Entry::CacheChange;
  if (entry.awaited == deletion) return !pod.is_live();
  if (entry.awaited == any) return pod.meta.version != entry.acted_on->meta.version;
  return was_resized_since(*entry.acted_on, pod);
}

/// A resize of limits alone shows in no request. The wait is bounded, because a kubelet may report
/// a rounded limit.
bool awaits_new_limits(const ActionTracker::Entry& entry, const kube::Pod& pod, Time now) {
  return entry.resizing_since && now - *entry.resizing_since < kubelet_answers_within &&
         std::ranges::any_of(
             pod.containers,
             [](const kube::Container& container) {
               return container.current().limits != container.spec.limits;
             });
}

void catch_up(ActionTracker::Entry& entry, const kube::Pod& pod, Time now) {
  if (entry.acted_on && !entry.awaits_reply) {
    const bool never_happened = entry.in_doubt_since && now - *entry.in_doubt_since >= doubt_lasts;
    if (never_happened || has_caught_up(entry, pod)) {
      entry.acted_on = nullptr;
      entry.in_doubt_since.reset();
    }
  }
  if (!entry.acted_on && pod.resize != entry.earlier_answer) entry.earlier_answer_lasts_until = {};
  if (pod.limit_is_unconfirmed == PerResource<bool>{}) entry.confirmations = 0;
  if (is_resizing(pod)) {
    // The kubelet's condition carries its own time.
    if (!entry.resizing_since && pod.resize == kube::ResizeState::none) entry.resizing_since = now;
  } else if (!entry.acted_on && !awaits_new_limits(entry, pod, now)) {
    entry.resizing_since.reset();
  }
}

bool is_empty(const ActionTracker::Entry& entry) {
  return !entry.acted_on && !entry.resizing_since && entry.backoff.failures == 0 &&
         entry.withheld.empty() && entry.confirmations == 0;
}

void lengthen(ActionTracker::RetryBackoff& backoff, const Outcome& outcome, Duration first,
              Duration longest, Time now) {
  const Duration wait = std::min(first * (1 << std::min(backoff.failures, 16)), longest);
  backoff = {backoff.failures + 1, now + std::max(wait, outcome.retry_after), outcome.cause};
}

}  // namespace

void ActionTracker::observe(const VpaView& view, Time now) {
  auto earlier = std::exchange(entries_, {});
  std::int64_t restarts = 0;
  view.for_each_pod([&](const kube::Pod& pod) {
    auto node = earlier.extract(pod.meta.uid);
    if (!node && !is_resizing(pod)) return;
    auto& entry = node ? entries_.insert(std::move(node)).position->second : entries_[pod.meta.uid];
    catch_up(entry, pod, now);
    restarts += entry.has_sent_restart() || restart_is_pending(pod) ? 1 : 0;
    if (is_empty(entry)) entries_.erase(pod.meta.uid);
  });
  if (restarts < std::exchange(restarts_under_way_, restarts)) last_restart_ = now;
  std::erase_if(sizes_, [&](const auto& size) { return size.second.frozen_until <= now; });
  for (const auto& group : view.groups) update_frozen_size(group, now);
}

/// An evicted pod leaves the count at once, which would make room for the next eviction.
void ActionTracker::update_frozen_size(const PodGroup& group, Time now) {
  if (group.wanted_pods) return;
  const auto present = std::ranges::count_if(group.pods, std::not_fn(&kube::Pod::has_finished));
  const auto live = std::ranges::count_if(group.pods, &kube::Pod::is_live);
  const bool is_acted_on = std::ranges::any_of(
      group.pods, [&](const auto& pod) { return entry(*pod).acted_on != nullptr; });
  auto& size = sizes_[group.owner];
  if (size.frozen_until <= now || (!is_acted_on && live >= size.pods)) size = {present};
  if (live < present) freeze(group.owner, now);
}

void ActionTracker::freeze(const kube::ObjectRef& owner, Time now) {
  const auto size = sizes_.find(owner);
  if (size != sizes_.end() && size->second.frozen_until <= now)
    size->second.frozen_until = now + freeze_lasts;
}

std::int64_t ActionTracker::frozen_size(const kube::ObjectRef& owner) const {
  const auto found = sizes_.find(owner);
  return found == sizes_.end() || found->second.frozen_until == Time{} ? 0 : found->second.pods;
}

void ActionTracker::note_sent(const Action& action, Time now) {
  auto& entry = entries_[action.pod->meta.uid];
  entry.acted_on = action.pod;
  entry.method = action.method;
  entry.awaits_reply = true;
  entry.disrupts = action.disrupts();
  restarts_under_way_ += entry.has_sent_restart() ? 1 : 0;
  if (action.method == UpdateMethod::eviction) {
    entry.awaited = Entry::CacheChange::deletion;
    if (action.pod->controller) freeze(*action.pod->controller, now);
  } else if (action.changes.empty()) {
    entry.awaited = Entry::CacheChange::any;
  } else {
    entry.awaited = Entry::CacheChange::new_size;
    entry.resizing_since = now;
    entry.earlier_answer = action.pod->resize;
    if (action.pod->resize_may_be_stale)
      entry.earlier_answer_lasts_until = now + kubelet_answers_within;
  }
}

Outcome ActionTracker::with_rbac_grace_period(const Action& action, Outcome outcome, Time now) {
  if (action.method == UpdateMethod::eviction) {
    if (!outcome.lacks_permission) return outcome;
    // RBAC forbids evictions too, so the whole role may be missing for a moment.
    resizes_forbidden_since_.reset();
    for (auto& [uid, entry] : entries_) entry.refused.clear();
  } else if (!outcome.lacks_permission) {
    resizes_forbidden_since_.reset();
  } else {
    if (!resizes_forbidden_since_) resizes_forbidden_since_ = now;
    if (now - *resizes_forbidden_since_ < rbac_grace_period)
      outcome.type = Outcome::Type::postponed;
  }
  return outcome;
}

void ActionTracker::note_outcome(const Action& action, const Outcome& answer,
                                 const UpdateRules& rules, Time now) {
  using enum Outcome::Type;
  const auto outcome = with_rbac_grace_period(action, answer, now);
  const auto longest = outcome.is_transient ? longest_wait_after_failure : rules.longest_retry;
  auto& shared = backoffs_[static_cast<std::size_t>(action.method)];
  if (outcome.type == accepted) {
    shared = {};
  } else if (outcome.type != refused && shared.until <= now) {
    lengthen(shared, outcome, 500ms, longest, now);
  }

  if (action.method == UpdateMethod::eviction &&
      (outcome.type == accepted || outcome.type == unknown))
    last_eviction_ = now;

  const auto found = entries_.find(action.pod->meta.uid);
  if (found == entries_.end()) return;
  auto& entry = found->second;
  entry.awaits_reply = false;
  if (outcome.type == accepted) {
    entry.in_doubt_since.reset();
    entry.backoff = {};
    entry.refused.clear();
    entry.confirmations = action.confirms_limit ? entry.confirmations + 1 : 0;
    entry.last_confirmation = now;
    if (!action.confirms_limit) entry.withheld = action.withheld;
    return;
  }
  if (outcome.type == refused) {
    entry.refused = action.changes;
    entry.refusal = outcome.cause;
    lengthen(entry.backoff, outcome, 1min, longest_wait_after_refusal, now);
  } else {
    lengthen(entry.backoff, outcome, 500ms, longest, now);
  }
  // An answer to this attempt says nothing about an earlier attempt that got no answer.
  if (outcome.type == unknown) entry.in_doubt_since = now;
  if (!entry.in_doubt_since) entry.acted_on = nullptr;
}

void ActionTracker::note_stale(const kube::PodPtr& cached) {
  auto& entry = entries_[cached->meta.uid];
  if (entry.acted_on) return;
  entry.acted_on = cached;
  entry.awaited = Entry::CacheChange::any;
  entry.disrupts = true;
}

bool ActionTracker::is_being_evicted(const kube::Pod& pod) const {
  const auto& known = entry(pod);
  return (known.acted_on || known.awaits_reply) && known.method == UpdateMethod::eviction;
}

bool ActionTracker::is_blank(Time now) const {
  return entries_.empty() &&
         std::ranges::all_of(backoffs_,
                             [&](const RetryBackoff& one) { return one.until <= now; }) &&
         std::ranges::all_of(sizes_,
                             [&](const auto& one) { return one.second.frozen_until <= now; });
}

kube::ResizeState ActionTracker::answer_to_resize(const kube::Pod& pod, Time now) const {
  return now < entry(pod).earlier_answer_lasts_until ? kube::ResizeState::none : pod.resize;
}

const ActionTracker::Entry& ActionTracker::entry(const kube::Pod& pod) const {
  static const Entry none;
  const auto found = entries_.find(pod.meta.uid);
  return found == entries_.end() ? none : found->second;
}

}  // namespace plumb::sizing
