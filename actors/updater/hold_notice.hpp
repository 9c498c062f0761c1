#pragma once

#include "sizing/status.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::actors {

/// Decides what a VPA's status says of its held pods. A hold is reported once it has lasted a
/// little, so that an ordinary update does not write the status at every step.
class HoldNotice {
 public:
  /// While a hold is too young to report: when to ask again. The status is then left as it is.
  std::optional<Time> settles_at(const std::optional<sizing::Hold>& hold, Duration interval,
                                 Time now) {
    if (!hold) {
      reason_ = {};
      return std::nullopt;
    }
    if (std::exchange(reason_, sizing::reason_of(*hold)) != sizing::reason_of(*hold)) since_ = now;
    const auto due =
        since_ + std::min<Duration>(interval, sizing::passes_by_itself(*hold) ? 10s : 1s);
    return now < due ? std::optional{due} : std::nullopt;
  }

  static sizing::StatusPart part_for(const std::optional<sizing::Hold>& hold,
                                     const sizing::Replacements& replacements) {
    sizing::StatusPart part{.author = sizing::Author::updater};
    if (hold) {
      part.conditions.push_back(sizing::condition(
          sizing::update_held_condition, true, sizing::reason_of(*hold), sizing::describe(*hold)));
    }
    if (auto backoff = replacements.condition()) part.conditions.push_back(std::move(*backoff));
    return part;
  }

  /// True once for each reason, unless `stored` shows that an earlier leader has said it.
  bool should_announce(const std::optional<sizing::Hold>& hold, const kube::VpaStatus& stored) {
    const auto reason = hold ? sizing::reason_of(*hold) : "";
    if (std::exchange(announced_, reason) == reason || !hold) return false;
    return std::ranges::none_of(stored.conditions, [&](const kube::Condition& condition) {
      return condition.type == sizing::update_held_condition && condition.reason == reason;
    });
  }

 private:
  std::string_view reason_;
  std::string_view announced_;
  Time since_;
};

}  // namespace plumb::actors
