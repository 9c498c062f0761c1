#include "sizing/proportional/stabilizer.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::sizing {
namespace {

/// Nodes and pods are added in bursts. Waiting this long lets one raise cover a burst.
Duration raise_delay(ResizeCost cost) { return cost == ResizeCost::restart ? 5s : 3s; }

/// How many small raises in a surge are exact. Later ones add at least the rule's stride.
int exact_raises(ResizeCost cost) { return cost == ResizeCost::restart ? 1 : 3; }

Amount one_stride_above(Amount amount, const ProportionalRule& rule) {
  return {amount.value + amount.value * rule.stride.value / 100};
}

}  // namespace

std::uint32_t fingerprint_of(const ProportionalRule& rule) {
  return static_cast<std::uint32_t>(stable_hash(print_rule(rule)));
}

Stabilizer::Stabilizer(RuleAmount rule_amount)
    : rule_amount_(std::move(rule_amount)), quiet_until_(rule_amount_.shrinks_at) {}

Stabilizer::Stabilizer(const ContainerRule& rule, const ClusterSize& size)
    : rule_amount_{rule.container,           rule.resource, amount_wanted(rule, size, std::nullopt),
                   rule.rule.is_only_source, size,          fingerprint_of(rule.rule)} {}

std::optional<Time> Stabilizer::follow(const ContainerRule& rule, const ClusterSize& size,
                                       ResizeCost cost, Time now) {
  const auto quiet_time = rule.rule.shrink_after;
  const bool restarts = cost == ResizeCost::restart;
  follow_surge(amount_at(rule, size), std::max<Duration>(restarts ? quiet_time : 0s, 1min), now);

  // Loop, because the wait for the next change may start right after this one.
  while (true) {
    const auto held = rule_amount_.amount;
    const Need need{amount_wanted(rule, size, held), size};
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
    if (const auto later = wait_to_shrink(need, quiet_time, now)) return later;
    move_to(recent_peak_);
    surge_ = {};
  }
}

/// Growth during a surge restarts the quiet time, even if the last raise already covers it.
void Stabilizer::follow_surge(Amount exact, Duration longest_gap, Time now) {
  if (now - surge_.grew_at > longest_gap) surge_ = {};
  if (surge_.raises == 0 || exact <= surge_.highest) return;
  surge_.highest = exact;
  surge_.grew_at = now;
  stop_waiting();
}

void Stabilizer::raise(const ContainerRule& rule, const Need& need, ResizeCost cost, Time now) {
  auto amount = need.amount;
  const auto stride = one_stride_above(rule_amount_.amount, rule.rule);
  const bool is_small = amount < stride;
  if (is_small && surge_.raises >= exact_raises(cost)) {
    const auto most =
        rule.rule.max ? kube::amount_of(rule.resource, *rule.rule.max) : largest_estimate;
    amount = std::max(amount, std::min(stride, most));
  }
  surge_ = {surge_.raises + (is_small ? 1 : 0), amount_at(rule, need.size), now};
  move_to({amount, need.size});
}

/// Returns when to check again, or nothing if the wait is over.
std::optional<Time> Stabilizer::wait_to_shrink(const Need& need, Duration quiet_time, Time now) {
  // A time from the status cannot make the wait longer than the rule's.
  quiet_until_ = std::min(quiet_until_.value_or(Time::max()), now + quiet_time);
  // Ignore peaks in the first half of the wait, when the cluster may still be shrinking.
  if (now <= *quiet_until_ - quiet_time / 2 || need.amount > recent_peak_.amount)
    recent_peak_ = need;
  if (now >= *quiet_until_) return std::nullopt;
  if (rule_amount_.shrinks_at) return quiet_until_;

  // Most dips end soon, so wait a little before writing the shrink time to the status.
  const auto record_at = *quiet_until_ - quiet_time + std::min<Duration>(quiet_time / 10, 1min);
  if (now < record_at) return record_at;
  rule_amount_.shrinks_at = std::chrono::ceil<std::chrono::seconds>(*quiet_until_);
  return quiet_until_;
}

void Stabilizer::move_to(Need need) {
  rule_amount_.amount = need.amount;
  rule_amount_.set_at = need.size;
  rises_at_.reset();
  stop_waiting();
}

void Stabilizer::stop_waiting() {
  quiet_until_.reset();
  rule_amount_.shrinks_at.reset();
  recent_peak_ = {};
}

}  // namespace plumb::sizing
