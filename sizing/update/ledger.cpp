#include "sizing/update/ledger.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// A group that has not regained its size by then has really shrunk.
constexpr Duration freeze_lasts = 1h;
constexpr Duration longest_wait_after_refusal = 1h;
constexpr Duration longest_wait_after_failure = 5s;
constexpr Duration kubelet_answers_within = 10s;
constexpr Duration rights_may_lapse_for = 1min;

bool has_caught_up(const Ledger::Entry& entry, const kube::Pod& pod) {
  using enum Ledger::Entry::Sign;
  if (entry.sign == deletion) return !pod.is_live();
  if (entry.sign == any) return pod.meta.version != entry.acted_on->meta.version;
  return was_resized_since(*entry.acted_on, pod);
}

void settle(Ledger::Entry& entry, const kube::Pod& pod, Time now) {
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
  } else if (!entry.acted_on) {
    entry.resizing_since.reset();
  }
}

bool is_empty(const Ledger::Entry& entry) {
  return !entry.acted_on && !entry.resizing_since && entry.setback.failures == 0 &&
         entry.withheld.empty() && entry.confirmations == 0;
}

void lengthen(Ledger::Setback& setback, const Outcome& outcome, Duration first, Duration longest,
              Time now) {
  const Duration wait = std::min(first * (1 << std::min(setback.failures, 16)), longest);
  setback = {setback.failures + 1, now + std::max(wait, outcome.retry_after), outcome.cause};
}

}  // namespace

void Ledger::observe(const VpaView& view, Time now) {
  auto earlier = std::exchange(entries_, {});
  std::int64_t restarts = 0;
  view.for_each_pod([&](const kube::Pod& pod) {
    auto node = earlier.extract(pod.meta.uid);
    if (!node && !is_resizing(pod)) return;
    auto& entry = node ? entries_.insert(std::move(node)).position->second : entries_[pod.meta.uid];
    settle(entry, pod, now);
    restarts += entry.has_sent_restart() || restart_is_pending(pod) ? 1 : 0;
    if (is_empty(entry)) entries_.erase(pod.meta.uid);
  });
  if (restarts < std::exchange(restarts_under_way_, restarts)) last_restart_ = now;
  std::erase_if(sizes_, [&](const auto& size) { return size.second.frozen_until <= now; });
  for (const auto& group : view.groups) freeze_or_thaw(group, now);
}

/// An evicted pod leaves the count at once, which would make room for the next eviction.
void Ledger::freeze_or_thaw(const PodGroup& group, Time now) {
  if (group.wanted_pods) return;
  const auto present = std::ranges::count_if(group.pods, std::not_fn(&kube::Pod::has_finished));
  const auto live = std::ranges::count_if(group.pods, &kube::Pod::is_live);
  const bool is_acted_on = std::ranges::any_of(
      group.pods, [&](const auto& pod) { return entry(*pod).acted_on != nullptr; });
  auto& size = sizes_[group.owner];
  if (size.frozen_until <= now || (!is_acted_on && live >= size.pods)) size = {present};
  if (live < present) freeze(group.owner, now);
}

void Ledger::freeze(const kube::ObjectRef& owner, Time now) {
  const auto size = sizes_.find(owner);
  if (size != sizes_.end() && size->second.frozen_until <= now)
    size->second.frozen_until = now + freeze_lasts;
}

std::int64_t Ledger::frozen_size(const kube::ObjectRef& owner) const {
  const auto found = sizes_.find(owner);
  return found == sizes_.end() || found->second.frozen_until == Time{} ? 0 : found->second.pods;
}

void Ledger::note_sent(const Action& action, Time now) {
  auto& entry = entries_[action.pod->meta.uid];
  entry.acted_on = action.pod;
  entry.means = action.means;
  entry.awaits_reply = true;
  entry.disrupts = action.disrupts();
  restarts_under_way_ += entry.has_sent_restart() ? 1 : 0;
  if (action.means == Means::eviction) {
    entry.sign = Entry::Sign::deletion;
    if (action.pod->controller) freeze(*action.pod->controller, now);
  } else if (action.changes.empty()) {
    entry.sign = Entry::Sign::any;
  } else {
    entry.sign = Entry::Sign::new_size;
    entry.resizing_since = now;
    entry.earlier_answer = action.pod->resize;
    if (action.pod->resize_may_be_stale)
      entry.earlier_answer_lasts_until = now + kubelet_answers_within;
  }
}

