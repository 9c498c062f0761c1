#include "sizing/proportional/stabilizer.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::sizing {
namespace {

/// By then every pod is old enough to be lowered by the usual rules.
constexpr Duration giving_back_lasts = 24h;

/// Nodes and pods are added in bursts. Waiting this long lets one raise cover a burst.
Duration raise_delay(ResizeCost cost) { return cost == ResizeCost::restart ? 5s : 3s; }

/// How many small raises in a surge are exact. Later ones add at least the rule's stride.
int exact_raises(ResizeCost cost) { return cost == ResizeCost::restart ? 1 : 3; }

/// When a surge is over if the cluster grows no more.
Time end_of_surge(const ProportionalRule& rule, ResizeCost cost, Time now) {
  return std::chrono::ceil<std::chrono::seconds>(
      now + std::max<Duration>(cost == ResizeCost::restart ? rule.shrink_after : 0s, 1min));
}

}  // namespace

std::uint32_t fingerprint_of(const ProportionalRule& rule) {
  return static_cast<std::uint32_t>(stable_hash(print_rule(rule)));
}

Stabilizer::Stabilizer(RuleAmount rule_amount)
    : rule_amount_(std::move(rule_amount)),
      quiet_until_(rule_amount_.shrinks_at),
      recent_peak_(rule_amount_.recent_peak),
      surge_(rule_amount_.surge) {}

Stabilizer::Stabilizer(const ContainerRule& rule, const ClusterSize& size)
    : rule_amount_{rule.container,           rule.resource, amount_wanted(rule, size, std::nullopt),
                   rule.rule.is_only_source, size,          fingerprint_of(rule.rule)} {}

void Stabilizer::follow_edit(const ContainerRule& rule, const ClusterSize& size, Time now) {
  if (rule_amount_.rule == fingerprint_of(rule.rule)) return;
  const auto old = std::exchange(*this, {rule, size}).rule_amount_;
  rule_amount_.shrunk_at = old.shrunk_at;
  if (rule_amount_.amount < old.amount)
    rule_amount_.shrunk_at = std::chrono::floor<std::chrono::seconds>(now);
}

std::optional<Time> Stabilizer::follow(const ContainerRule& rule, const ClusterSize& size,
                                       ResizeCost cost, Time now) {
  if (rule_amount_.shrunk_at < now - giving_back_lasts) rule_amount_.shrunk_at.reset();
  follow_surge(amount_at(rule, size), end_of_surge(rule.rule, cost, now), now);
  const auto later = follow_need(rule, size, cost, now);
  if (!states_surge_at_) return later;
  return std::min(later.value_or(Time::max()), *states_surge_at_);
}

std::optional<Time> Stabilizer::follow_need(const ContainerRule& rule, const ClusterSize& size,
                                            ResizeCost cost, Time now) {
  const bool restarts = cost == ResizeCost::restart;
  // Loop, because the wait for the next change may start right after this one.
  while (true) {
    const auto held = rule_amount_.amount;
    const AmountAtSize need{amount_wanted(rule, size, held), size};
    if (need.amount > held) {
      stop_waiting();
      if (!rises_at_) rises_at_ = now + raise_delay(cost);
      if (now < *rises_at_) return rises_at_;
      raise(rule, need, cost, now);
      continue;
    }
    rises_at_.reset();
    // A decrease of less than a stride is not worth a restart, and the next raise would undo it.
    if ((restarts ? one_stride_above(need.amount, rule.rule) : need.amount) >= held) {
      stop_waiting();
      return std::nullopt;
    }
    if (const auto later = wait_to_shrink(need, rule.rule.shrink_after, now)) return later;
    move_to(recent_peak_);
    surge_ = rule_amount_.surge = {};
    rule_amount_.shrunk_at = std::chrono::floor<std::chrono::seconds>(now);
  }
}

int Stabilizer::raises_in_surge(Time now) const { return now <= surge_.until ? surge_.raises : 0; }

/// Growth during a surge restarts the quiet time, even if the last raise already covers it.
void Stabilizer::follow_surge(Amount exact, Time end, Time now) {
  constexpr Duration status_may_lag = 10s;
  // A time from the status cannot make the surge longer than growth would.
  surge_.until = std::min(surge_.until, end);
  if (raises_in_surge(now) > 0 && exact > surge_.highest) {
    surge_ = {surge_.raises, exact, end};
    stop_waiting();
    if (!states_surge_at_) states_surge_at_ = now + status_may_lag;
  }
  if (states_surge_at_.value_or(Time::max()) > now) return;
  rule_amount_.surge = surge_;
  states_surge_at_.reset();
}

void Stabilizer::raise(const ContainerRule& rule, const AmountAtSize& need, ResizeCost cost,
                       Time now) {
  auto amount = need.amount;
  const auto stride = one_stride_above(rule_amount_.amount, rule.rule);
  const bool is_small = amount < stride;
  if (is_small && raises_in_surge(now) >= exact_raises(cost)) {
    const auto most =
        rule.rule.max ? kube::amount_of(rule.resource, *rule.rule.max) : largest_estimate;
    amount = std::max(amount, std::min(stride, most));
  }
  surge_ = rule_amount_.surge = {raises_in_surge(now) + (is_small ? 1 : 0),
                                 amount_at(rule, need.size), end_of_surge(rule.rule, cost, now)};
  move_to({amount, need.size});
}

/// Returns when to check again, or nothing if the wait is over.
std::optional<Time> Stabilizer::wait_to_shrink(const AmountAtSize& need, Duration quiet_time,
                                               Time now) {
  // A time from the status cannot make the wait longer than the rule's.
  quiet_until_ = std::min(quiet_until_.value_or(Time::max()), now + quiet_time);
  // Ignore peaks in the first half of the wait, when the cluster may still be shrinking.
  const auto halfway = *quiet_until_ - quiet_time / 2;
  // A new leader has the end of the wait only to a second.
  const bool is_first_half = now <= halfway && rule_amount_.recent_peak == AmountAtSize{};
  if (is_first_half || need.amount > recent_peak_.amount) recent_peak_ = need;
  if (now >= *quiet_until_) return std::nullopt;

  // Most dips end soon, so wait a little before writing the shrink time to the status.
  const auto record_at = *quiet_until_ - quiet_time + std::min<Duration>(quiet_time / 10, 1min);
  if (!rule_amount_.shrinks_at) {
    if (now < record_at) return record_at;
    rule_amount_.shrinks_at = std::chrono::ceil<std::chrono::seconds>(*quiet_until_);
  }
  if (is_first_half && now < halfway) return halfway;
  rule_amount_.recent_peak = recent_peak_;
  return quiet_until_;
}

void Stabilizer::move_to(AmountAtSize need) {
  rule_amount_.amount = need.amount;
  rule_amount_.set_at = need.size;
  rises_at_.reset();
  stop_waiting();
}

void Stabilizer::stop_waiting() {
  quiet_until_.reset();
  rule_amount_.shrinks_at.reset();
  rule_amount_.recent_peak = recent_peak_ = {};
}

}  // namespace plumb::sizing
