#include "sizing/update/hold_reporter.hpp"

#include <algorithm>

#include "sizing/status/status.hpp"

namespace plumb::sizing {

std::optional<Hold> hold_to_report(const Plan& plan, const ActionTracker& tracker) {
  const auto* const most_important = plan.most_important_hold();
  if (most_important && (plan.actions.empty() || !passes_by_itself(most_important->hold)))
    return most_important->hold;
  if (plan.actions.empty()) return std::nullopt;
  const auto& next = plan.actions.front();
  const auto& entry = tracker.entry(*next.pod);
  if (entry.method == next.method && entry.backoff.cause) return entry.backoff.cause;
  return tracker.backoff(next.method).cause.value_or(holds::RateLimited{});
}

HoldReporter::HoldReporter(const kube::VpaStatus& stored, Duration interval) : interval_(interval) {
  if (const auto* const said = find_condition(stored, "UpdateHeld")) {
    shown_ = sizing::condition("UpdateHeld", true, said->reason.view(), said->message.view());
  }
}

HoldReporter::Decision HoldReporter::update(const std::optional<Hold>& hold,
                                            const kube::VpaStatus& stored, Time now,
                                            SizedBy sized_by) {
  constexpr Duration half_an_events_life = 30min;
  if (!hold) {
    shown_.reset();
    next_reason_ = {};
    return {};
  }
  if (!shown_ || shown_->reason != reason_of(*hold)) return await(*hold, sized_by, now);
  next_reason_ = {};
  if (!find_condition(stored, "UpdateHeld") && now >= announced_at_ + half_an_events_life) {
    shown_.reset();
    return show(*hold, sized_by, now);
  }
  if (object_ && shown_->message == describe(text_of(*hold, sized_by))) return {};
  if (now < worded_at_ + interval_) return {.revisit_at = worded_at_ + interval_};
  return show(*hold, sized_by, now);
}

HoldReporter::Decision HoldReporter::await(const Hold& hold, SizedBy sized_by, Time now) {
  const Duration briefly = std::min<Duration>(interval_, 1s);
  const Duration a_while = std::min<Duration>(interval_, 10s);
  if (next_reason_.empty()) outdated_since_ = now;
  if (std::exchange(next_reason_, reason_of(hold)) != reason_of(hold)) next_since_ = now;
  const auto due = next_since_ + (passes_by_itself(hold) ? a_while : briefly);
  if (now >= due) return show(hold, sized_by, now);
  // In a rollout one brief hold follows another, and an old reason must not stay in the status.
  if (now >= outdated_since_ + a_while) shown_.reset();
  return {.revisit_at = shown_ ? std::min(due, outdated_since_ + a_while) : due};
}

HoldReporter::Decision HoldReporter::show(const Hold& hold, SizedBy sized_by, Time now) {
  const auto text = text_of(hold, sized_by);
  const Name object{text.object};
  const bool is_new =
      !shown_ || shown_->reason != reason_of(hold) || object != object_.value_or(object);
  shown_ = sizing::condition("UpdateHeld", true, reason_of(hold), describe(text));
  object_ = object;
  worded_at_ = now;
  next_reason_ = {};
  if (is_new) announced_at_ = now;
  return {.announces = is_new};
}

}  // namespace plumb::sizing