Outcome Ledger::with_patience(const Action& action, Outcome outcome, Time now) {
  if (action.means == Means::eviction) {
    if (!outcome.lacks_permission) return outcome;
    // RBAC forbids evictions too, so the whole role may be missing for a moment.
    resizes_forbidden_since_.reset();
    for (auto& [uid, entry] : entries_) entry.refused.clear();
  } else if (!outcome.lacks_permission) {
    resizes_forbidden_since_.reset();
  } else {
    if (!resizes_forbidden_since_) resizes_forbidden_since_ = now;
    if (now - *resizes_forbidden_since_ < rights_may_lapse_for)
      outcome.type = Outcome::Type::postponed;
  }
  return outcome;
}

void Ledger::note_outcome(const Action& action, const Outcome& answer, const UpdateRules& rules,
                          Time now) {
  using enum Outcome::Type;
  const auto outcome = with_patience(action, answer, now);
  const auto longest = outcome.is_passing ? longest_wait_after_failure : rules.longest_retry;
  auto& shared = setbacks_[static_cast<std::size_t>(action.means)];
  if (outcome.type == accepted) {
    shared = {};
  } else if (outcome.type != refused && shared.until <= now) {
    lengthen(shared, outcome, 500ms, longest, now);
  }

  if (action.means == Means::eviction && (outcome.type == accepted || outcome.type == unknown))
    last_eviction_ = now;

  const auto found = entries_.find(action.pod->meta.uid);
  if (found == entries_.end()) return;
  auto& entry = found->second;
  entry.awaits_reply = false;
  if (outcome.type == accepted) {
    entry.in_doubt_since.reset();
    entry.setback = {};
    entry.refused.clear();
    entry.confirmations = action.confirms_limit ? entry.confirmations + 1 : 0;
    entry.last_confirmation = now;
    if (!action.confirms_limit) entry.withheld = action.withheld;
    return;
  }
  if (outcome.type == refused) {
    entry.refused = action.changes;
    entry.refusal = outcome.cause;
    lengthen(entry.setback, outcome, 1min, longest_wait_after_refusal, now);
  } else {
    lengthen(entry.setback, outcome, 500ms, longest, now);
  }
  // An answer to this attempt says nothing about an earlier attempt that got no answer.
  if (outcome.type == unknown) entry.in_doubt_since = now;
  if (!entry.in_doubt_since) entry.acted_on = nullptr;
}

void Ledger::note_stale(const kube::PodPtr& cached) {
  auto& entry = entries_[cached->meta.uid];
  if (entry.acted_on) return;
  entry.acted_on = cached;
  entry.sign = Entry::Sign::any;
  entry.disrupts = true;
}

bool Ledger::is_being_evicted(const kube::Pod& pod) const {
  const auto& known = entry(pod);
  return (known.acted_on || known.awaits_reply) && known.means == Means::eviction;
}

bool Ledger::is_blank(Time now) const {
  return entries_.empty() &&
         std::ranges::all_of(setbacks_, [&](const Setback& one) { return one.until <= now; }) &&
         std::ranges::all_of(sizes_,
                             [&](const auto& one) { return one.second.frozen_until <= now; });
}

kube::ResizeState Ledger::answer_to_resize(const kube::Pod& pod, Time now) const {
  return now < entry(pod).earlier_answer_lasts_until ? kube::ResizeState::none : pod.resize;
}

const Ledger::Entry& Ledger::entry(const kube::Pod& pod) const {
  static const Entry none;
  const auto found = entries_.find(pod.meta.uid);
  return found == entries_.end() ? none : found->second;
}

}  // namespace plumb::sizing
