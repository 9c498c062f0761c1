#include "sizing/update/replacements.hpp"

#include <algorithm>
#include <unordered_set>

#include "sizing/decrease/trial_pods.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/pod/boost.hpp"
#include "sizing/update/hold.hpp"
#include "sizing/update/need.hpp"
#include "sizing/update/pod_sizer.hpp"

namespace plumb::sizing {
namespace {

constexpr Duration webhook_may_lag = 30s;
constexpr Duration pause_for_lagging_webhook = 10s;
constexpr Duration replacement_may_take = 1h;
constexpr std::size_t most_superseded = 8;

bool has_same_requests(const kube::Pod& a, const kube::Pod& b) {
  const auto requests = [](const kube::Container& container) {
    return container.current().requests;
  };
  return std::ranges::equal(a.containers, b.containers, {}, requests, requests);
}

/// Whether a webhook that still has `before` could give a new pod another size.
bool sizes_pods_differently(const VpaView& before, const VpaView& after) {
  const auto decisive = [](const VpaView& view) {
    const auto* const confidence = find_condition(view.vpa->status, "LowConfidence");
    static const kube::SizeRecord none;
    const auto& sizes = view.sizes ? *view.sizes : none;
    return std::tuple{confidence ? confidence->status : Name{},
                      find_condition(view.vpa->status, "DecreaseRolledBack") != nullptr,
                      sizes.passed_at,
                      sizes.rolled_back_at,
                      sizes.killed_at,
                      stated_hpa_sizes(view)};
  };
  return before.vpa->recommendation() != after.vpa->recommendation() ||
         before.vpa->spec != after.vpa->spec || before.settings->pin != after.settings->pin ||
         decisive(before) != decisive(after);
}

}  // namespace

void Replacements::resume(const kube::VpaStatus& status) {
  backoff_.resume(status, "EvictionBackoff");
}

std::optional<Time> Replacements::last_failure_in(const kube::VpaStatus& status) {
  const auto* const found = find_condition(status, "EvictionBackoff");
  return found ? found->since : std::nullopt;
}

std::optional<kube::Condition> Replacements::condition() const {
  return backoff_.condition("EvictionBackoff", holds::ReplacementUnchanged::reason,
                            "a replacement pod did not get the new size, so evictions pause");
}

void Replacements::expect_for(const kube::PodPtr& evicted, Time now, bool joins_trial) {
  withdraw(*evicted);
  expected_.push_back({evicted, now, joins_trial});
}

bool Replacements::expects_for(const kube::Pod& pod) const {
  return std::ranges::any_of(
      expected_, [&](const Expected& one) { return one.evicted->meta.uid == pod.meta.uid; });
}

void Replacements::withdraw(const kube::Pod& pod) {
  std::erase_if(expected_,
                [&](const Expected& one) { return one.evicted->meta.uid == pod.meta.uid; });
}

const kube::Pod* Replacements::evicted_for(const kube::Pod& replacement) const {
  const auto found = unscheduled_.find(replacement.meta.uid);
  return found == unscheduled_.end() ? nullptr : found->second.get();
}

void Replacements::forget_old(Time now) {
  std::erase_if(expected_,
                [&](const Expected& one) { return now - one.at > replacement_may_take; });
  const auto horizon = (expected_.empty() ? now : expected_.front().at) - webhook_may_lag;
  std::erase_if(superseded_, [&](const Superseded& one) { return one.at < horizon; });
  backoff_.forget_old(now);
}

Replacements::Finding Replacements::observe(const VpaView& before, const VpaView& after,
                                            const UpdateRules& rules, Time now) {
  if (sizes_pods_differently(before, after)) {
    if (superseded_.size() == most_superseded) superseded_.erase(superseded_.begin());
    superseded_.push_back({before.vpa, before.settings, before.sizes, now});
  }
  if (auto earlier = std::exchange(unscheduled_, {}); !earlier.empty()) {
    after.for_each_pod([&](const kube::Pod& pod) {
      if (pod.is_live() && pod.node.empty()) unscheduled_.insert(earlier.extract(pod.meta.uid));
    });
  }
  auto finding = Finding::none;
  if (expected_.empty()) return finding;

  std::unordered_set<Name> known;
  before.for_each_pod([&](const kube::Pod& pod) { known.insert(pod.meta.uid); });
  for (const auto& group : after.groups) {
    if (!after.controls(group)) continue;
    for (const auto& pod : group.pods) {
      if (expected_.empty() || known.contains(pod->meta.uid)) continue;
      const auto expected = expected_.front();
      expected_.erase(expected_.begin());
      if (pod->node.empty()) unscheduled_[pod->meta.uid] = expected.evicted;
      finding = std::max(finding, check(*pod, expected, after, rules, now));
    }
  }
  return finding;
}

/// The proven size is a right answer, since another pod may have taken the place. But a webhook
/// that never gives the place must not cause evictions without end.
auto Replacements::check_trial_place(const kube::Pod& pod, const Expected& expected,
                                     const VpaView& view, Time now) -> std::optional<Finding> {
  constexpr int most_missed_places = 3;
  const auto* const trial = view.sizes && view.sizes->trial ? &*view.sizes->trial : nullptr;
  if (!expected.joins_trial || !trial) return std::nullopt;
  if (is_trial_pod(pod, *trial) || places_in(*trial, view).free() <= 0 ||
      may_join_after_boost(pod, *trial)) {
    missed_trial_places_ = 0;
    return std::nullopt;
  }
  trial_paused_until_ = now + pause_for_lagging_webhook;
  const bool has_failed =
      ++missed_trial_places_ >= most_missed_places && backoff_.note_failure(expected.at, now);
  return has_failed ? Finding::unchanged : Finding::none;
}

Replacements::Finding Replacements::check(const kube::Pod& pod, const Expected& expected,
                                          const VpaView& view, const UpdateRules& rules, Time now) {
  // A pause that began after the eviction has given the replacement the old size.
  if (view.pause_at(now) && !view.pin_at(now)) return Finding::none;
  if (const auto finding = check_trial_place(pod, expected, view, now)) return *finding;
  // The webhook has seen the pod without a node.
  auto admitted = pod;
  admitted.node = {};
  const auto need_under = [&](const VpaView& known) {
    const PodSizer sizer{known, now};
    auto size = sizer.size_of(admitted);
    if (is_boosted(pod) && view.server.can_resize(pod)) size = without_cpu(std::move(size));
    if (size.violation) return Need{.is_outside_bounds = true, .raises = true};
    auto need = need_of(pod, size, known.vpa->spec, rules, now);
    sizer.note_rollback(pod, size, need);
    return need;
  };
  const auto need = need_under(view);
  const bool has_moved = !has_same_requests(pod, *expected.evicted);
  const bool is_near = !need.is_outside_bounds && need.change < rules.update_threshold;
  const bool has_older_size = std::ranges::any_of(superseded_, [&](const Superseded& older) {
    auto known = view;
    known.vpa = older.vpa;
    known.settings = older.settings;
    known.sizes = older.sizes;
    return !older.vpa->recommendation().empty() && !need_under(known).is_any();
  });
  if (!need.is_any() || (has_moved && (is_near || has_older_size))) {
    backoff_.note_success(expected.at);
    return Finding::sized;
  }
  if (has_older_size) {
    backoff_.pause_until(now + pause_for_lagging_webhook);
    return Finding::none;
  }
  return backoff_.note_failure(expected.at, now) ? Finding::unchanged : Finding::none;
}

}  // namespace plumb::sizing
