#pragma once

#include <algorithm>
#include <optional>

#include "kube/base/time.hpp"

namespace plumb::sizing {

/// The time of a plan. It remembers the first later time that the plan has asked about.
class PlanClock {
 public:
  explicit PlanClock(Time now) : now_(now) {}

  bool has_come(std::optional<Time> time) {
    if (time > now_) revisit_at_ = std::min(revisit_at_.value_or(*time), *time);
    return time && *time <= now_;
  }

  /// For state that can change without a new view being sent.
  void revisit_in(Duration wait) { has_come(now_ + wait); }

  const std::optional<Time>& revisit_at() const { return revisit_at_; }

 private:
  Time now_;
  std::optional<Time> revisit_at_;
};

}  // namespace plumb::sizing
