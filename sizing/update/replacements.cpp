#include "sizing/update/replacements.hpp"

#include <algorithm>
#include <unordered_set>

#include "sizing/pod/boost.hpp"
#include "sizing/pod/previous_size.hpp"
#include "sizing/status.hpp"
#include "sizing/update/hold.hpp"
#include "sizing/update/need.hpp"

namespace plumb::sizing {
namespace {

constexpr Duration webhook_may_lag = 30s;
constexpr Duration pause_for_lagging_webhook = 10s;
constexpr Duration replacement_may_take = 1h;
constexpr std::size_t most_superseded = 8;
constexpr std::string_view strikes_prefix = "failure ";

bool has_same_requests(const kube::Pod& a, const kube::Pod& b) {
  const auto requests = [](const kube::Container& container) {
    return container.current().requests;
  };
  return std::ranges::equal(a.containers, b.containers, {}, requests, requests);
}

}  // namespace

Duration pause_after(int failures) {
  constexpr Duration longest = 24h;
  return std::min<Duration>(1min * (1 << std::clamp(failures - 1, 0, 16)), longest);
}

void Replacements::resume(const kube::VpaStatus& status) {
  const auto* const found = find_condition(status, eviction_backoff_condition);
  if (!found || !found->since) return;
  kube::Scanner message{found->message.view()};
  message.skip(strikes_prefix);
  strikes_ = kube::parse_integer<std::uint16_t>(message.take_while(kube::is_digit)).value_or(1);
  last_strike_ = *found->since;
  paused_until_ = last_strike_ + pause_after(strikes_);
}

std::optional<Time> Replacements::last_failure_in(const kube::VpaStatus& status) {
  const auto* const found = find_condition(status, eviction_backoff_condition);
  return found ? found->since : std::nullopt;
}

std::optional<kube::Condition> Replacements::condition() const {
  if (strikes_ == 0) return std::nullopt;
  auto record = sizing::condition(
      eviction_backoff_condition, true, holds::ReplacementUnchanged::reason,
      fmt::format("{}{} in a row: a replacement lacked the new size, so evictions pause for {}",
                  strikes_prefix, strikes_, kube::format_duration(pause_after(strikes_))));
  record.since = std::chrono::floor<std::chrono::seconds>(last_strike_);
  return record;
}

void Replacements::expect_for(const kube::PodPtr& evicted, Time now) {
  withdraw(*evicted);
  expected_.push_back({evicted, now});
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
  // A day after the pause has ended, the workload starts with a clean record.
  if (strikes_ > 0 && now - paused_until_ > 24h) strikes_ = 0;
}

Replacements::Finding Replacements::observe(const VpaView& before, const VpaView& after,
                                            const UpdateRules& rules, Time now) {
  if (before.vpa->recommendation() != after.vpa->recommendation() ||
      before.vpa->meta.generation != after.vpa->meta.generation) {
    if (superseded_.size() == most_superseded) superseded_.erase(superseded_.begin());
    superseded_.push_back({before.vpa, now});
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
      finding = std::max(finding, judge(*pod, expected, after, rules, now));
    }
  }
  return finding;
}

Replacements::Finding Replacements::judge(const kube::Pod& pod, const Expected& expected,
                                          const VpaView& view, const UpdateRules& rules, Time now) {
  const auto need_under = [&](const kube::Vpa& stated) {
    const auto capped = under_previous_size(stated);
    const auto& vpa = capped ? *capped : stated;
    auto size = size_pod(pod, vpa.spec, vpa.recommendation(), *view.limits);
    if (is_boosted(pod) && view.server.can_resize(pod)) size = without_cpu(std::move(size));
    return size.violation ? Need{.is_outside_bounds = true, .raises = true}
                          : need_of(pod, size, vpa.spec, rules, now);
  };
  const auto need = need_under(*view.vpa);
  const bool has_moved = !has_same_requests(pod, *expected.evicted);
  const bool is_near = !need.is_outside_bounds && need.change < rules.update_threshold;
  const bool has_older_size = std::ranges::any_of(superseded_, [&](const Superseded& older) {
    return !older.vpa->recommendation().empty() && !need_under(*older.vpa).is_any();
  });
  if (!need.is_any() || (has_moved && (is_near || has_older_size))) {
    if (expected.at >= last_strike_) {
      strikes_ = 0;
      paused_until_ = {};
    }
    return Finding::sized;
  }
  if (has_older_size) {
    paused_until_ = std::max(paused_until_, now + pause_for_lagging_webhook);
    return Finding::none;
  }
  // Pods that were evicted together fail together, which counts once.
  if (strikes_ > 0 && expected.at <= last_strike_) return Finding::none;
  last_strike_ = now;
  paused_until_ = now + pause_after(++strikes_);
  return Finding::unchanged;
}

}  // namespace plumb::sizing
